sources += files(
  'dispatch.cpp',
  'input.cpp',
  'splits.cpp',
)
