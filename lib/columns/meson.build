sources += files(
  'chunk_writer.cpp',
  'classes.cpp',
  'column.cpp',
  'filtering.cpp',
  'segment.cpp',
  'selection.cpp',
  'shredder.cpp',
)
