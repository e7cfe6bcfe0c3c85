sources += files(
  'dispatch.cpp',
  'input.cpp',
  'read_ahead.cpp',
  'splits.cpp',
)
