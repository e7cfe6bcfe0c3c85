#pragma once

#include "mr/runtime/call_arena.h"
#include "mr/runtime/value.h"

/// Strings are UTF-8 in memory, and UTF-16 to a script. These functions count in UTF-16 units, and bail where a result
/// would hold half of a surrogate pair.
namespace docfold::mr::runtime {

std::size_t length_of(CallArena& arena, JsValue text);
/// The byte at which a unit starts. The unit may be the one past the end.
std::size_t byte_offset(CallArena& arena, JsValue text, std::size_t unit);
/// The unit must be in the string, and may be half of a pair.
char16_t unit_at(CallArena& arena, JsValue text, std::size_t unit);
/// The unit that starts at a byte.
std::size_t unit_offset(CallArena& arena, JsValue text, std::size_t byte);

/// A part of `whole`, given in its own bytes.
inline JsValue part_of(JsValue whole, std::string_view part) {
  return whole.has(JsValue::Ascii) ? JsValue::string(part, JsValue::Ascii) : JsValue::string(part);
}

JsValue substring(CallArena& arena, JsValue text, std::size_t begin, std::size_t end);

/// A long result has spare room after it, so that `text += more` in a loop is linear.
JsValue concatenate(CallArena& arena, JsValue left, JsValue right);

}  // namespace docfold::mr::runtime
