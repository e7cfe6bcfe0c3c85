unit_tests = executable(
  'unit_tests',
  'bson_test.cpp',
  'engine_model_test.cpp',
  'heap_test.cpp',
  'library_test.cpp',
  'main.cpp',
  'storage_test.cpp',
  'support/random_jobs.cpp',
  'support/testing.cpp',
  dependencies: core,
  cpp_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  override_options: ['optimization=0'],
  build_by_default: false,
)

environment = {'TZ': 'UTC', 'BUILD_ROOT': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'}
test('unit', unit_tests, env: environment, timeout: 900)
test('cases', find_program('cases.sh'), args: program, env: environment, timeout: 900)
foreach suite : ['scripts', 'files', 'repl', 'docs', 'install']
  test(suite, find_program('program/suite.py'), args: suite, env: environment, timeout: 900)
endforeach
