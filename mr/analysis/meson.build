sources += files(
  'builtin_traits.cpp',
  'effects.cpp',
  'field_use.cpp',
  'fold.cpp',
  'fold_overlap.cpp',
  'globals.cpp',
  'job_plan.cpp',
  'pass.cpp',
  'paths.cpp',
  'shapes.cpp',
  'variation.cpp',
)
