sources += files(
  'assignments.cpp',
  'calls.cpp',
  'compiler.cpp',
  'expressions.cpp',
  'pass_code.cpp',
  'statements.cpp',
)
