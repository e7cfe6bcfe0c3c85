executable('scan_floor', 'scan_floor.cpp', dependencies: core, build_by_default: false)
# It links the shared library, as an app would.
executable(
  'store_bench',
  'store_bench.cpp',
  dependencies: [docfold_dep, fmt, declare_dependency(link_args: '-lsqlite3')],
  build_by_default: false,
)
