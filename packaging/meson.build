# The libraries that users link, and what tells their build systems about them.
symbol_map = files('docfold.map')
shared = shared_library(
  'docfold',
  link_whole: core_library,
  dependencies: [libraries, decimal_library, rocksdb_shared],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'docfold.map',
  link_depends: symbol_map,
  soversion: 1, # it rises when a public class changes its layout
  install: true,
)

static = custom_target(
  'static',
  input: core_library,
  output: 'libdocfold.a',
  command: [find_program('seal-archive.sh'), '@INPUT@', '@OUTPUT@', compiler.cmd_array()[-1]],
  build_by_default: true,
  install: true,
  install_dir: get_option('libdir'),
)

install_subdir('../include/docfold', install_dir: get_option('includedir'))
install_data('../LICENSE', 'NOTICE', install_dir: get_option('datadir') / 'doc/docfold')

static_needs = ['rocksdb', 'bson-1.0', 'simdjson', 'pcre2-8', 'double-conversion', 'md', 'cctz', 'zstd', 'utf8proc', 'stemmer']
if get_option('icu')
  static_needs += ['icui18n', 'icuuc']
endif
static_needs += ['fmt', 'stdc++', 'm']
private_flags = []
foreach name : static_needs
  private_flags += '-l' + name
endforeach

import('pkgconfig').generate(
  name: 'docfold',
  description: 'An embedded document store with built-in map-reduce',
  libraries: ['-L${libdir}', '-ldocfold'],
  libraries_private: private_flags,
)

cmake_folder = get_option('libdir') / 'cmake/docfold'
configure_file(
  input: 'docfoldConfig.cmake.in',
  output: 'docfoldConfig.cmake',
  configuration: {
    'LIBDIR': get_option('libdir'),
    'INCLUDEDIR': get_option('includedir'),
    'TO_PREFIX': run_command('realpath', '-ms', '--relative-to', get_option('prefix') / cmake_folder, get_option('prefix'), check: true).stdout().strip(),
    'STATIC_NEEDS': ';'.join(static_needs),
  },
  install_dir: cmake_folder,
)
configure_file(
  input: 'docfoldConfigVersion.cmake.in',
  output: 'docfoldConfigVersion.cmake',
  configuration: {'VERSION': meson.project_version()},
  install_dir: cmake_folder,
)

docfold_dep = declare_dependency(link_with: shared, include_directories: include_directories('../include'))
meson.override_dependency('docfold', docfold_dep)
