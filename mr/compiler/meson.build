sources += files(
  'assignments.cpp',
  'calls.cpp',
  'compiler.cpp',
  'document.cpp',
  'expressions.cpp',
  'pass_code.cpp',
  'statements.cpp',
)
