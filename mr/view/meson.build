sources += files(
  'basis.cpp',
  'blocks.cpp',
  'build.cpp',
  'catch_up.cpp',
  'stages.cpp',
)
