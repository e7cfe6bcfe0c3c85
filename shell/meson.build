shell_library = custom_target(
  'shell_library',
  input: files('js/db.js', 'js/cursor.js', 'js/collection.js', 'js/writes.js', 'js/start.js'),
  output: 'library.cpp',
  command: [embed, 'docfold::shell::library', '@OUTPUT@', '@INPUT@'],
)

program = executable(
  'docfold',
  shell_library,
  'arguments.cpp',
  'interrupts.cpp',
  'main.cpp',
  'progress_bar.cpp',
  'shell.cpp',
  dependencies: core,
  install: true,
)
