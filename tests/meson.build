unit_tests = executable(
  'unit_tests',
  'bson_test.cpp',
  'concurrency_test.cpp',
  'damage_test.cpp',
  'engine_model_test.cpp',
  'fault_test.cpp',
  'fuzz/targets.cpp',
  'fuzz_test.cpp',
  'heap_test.cpp',
  'library_test.cpp',
  'long_life_test.cpp',
  'main.cpp',
  'storage_test.cpp',
  'support/faulty_disk.cpp',
  'support/inspection.cpp',
  'support/random_jobs.cpp',
  'support/testing.cpp',
  'view_test.cpp',
  dependencies: core,
  cpp_args: ['-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS', '-DSOURCE_FOLDER="@0@"'.format(meson.project_source_root())],
  override_options: ['optimization=0'],
  build_by_default: false,
)

if compiler.get_id() == 'clang'
  executable('fuzzer', 'fuzz/main.cpp', 'fuzz/targets.cpp', dependencies: core, link_args: '-fsanitize=fuzzer', build_by_default: false)
endif

environment = {'TZ': 'UTC', 'BUILD_ROOT': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'}
test('unit', unit_tests, args: '--test-suite-exclude=faults', env: environment, timeout: 900)
test('faults', unit_tests, args: '--test-suite=faults', env: environment, timeout: 900)
test('cases', find_program('cases.sh'), args: program, env: environment, timeout: 900)
suite = find_program('program/suite.py')
foreach name : ['scripts', 'files', 'repl', 'serve', 'stream', 'durability', 'docs']
  test(name, suite, args: name, env: environment, timeout: 900)
endforeach
# A sanitizer reserves more memory than the one allows, and the other links apps that have none.
foreach name : ['limits', 'install']
  test(name, suite, args: name, suite: 'unsanitized', env: environment, timeout: 900)
endforeach
