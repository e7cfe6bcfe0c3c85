sources += files(
  'assignments.cpp',
  'calls.cpp',
  'compiler.cpp',
  'document.cpp',
  'expressions.cpp',
  'kernels.cpp',
  'pass_code.cpp',
  'statements.cpp',
)
