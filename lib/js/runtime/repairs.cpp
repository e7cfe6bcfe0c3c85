// Replaces the builtins that Duktape lacks or gets wrong, or that the compiled tier has to match exactly.
#include <utf8proc.h>

#include <cmath>
#include <numeric>

#include "lib/js/runtime/interpreter.h"
#include "lib/js/standard/date.h"
#include "lib/js/standard/math.h"
#include "lib/js/standard/number.h"
#include "lib/js/standard/sort.h"
#include "lib/js/standard/unicode.h"
#include "lib/js/syntax/parse.h"

namespace docfold::js {
namespace {

/// Duktape's own sort is unstable, and picks its pivots at random.
duk_ret_t sort(duk_context* context) {
  enum Slot : duk_idx_t { Comparator, Self, Items, Texts };
  const bool by_text = duk_is_undefined(context, Comparator) != 0;
  if (!by_text) duk_require_callable(context, Comparator);
  duk_push_this(context);
  duk_push_array(context);
  duk_push_array(context);
  const auto length = static_cast<duk_uarridx_t>(duk_get_length(context, Self));
  duk_uarridx_t defined = 0;
  duk_uarridx_t present = 0;
  std::vector<std::string_view> texts;
  for (duk_uarridx_t index = 0; index < length; ++index) {
    present += duk_get_prop_index(context, Self, index);
    if (duk_is_undefined(context, -1) != 0) {
      duk_pop(context);
      continue;
    }
    if (by_text) {
      duk_dup_top(context);
      texts.push_back(raw_text(context, -1));
      duk_put_prop_index(context, Texts, defined);
    }
    duk_put_prop_index(context, Items, defined++);
  }
  std::vector<duk_uarridx_t> order(defined);
  std::iota(order.begin(), order.end(), 0);
  merge_sort(std::span(order), [&](duk_uarridx_t earlier, duk_uarridx_t later) {
    if (by_text) return texts[earlier] > texts[later];
    duk_dup(context, Comparator);
    duk_get_prop_index(context, Items, earlier);
    duk_get_prop_index(context, Items, later);
    duk_call(context, 2);
    const bool after = duk_to_number(context, -1) > 0;
    duk_pop(context);
    return after;
  });
  for (duk_uarridx_t index = 0; index < present; ++index) {
    duk_get_prop_index(context, Items, index < defined ? order[index] : defined);
    duk_put_prop_index(context, Self, index);
  }
  for (duk_uarridx_t index = present; index < length; ++index) duk_del_prop_index(context, Self, index);
  duk_dup(context, Self);
  return 1;
}

duk_ret_t date_text(duk_context* context) {
  duk_push_this(context);
  push_text(context, format_date(duk_to_number(context, -1), static_cast<DateFormat>(current_variant(context))));
  return 1;
}

/// Duktape's own takes U+180E for a space.
template <bool Start, bool End>
duk_ret_t trim(duk_context* context) {
  duk_push_this(context);
  duk_require_object_coercible(context, -1);
  std::string_view text = raw_text(context, -1);
  if (Start) text = trim_start(text);
  if (End) text = trim_end(text);
  duk_push_lstring(context, text.data(), text.size());
  return 1;
}

duk_ret_t normalize(duk_context* context) {
  const std::string form = duk_is_undefined(context, 0) != 0 ? "NFC" : text_at(context, 0);
  if (form != "NFC" && form != "NFD" && form != "NFKC" && form != "NFKD")
    return duk_range_error(context, "the normalization form must be NFC, NFD, NFKC or NFKD");
  duk_push_this(context);
  duk_require_object_coercible(context, -1);
  const std::string text = text_at(context, -1);
  const int options = UTF8PROC_STABLE | (form.ends_with('C') ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
                      (form.starts_with("NFK") ? UTF8PROC_COMPAT : 0);
  utf8proc_uint8_t* bytes = nullptr;
  const utf8proc_ssize_t size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text),
                                             &bytes, static_cast<utf8proc_option_t>(options));
  const std::unique_ptr<void, void (*)(void*)> owned(bytes, std::free);
  if (size < 0) return duk_range_error(context, "%s", utf8proc_errmsg(size));
  push_text(context, {reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(size)});
  return 1;
}

duk_ret_t math(duk_context* context) {
  duk_push_number(context, math_functions()[current_variant(context)].compute(duk_to_number(context, 0)));
  return 1;
}

enum class NumberFormat { Fixed, Precision, Exponential };

/// Duktape's own take at most 21 digits.
duk_ret_t number_text(duk_context* context) {
  const auto format = static_cast<NumberFormat>(current_variant(context));
  duk_push_this(context);
  const double number = duk_to_number(context, -1);
  const bool has_digits = duk_is_undefined(context, 0) == 0;
  const int digits = duk_to_int(context, 0);
  const int fewest = format == NumberFormat::Precision ? 1 : 0;
  std::string text;
  if (format != NumberFormat::Fixed && (!std::isfinite(number) || (!has_digits && format == NumberFormat::Precision))) {
    text = number_to_string(number);
  } else if (digits < fewest || digits > most_digits) {
    return duk_range_error(context, "the number of digits must be from %d to %d", fewest, most_digits);
  } else if (format == NumberFormat::Exponential) {
    text = to_exponential(number, has_digits ? digits : -1);
  } else {
    text = format == NumberFormat::Fixed ? to_fixed(number, digits) : to_precision(number, digits);
  }
  push_text(context, text);
  return 1;
}

duk_ret_t function_text(duk_context* context) {
  duk_push_this(context);
  push_text(context, source_of(Interpreter::of(context), -1).value_or("function () { [native code] }"));
  return 1;
}

/// `new Function(…)` goes through our parser, so that the function has source text.
duk_ret_t construct_function(duk_context* context) {
  const duk_idx_t body = duk_get_top(context) - 1;
  std::string source = "function anonymous(";
  for (duk_idx_t index = 0; index < body; ++index) source += (index > 0 ? ", " : "") + text_at(context, index);
  source += ") {\n" + (body >= 0 ? text_at(context, body) : "") + "\n}";
  Interpreter::of(context).push_evaluated(parse_function, std::move(source), "Function");
  return 1;
}

}  // namespace

