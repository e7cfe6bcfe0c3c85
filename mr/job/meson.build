sources += files(
  'job.cpp',
  'map_phase.cpp',
  'output.cpp',
  'reduce_phase.cpp',
)
