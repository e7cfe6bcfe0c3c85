sources += files(
  'group.cpp',
  'grouping.cpp',
  'nested.cpp',
  'ordering.cpp',
  'pipeline.cpp',
  'reshaping.cpp',
  'writing.cpp',
)
