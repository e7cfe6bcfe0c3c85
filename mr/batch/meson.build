sources += files(
  'batch_run.cpp',
  'classes.cpp',
  'kernels.cpp',
  'lanes.cpp',
  'navigation.cpp',
  'numbers.cpp',
  'vector.cpp',
)
