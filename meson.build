project(
  'docfold',
  'cpp',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=2'],
)

compiler = meson.get_compiler('cpp')
# GCC 12 sees overlapping copies in plain std::string code (its bug 105329).
add_project_arguments(compiler.get_supported_arguments('-Wshadow=local', '-Wno-restrict', '-Wno-missing-field-initializers'), language: 'cpp')
add_project_arguments(compiler.get_supported_arguments('-fno-semantic-interposition', '-fno-tree-slp-vectorize', '-Wno-class-memaccess'), language: 'cpp')

fmt = dependency('fmt')
libraries = [
  fmt,
  dependency('threads'),
  
  dependency('libbson-1.0', include_type: 'system'),
  dependency('simdjson', include_type: 'system'),
  dependency('libpcre2-8'),
  dependency('double-conversion'),
  dependency('libmd'),
  compiler.find_library('bidgcc000', has_headers: 'bid_functions.h'),
]

rocksdb_shared = dependency('rocksdb', include_type: 'system')
# In the program, RocksDB is linked statically: its iterators touch thread-local state at every step, which costs a call
# in a shared library.
rocksdb_static = [dependency('rocksdb', static: true, include_type: 'system')]
foreach name : ['snappy', 'lz4', 'zstd', 'bz2', 'z']
  rocksdb_static += compiler.find_library(name)
endforeach

includes = include_directories('.', 'include')
embed = find_program('tools/embed.py')

sources = []
subdir('lib')
subdir('storage')
subdir('mr')
subdir('api')

core_library = static_library(
  'docfold_core',
  sources,
  include_directories: [includes, duktape_includes],
  dependencies: libraries,
  link_with: duktape,
  gnu_symbol_visibility: 'inlineshidden',
)
core = declare_dependency(link_with: core_library, include_directories: includes, dependencies: [fmt, rocksdb_static])

subdir('shell')
subdir('tests')
subdir('bench')
