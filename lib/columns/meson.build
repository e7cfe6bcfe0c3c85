sources += files(
  'chunk_writer.cpp',
  'classes.cpp',
  'column.cpp',
  'column_expression.cpp',
  'filtering.cpp',
  'segment.cpp',
  'selection.cpp',
  'shredder.cpp',
  'unwinding.cpp',
)