void push_prototype(duk_context* context, const char* constructor) {
  duk_get_global_string(context, constructor);
  duk_get_prop_literal(context, -1, "prototype");
}

void install_repairs(Interpreter& interpreter) {
  duk_context* context = interpreter.context();
  push_prototype(context, "Array");
  define_native<sort>(context, "sort", 1);

  push_prototype(context, "String");
  define_native<normalize>(context, "normalize", 1);
  define_native<trim<true, true>>(context, "trim", 0);
  for (const char* name : {"trimStart", "trimLeft"}) define_native<trim<true, false>>(context, name, 0);
  for (const char* name : {"trimEnd", "trimRight"}) define_native<trim<false, true>>(context, name, 0);

  push_prototype(context, "Date");
  constexpr std::pair<std::string_view, DateFormat> date_formats[] = {{"toString", DateFormat::Full},
                                                                      {"toDateString", DateFormat::DateOnly},
                                                                      {"toTimeString", DateFormat::TimeOnly},
                                                                      {"toUTCString", DateFormat::Utc},
                                                                      {"toGMTString", DateFormat::Utc}};
  for (const auto& [name, format] : date_formats)
    define_native<date_text>(context, name, 0, static_cast<std::size_t>(format));

  push_prototype(context, "Number");
  define_native<number_text>(context, "toFixed", 1, static_cast<std::size_t>(NumberFormat::Fixed));
  define_native<number_text>(context, "toPrecision", 1, static_cast<std::size_t>(NumberFormat::Precision));
  define_native<number_text>(context, "toExponential", 1, static_cast<std::size_t>(NumberFormat::Exponential));

  duk_get_global_literal(context, "Math");
  for (std::size_t i = 0; i < math_functions().size(); ++i)
    define_native<math>(context, math_functions()[i].name, 1, i);

  push_prototype(context, "Function");
  define_native<function_text>(context, "toString", 0);
  define_native<construct_function>(context, "constructor", DUK_VARARGS);
  duk_get_prop_literal(context, -1, "constructor");
  duk_dup(context, -2);
  define_hidden(context, "prototype");
  duk_put_global_literal(context, "Function");
}

}  // namespace docfold::js
