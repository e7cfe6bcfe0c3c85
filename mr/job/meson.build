sources += files(
  'duktape_tier.cpp',
  'emit_collector.cpp',
  'failure.cpp',
  'job.cpp',
  'map_phase.cpp',
  'output.cpp',
  'reduce_phase.cpp',
  'report.cpp',
  'script_program.cpp',
  'script_worker.cpp',
  'stored_globals.cpp',
  'where.cpp',
)
