executable('scan_floor', 'scan_floor.cpp', dependencies: core, build_by_default: false)
# These link the shared library, as an app would.
executable('commands', 'commands.cpp', dependencies: [docfold_dep, fmt], build_by_default: false)
executable(
  'store_bench',
  'store_bench.cpp',
  dependencies: [docfold_dep, fmt, declare_dependency(link_args: '-lsqlite3')],
  build_by_default: false,
)
