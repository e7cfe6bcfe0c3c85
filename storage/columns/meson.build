sources += files(
  'column_builder.cpp',
  'column_check.cpp',
  'column_directory.cpp',
  'column_refresh.cpp',
  'column_scan.cpp',
  'column_upkeep.cpp',
  'stored_columns.cpp',
)
