sources += files(
  'basis.cpp',
  'blocks.cpp',
  'build.cpp',
  'catch_up.cpp',
  'rows.cpp',
  'stages.cpp',
  'stored_rows.cpp',
)
