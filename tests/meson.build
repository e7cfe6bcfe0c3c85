unit_tests = executable(
  'unit_tests',
  'engine_model_test.cpp',
  'main.cpp',
  'support/random_jobs.cpp',
  'support/testing.cpp',
  dependencies: core,
  cpp_args: '-DDOCTEST_CONFIG_SUPER_FAST_ASSERTS',
  override_options: ['optimization=0'],
  build_by_default: false,
)

environment = {'TZ': 'UTC', 'SOURCE_ROOT': meson.project_source_root()}
test('unit', unit_tests, env: environment, timeout: 900)

foreach suite : ['cases', 'program']
  test(suite, find_program(suite + '.sh'), args: program, env: environment, timeout: 900)
endforeach
