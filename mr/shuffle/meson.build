sources += files(
  'group_reader.cpp',
  'group_table.cpp',
  'grouping.cpp',
  'key_table.cpp',
)
