sources += files(
  'selection.cpp',
)
