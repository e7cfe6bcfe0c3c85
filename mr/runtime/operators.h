#pragma once

#include <cmath>
#include <compare>

#include "mr/runtime/containers.h"

/// JavaScript's conversions, operators and property access. The common case of each is inline.
namespace docfold::mr::runtime {

inline bool is_truthy(JsValue value) {
  switch (value.tag()) {
    case Tag::Boolean: return value.as_boolean();
    case Tag::Number: return std::abs(value.as_number()) > 0;
    case Tag::String: return !value.as_string().empty();
    default: return !value.is_nullish();
  }
}

double to_number_slow(CallArena& arena, JsValue value);
inline double to_number(CallArena& arena, JsValue value) {
  return value.is(Tag::Number) ? value.as_number() : to_number_slow(arena, value);
}

JsValue to_string_slow(CallArena& arena, JsValue value);
inline JsValue to_string(CallArena& arena, JsValue value) {
  return value.is(Tag::String) ? value : to_string_slow(arena, value);
}
inline std::string_view to_text(CallArena& arena, JsValue value) { return to_string(arena, value).as_string(); }

/// ToInteger, or `otherwise` for undefined.
double to_integer(CallArena& arena, JsValue value, double otherwise = 0);
/// An index that may count from the end, kept within `size`.
std::size_t to_position(CallArena& arena, JsValue value, std::size_t size, std::size_t otherwise);

/// The primitive that `+` and `==` use.
JsValue to_primitive(CallArena& arena, JsValue value);

JsValue copy_string(CallArena& arena, std::string_view text);
JsValue join(CallArena& arena, Array& array, std::string_view separator);
std::string_view type_of(JsValue value);

JsValue add_slow(CallArena& arena, JsValue left, JsValue right);
inline JsValue add(CallArena& arena, JsValue left, JsValue right) {
  return left.is(Tag::Number) && right.is(Tag::Number) ? JsValue::number(left.as_number() + right.as_number())
                                                       : add_slow(arena, left, right);
}

/// The steps of `Array.sum` and `Array.avg`, for the builtins and for a reducer's pass. On decimals they bail, and
/// leave the exact sum to the definitions in lib/js/runtime/helpers.js.
inline bool is_decimal(JsValue value) { return value.is(Tag::Bson) && value.as_bson().is(bson::Type::Decimal); }
inline JsValue add_to_sum(CallArena& arena, JsValue total, JsValue item) {
  require(!is_decimal(total) && !is_decimal(item));
  return add(arena, total, item);
}
inline JsValue mean_of_sum(CallArena& arena, JsValue total, double count) {
  require(!is_decimal(total));
  return JsValue::number(to_number(arena, total) / count);
}

bool strictly_equal(JsValue left, JsValue right);
bool loosely_equal(CallArena& arena, JsValue left, JsValue right);
/// By UTF-16 units.
std::strong_ordering compare_strings(JsValue left, JsValue right);

std::partial_ordering compare_slow(CallArena& arena, JsValue left, JsValue right);
inline std::partial_ordering compare(CallArena& arena, JsValue left, JsValue right) {
  return left.is(Tag::Number) && right.is(Tag::Number) ? left.as_number() <=> right.as_number()
                                                       : compare_slow(arena, left, right);
}

/// `object.name`, for all but a plain object's own properties.
JsValue get_slow(CallArena& arena, JsValue object, std::string_view name);

inline JsValue get(CallArena& arena, JsValue object, std::string_view name, bool often = false) {
  if (object.is(Tag::Object)) {
    if (const JsValue found = object.as_object().find(arena, name, often); !found.is(Tag::Unset)) return found;
  }
  return get_slow(arena, object, name);
}

JsValue get(CallArena& arena, JsValue object, JsValue key);
/// The name must last as long as the object.
void set(CallArena& arena, JsValue object, std::string_view name, JsValue value);
void set(CallArena& arena, JsValue object, JsValue key, JsValue value);
bool has_own(CallArena& arena, JsValue object, JsValue key);
/// `key in object`
bool has(CallArena& arena, JsValue object, JsValue key);
/// The own enumerable names, as an array.
JsValue keys_of(CallArena& arena, JsValue object);

}  // namespace docfold::mr::runtime
