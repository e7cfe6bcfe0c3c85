sources += files(
  'builtin_traits.cpp',
  'effects.cpp',
  'script_program.cpp',
  'script_worker.cpp',
  'shapes.cpp',
  'sources.cpp',
  'variation.cpp',
  'where.cpp',
)
