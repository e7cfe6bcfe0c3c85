sources += files(
  'chunk_writer.cpp',
  'classes.cpp',
  'column.cpp',
  'segment.cpp',
  'selection.cpp',
  'shredder.cpp',
)
