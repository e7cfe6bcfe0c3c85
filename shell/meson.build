shell_library = custom_target(
  'shell_library',
  input: files(
    'js/arguments.js',
    'js/db.js',
    'js/cursor.js',
    'js/collection.js',
    'js/writes.js',
    'js/session.js',
    'js/display.js',
    'js/prompt.js',
  ),
  output: 'library.cpp',
  command: [embed, 'docfold::shell::library', '@OUTPUT@', '@INPUT@'],
)

program = executable(
  'docfold',
  shell_library,
  'arguments.cpp',
  'check.cpp',
  'interrupts.cpp',
  'line_reader.cpp',
  'main.cpp',
  'progress_bar.cpp',
  'repl.cpp',
  'serve.cpp',
  'server.cpp',
  'shell.cpp',
  'stream.cpp',
  'subcommands.cpp',
  dependencies: [core, dependency('libedit'), compiler.find_library('pthread', has_headers: 'asio.hpp')],
  install: true,
)
