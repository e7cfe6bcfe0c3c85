#include "mr/runtime/operators.h"

#include <algorithm>

#include "lib/js/standard/date.h"
#include "lib/js/standard/number.h"
#include "lib/js/standard/unicode.h"
#include "mr/runtime/builtins/builtins.h"
#include "mr/runtime/strings.h"

namespace docfold::mr::runtime {
namespace {

constexpr int deepest_join = 16;

JsValue join_within(CallArena& arena, Array& array, std::string_view separator, int depth) {
  require(depth < deepest_join);
  JsValue text = JsValue::string("");
  bool first = true;
  for (const JsValue& item : array.slots(arena)) {
    if (!std::exchange(first, false)) text = concatenate(arena, text, JsValue::string(separator));
    if (item.is_nullish() || item.is(Tag::Unset)) continue;
    text =
        concatenate(arena, text,
                    item.is(Tag::Array) ? join_within(arena, item.as_array(), ",", depth + 1) : to_string(arena, item));
  }
  return text;
}

/// What `<` and arithmetic use: as `to_primitive`, but a date is its number.
JsValue to_numeric_primitive(CallArena& arena, JsValue value) {
  return value.is(Tag::Date) ? JsValue::number(value.as_time()) : to_primitive(arena, value);
}

}  // namespace

double to_number_slow(CallArena& arena, JsValue value) {
  switch (value.tag()) {
    case Tag::Undefined: return NAN;
    case Tag::Null: return 0;
    case Tag::Boolean: return value.as_boolean() ? 1 : 0;
    case Tag::String: return js::string_to_number(value.as_string());
    default: return to_number(arena, to_numeric_primitive(arena, value));
  }
}

JsValue to_string_slow(CallArena& arena, JsValue value) {
  switch (value.tag()) {
    case Tag::Undefined: return JsValue::string("undefined");
    case Tag::Null: return JsValue::string("null");
    case Tag::Boolean: return JsValue::string(value.as_boolean() ? "true" : "false");
    case Tag::Number: return copy_string(arena, js::number_to_string(value.as_number()));
    case Tag::Array: return join(arena, value.as_array(), ",");
    case Tag::Date: return copy_string(arena, js::format_date(value.as_time(), js::DateFormat::Full));
    case Tag::Bson: return call_bson_member(arena, value, "toString", false, {});
    default: bail();
  }
}

double to_integer(CallArena& arena, JsValue value, double otherwise) {
  return value.is(Tag::Undefined) ? otherwise : js::to_integer(to_number(arena, value));
}

std::size_t to_position(CallArena& arena, JsValue value, std::size_t size, std::size_t otherwise) {
  const double index = to_integer(arena, value, static_cast<double>(otherwise));
  const auto length = static_cast<double>(size);
  return static_cast<std::size_t>(std::clamp(index < 0 ? length + index : index, 0.0, length));
}

JsValue to_primitive(CallArena& arena, JsValue value) {
  if (!value.is(Tag::Bson)) return value.is_primitive() ? value : to_string(arena, value);
  if (value.as_bson().is_number()) return JsValue::number(value.as_bson().to_double());
  return call_bson_member(arena, value, "valueOf", false, {});
}

JsValue copy_string(CallArena& arena, std::string_view text) { return JsValue::string(arena.copy(text)); }

JsValue join(CallArena& arena, Array& array, std::string_view separator) {
  return join_within(arena, array, separator, 0);
}

std::string_view type_of(JsValue value) {
  switch (value.tag()) {
    case Tag::Undefined: return "undefined";
    case Tag::Boolean: return "boolean";
    case Tag::Number: return "number";
    case Tag::String: return "string";
    case Tag::Function: return "function";
    case Tag::Bson: return value.as_bson().payload().empty() ? "function" : "object";  // MinKey and MaxKey
    default: return "object";
  }
}

JsValue add_slow(CallArena& arena, JsValue left, JsValue right) {
  left = to_primitive(arena, left);
  right = to_primitive(arena, right);
  if (left.is(Tag::String) || right.is(Tag::String))
    return concatenate(arena, to_string(arena, left), to_string(arena, right));
  return JsValue::number(to_number(arena, left) + to_number(arena, right));
}

bool strictly_equal(JsValue left, JsValue right) {
  if (left.tag() != right.tag()) return false;
  switch (left.tag()) {
    case Tag::Number: return left.as_number() == right.as_number();
    case Tag::String: return same_bytes(left.as_string(), right.as_string());
    case Tag::Function: bail();
    case Tag::Bson:
      if (left.as_bson().payload().empty()) return left.as_bson().type() == right.as_bson().type();
      [[fallthrough]];
    default: return left.identity() == right.identity();
  }
}

bool loosely_equal(CallArena& arena, JsValue left, JsValue right) {
  if (left.tag() == right.tag()) return strictly_equal(left, right);
  if (left.is_nullish() || right.is_nullish()) return left.is_nullish() && right.is_nullish();
  if (left.is_primitive() && right.is_primitive()) return to_number(arena, left) == to_number(arena, right);
  return (left.is_primitive() || right.is_primitive()) &&
         loosely_equal(arena, to_primitive(arena, left), to_primitive(arena, right));
}

std::strong_ordering compare_strings(JsValue left, JsValue right) {
  const auto has_pairs = [](JsValue text) { return !text.has(JsValue::Ascii) && js::has_astral(text.as_string()); };
  if (has_pairs(left) || has_pairs(right)) return js::to_utf16(left.as_string()) <=> js::to_utf16(right.as_string());
  return left.as_string() <=> right.as_string();
}

std::partial_ordering compare_slow(CallArena& arena, JsValue left, JsValue right) {
  left = to_numeric_primitive(arena, left);
  right = to_numeric_primitive(arena, right);
  if (left.is(Tag::String) && right.is(Tag::String)) return compare_strings(left, right);
  return to_number(arena, left) <=> to_number(arena, right);
}

}  // namespace docfold::mr::runtime
