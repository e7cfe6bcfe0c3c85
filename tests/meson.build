environment = {'TZ': 'UTC', 'BUILD_ROOT': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'}

# Building the product does not need doctest. Without it, these tests show as skipped.
doctest = dependency('doctest', required: false)
if doctest.found()
  unit_tests = executable(
    'unit_tests',
    'bson_test.cpp',
    'change_feed_test.cpp',
    'column_codec_test.cpp',
    'column_reads_test.cpp',
    'concurrency_test.cpp',
    'damage_test.cpp',
    'engine_model_test.cpp',
    'fault_test.cpp',
    'fuzz/targets.cpp',
    'fuzz_test.cpp',
    'heap_test.cpp',
    'libbson_test.cpp',
    'job_plan_test.cpp',
    'library_test.cpp',
    'long_life_test.cpp',
    'main.cpp',
    'mapping_test.cpp',
    'memory_bounds_test.cpp',
    'node_model_test.cpp',
    'paths_test.cpp',
    'sessions_test.cpp',
    'storage_test.cpp',
    'stored_columns_test.cpp',
    'support/column_store.cpp',
    'support/faulty_disk.cpp',
    'support/inspection.cpp',
    'support/random_expressions.cpp',
    'support/random_jobs.cpp',
    'support/testing.cpp',
    'support/trials.cpp',
    'view_rows_test.cpp',
    'view_test.cpp',
    dependencies: [core, doctest, libbson],
    cpp_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS', '-DSOURCE_FOLDER="@0@"'.format(meson.project_source_root())],
    cpp_pch: '..' / precompiled,
    override_options: ['optimization=0'],
    build_by_default: false,
  )
  own_suites = ['faults', 'node', 'corpus']
  test('unit', unit_tests, args: '--test-suite-exclude=' + ','.join(own_suites), env: environment, timeout: 900)
  foreach name : own_suites
    test(name, unit_tests, args: '--test-suite=' + name, env: environment, timeout: 900)
  endforeach
else
  test('unit', find_program('sh'), args: ['-c', 'echo "doctest is not installed"; exit 77'])
endif

if compiler.get_id() == 'clang'
  executable('fuzzer', 'fuzz/main.cpp', 'fuzz/targets.cpp', dependencies: core, link_args: '-fsanitize=fuzzer', build_by_default: false)
endif

test('cases', find_program('cases.sh'), args: program, env: environment, timeout: 900)
suite = find_program('program/suite.py')
foreach name : ['scripts', 'files', 'tables', 'dumps', 'repl', 'serve', 'sharing', 'stream', 'durability', 'docs', 'layout']
  test(name, suite, args: name, env: environment, timeout: 900)
endforeach
# These run on the release build. A sanitizer reserves more memory than the one allows, and the other links
# apps that have none.
foreach name : ['limits', 'install']
  test(name, suite, args: name, suite: 'unsanitized', env: environment, timeout: 900)
endforeach
