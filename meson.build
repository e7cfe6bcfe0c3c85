project(
  'docfold',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.0',
  default_options: ['buildtype=release', 'b_ndebug=if-release', 'optimization=2', 'warning_level=2'],
)

compiler = meson.get_compiler('cpp')
# Clang, which lints and sanitizes, has to use GCC's standard library.
if not compiler.compiles('#include <cstddef>\nstatic_assert(_GLIBCXX_RELEASE >= 16);', name: 'GCC 16')
  error('docfold needs GCC 16 or later. Set CXX to it.')
endif
add_project_arguments(
  '-std=c++23', # not as cpp_std, for which Debian 12's Meson has no such value
  compiler.get_supported_arguments(
    '-Wshadow=local',
    '-Wno-missing-field-initializers',
    '-fvect-cost-model=dynamic', # at -O2, GCC otherwise leaves loops over columns unvectorised
    '-fno-tree-slp-vectorize', # pairing 8-byte stores with 16-byte loads stalls the compiled tier
  ),
  '-DDOCFOLD_VERSION="@0@"'.format(meson.project_version()),
  language: 'cpp',
)

fmt = dependency('fmt')
libbson = dependency('libbson-1.0', include_type: 'system')
libraries = [
  fmt,
  dependency('threads'),
  compiler.find_library('pthread', has_headers: 'asio.hpp'),
  libbson,
  dependency('simdjson', include_type: 'system'),
  dependency('libpcre2-8'),
  dependency('double-conversion'),
  dependency('libmd'),
  dependency('libzstd'),
  dependency('libutf8proc'),
  compiler.find_library('cctz', has_headers: 'cctz/time_zone.h'),
  compiler.find_library('stemmer', has_headers: 'libstemmer.h'),
]
if get_option('icu')
  libraries += [dependency('icu-i18n', include_type: 'system'), dependency('icu-uc', include_type: 'system')]
endif
decimal_library = compiler.find_library('bidgcc000', has_headers: 'bid_functions.h')

rocksdb_shared = dependency('rocksdb', include_type: 'system')
# The program links RocksDB statically: its iterators touch thread-local state at every step, which costs a call in a
# shared library.
rocksdb_static = [dependency('rocksdb', static: true, include_type: 'system')]
foreach name : ['snappy', 'lz4', 'zstd', 'bz2', 'z']
  rocksdb_static += compiler.find_library(name)
endforeach

includes = include_directories('.', 'include')
precompiled = 'tools/pch/common.h'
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
  dependencies: [libraries, decimal_library],
  link_whole: duktape,
  cpp_pch: precompiled,
  gnu_symbol_visibility: 'inlineshidden',
)

subdir('packaging')
if not meson.is_subproject()
  # libarchive is linked statically, since its shared library loads libxml2 and more, which would slow every start.
  unpackers = [compiler.find_library('archive', static: true, has_headers: 'archive.h'), dependency('liblzma')]
  file_library = static_library(
    'docfold_files',
    file_sources,
    include_directories: includes,
    dependencies: [libraries, unpackers],
    cpp_pch: precompiled,
  )
  # For our own programs, which see every header.
  core = declare_dependency(
    link_with: [file_library, core_library],
    include_directories: includes,
    dependencies: [fmt, rocksdb_static],
  )
  subdir('shell')
  subdir('tests')
  subdir('bench')
  # Before version 1.7, Meson's `all` also builds the tests.
  alias_target('product', program, shared, static)
endif
