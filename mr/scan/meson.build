sources += files(
  'splits.cpp',
)
