#pragma once

#include <cmath>
#include <compare>

#include "mr/compiler/containers.h"

/// JavaScript's conversions, operators and property access. The common case of each is inline.
namespace docfold::mr::compiler {

inline bool is_truthy(Value value) {
  switch (value.tag()) {
    case Tag::Boolean: return value.as_boolean();
    case Tag::Number: return std::abs(value.as_number()) > 0;
    case Tag::String: return !value.as_string().empty();
    default: return !value.is_nullish();
  }
}

double to_number_slow(Arena& arena, Value value);
inline double to_number(Arena& arena, Value value) {
  return value.is(Tag::Number) ? value.as_number() : to_number_slow(arena, value);
}

Value to_string_slow(Arena& arena, Value value);
inline Value to_string(Arena& arena, Value value) {
  return value.is(Tag::String) ? value : to_string_slow(arena, value);
}
inline std::string_view to_text(Arena& arena, Value value) { return to_string(arena, value).as_string(); }

/// ToInteger, or `otherwise` for undefined.
double to_integer(Arena& arena, Value value, double otherwise = 0);
/// An index that may count from the end, kept within `size`.
std::size_t to_position(Arena& arena, Value value, std::size_t size, std::size_t otherwise);

/// The primitive that `+` and `==` use.
Value to_primitive(Arena& arena, Value value);

Value copy_string(Arena& arena, std::string_view text);
Value join(Arena& arena, Array& array, std::string_view separator);
std::string_view type_of(Value value);

Value add_slow(Arena& arena, Value left, Value right);
inline Value add(Arena& arena, Value left, Value right) {
  return left.is(Tag::Number) && right.is(Tag::Number) ? Value::number(left.as_number() + right.as_number())
                                                       : add_slow(arena, left, right);
}

bool strictly_equal(Value left, Value right);
bool loosely_equal(Arena& arena, Value left, Value right);
/// By UTF-16 units.
std::strong_ordering compare_strings(Value left, Value right);

std::partial_ordering compare_slow(Arena& arena, Value left, Value right);
inline std::partial_ordering compare(Arena& arena, Value left, Value right) {
  return left.is(Tag::Number) && right.is(Tag::Number) ? left.as_number() <=> right.as_number()
                                                       : compare_slow(arena, left, right);
}

/// `object.name`, for all but a plain object's own properties.
Value get_slow(Arena& arena, Value object, std::string_view name);

inline Value get(Arena& arena, Value object, std::string_view name, bool often = false) {
  if (object.is(Tag::Object)) {
    if (const Value found = object.as_object().find(arena, name, often); !found.is(Tag::Unset)) return found;
  }
  return get_slow(arena, object, name);
}

Value get(Arena& arena, Value object, Value key);
/// The name must last as long as the object.
void set(Arena& arena, Value object, std::string_view name, Value value);
void set(Arena& arena, Value object, Value key, Value value);
bool has_own(Arena& arena, Value object, Value key);
/// `key in object`
bool has(Arena& arena, Value object, Value key);
/// The own enumerable names, as an array.
Value keys_of(Arena& arena, Value object);

}  // namespace docfold::mr::compiler
