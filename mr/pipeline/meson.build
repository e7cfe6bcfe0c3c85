sources += files(
  'group.cpp',
  'nested.cpp',
  'ordering.cpp',
  'pipeline.cpp',
  'reshaping.cpp',
  'writing.cpp',
)
