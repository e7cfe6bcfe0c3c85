sources += files(
  'base/arena.cpp',
  'base/buffer.cpp',
  'base/calendar.cpp',
  'base/fail.cpp',
  'base/file.cpp',
  'base/interrupt.cpp',
  'base/pages.cpp',
  'base/parallel.cpp',
  'base/random.cpp',
  'base/regex.cpp',
  'base/text.cpp',
  'base/written_date.cpp',
  'bson/builder.cpp',
  'bson/decimal.cpp',
  'bson/json_reader.cpp',
  'bson/json_writer.cpp',
  'bson/key.cpp',
  'bson/object_id.cpp',
  'bson/options.cpp',
  'bson/validate.cpp',
  'bson/value.cpp',
  'js/runtime/bindings.cpp',
  'js/runtime/interpreter.cpp',
  'js/runtime/errors.cpp',
  'js/runtime/from_script.cpp',
  'js/runtime/heap.cpp',
  'js/runtime/isolation.cpp',
  'js/runtime/locales.cpp',
  'js/runtime/regexp.cpp',
  'js/runtime/repairs.cpp',
  'js/runtime/to_script.cpp',
  'js/standard/bson_library.cpp',
  'js/standard/date.cpp',
  'js/standard/math.cpp',
  'js/standard/number.cpp',
  'js/standard/regex/ascii_run.cpp',
  'js/standard/regex/character_set.cpp',
  'js/standard/regex/pattern.cpp',
  'js/standard/regex/search.cpp',
  'js/standard/regex/subject.cpp',
  'js/standard/regex/syntax.cpp',
  'js/standard/regex/translate.cpp',
  'js/standard/unicode.cpp',
)
subdir('js/syntax')
subdir('locale')
subdir('query')
subdir('columns')

sources += custom_target(
  'prelude',
  input: files(
    'js/runtime/support.js',
    'js/runtime/modern.js',
    'js/runtime/collections.js',
    'js/runtime/printing.js',
    'js/runtime/types.js',
    'js/runtime/helpers.js',
  ),
  output: 'prelude.cpp',
  command: [embed, 'docfold::js::prelude', '@OUTPUT@', '@INPUT@'],
)

# Debian ships Duktape's source for programs that need other settings than its shared library has.
duktape_includes = include_directories('/usr/share/duktape', is_system: true)
duktape = static_library(
  'duktape',
  'js/runtime/duk_build.cpp',
  include_directories: [includes, duktape_includes],
  # It casts any number to an index, and only then checks that nothing was lost.
  cpp_args: ['-w', '-fno-sanitize=float-cast-overflow'],
  gnu_symbol_visibility: 'hidden',
)
