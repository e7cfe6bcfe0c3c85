// The methods that know about languages. Given a locale or options they follow Node.js, and otherwise MongoDB 4.2.
#include <algorithm>
#include <cmath>

#include "lib/base/text.h"
#include "lib/js/runtime/interpreter.h"
#include "lib/js/standard/date.h"
#include "lib/js/standard/number.h"
#include "lib/js/standard/unicode.h"

namespace docfold::js {
namespace {

/// The arguments from `first` on. They borrow `bytes`.
locale::Preferences preferences_at(duk_context* context, duk_idx_t first, Buffer& bytes) {
  duk_set_top(context, first + 2);
  append_tagged(Interpreter::of(context), first, bytes);
  append_tagged(Interpreter::of(context), first + 1, bytes);
  const char* at = bytes.data();
  const bson::ValueView locales = bson::take_tagged(at);
  return {locales, bson::take_tagged(at)};
}

std::string_view this_text(duk_context* context) {
  duk_push_this(context);
  duk_require_object_coercible(context, -1);
  return raw_text(context, -1);
}

double this_number(duk_context* context) {
  duk_push_this(context);
  return duk_to_number(context, -1);
}

duk_ret_t locale_compare(duk_context* context) {
  const bool has_preferences = duk_get_top(context) > 1;
  Buffer bytes;
  const locale::Preferences preferences = preferences_at(context, 1, bytes);
  const std::string_view text = this_text(context);
  const std::string_view other = raw_text(context, 0);
  duk_push_int(context, has_preferences ? locale::compare(to_utf16(text), to_utf16(other), preferences)
                                        : difference_of_units(text, other));
  return 1;
}

template <locale::LetterCase Wanted>
duk_ret_t in_case(duk_context* context) {
  Buffer bytes;
  const bson::ValueView locales =
      duk_get_top(context) > 0 ? preferences_at(context, 0, bytes).locales : bson::ValueView();
  push_text(context, change_case(this_text(context), Wanted, locales));
  return 1;
}

duk_ret_t number_text(duk_context* context) {
  const bool has_preferences = duk_get_top(context) > 0;
  Buffer bytes;
  const locale::Preferences preferences = preferences_at(context, 0, bytes);
  const double number = this_number(context);
  push_text(context, has_preferences ? locale::format_number(number, preferences) : number_to_string(number));
  return 1;
}

template <locale::DateParts Parts, DateFormat Otherwise>
duk_ret_t date_text(duk_context* context) {
  const bool has_preferences = duk_get_top(context) > 0;
  Buffer bytes;
  const locale::Preferences preferences = preferences_at(context, 0, bytes);
  const double time = this_number(context);
  push_text(context, has_preferences && !std::isnan(time) ? locale::format_date(time, Parts, preferences)
                                                          : format_date(time, Otherwise));
  return 1;
}

}  // namespace

void install_locales(Interpreter& interpreter) {
  using enum locale::LetterCase;
  duk_context* context = interpreter.context();
  push_prototype(context, "String");
  define_native<locale_compare>(context, "localeCompare", DUK_VARARGS);
  define_native<in_case<Lower>>(context, "toLowerCase", 0);
  define_native<in_case<Upper>>(context, "toUpperCase", 0);
  define_native<in_case<Lower>>(context, "toLocaleLowerCase", DUK_VARARGS);
  define_native<in_case<Upper>>(context, "toLocaleUpperCase", DUK_VARARGS);

  push_prototype(context, "Number");
  define_native<number_text>(context, "toLocaleString", DUK_VARARGS);

  push_prototype(context, "Date");
  define_native<date_text<locale::DateParts::Both, DateFormat::Plain>>(context, "toLocaleString", DUK_VARARGS);
  define_native<date_text<locale::DateParts::Date, DateFormat::PlainDate>>(context, "toLocaleDateString", DUK_VARARGS);
  define_native<date_text<locale::DateParts::Time, DateFormat::PlainTime>>(context, "toLocaleTimeString", DUK_VARARGS);
}

}  // namespace docfold::js
