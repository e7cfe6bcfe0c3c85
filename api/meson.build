sources += files(
  'commands/catalog_commands.cpp',
  'commands/commands.cpp',
  'commands/read_commands.cpp',
  'commands/write_commands.cpp',
  'context.cpp',
  'files/import.cpp',
  'open_cursors.cpp',
  'operations/collections.cpp',
  'operations/map_reduce.cpp',
  'operations/reads.cpp',
)
