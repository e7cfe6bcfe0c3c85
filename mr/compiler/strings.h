#pragma once

#include "lib/base/arena.h"
#include "mr/compiler/value.h"

namespace docfold::js::regex {
class SubjectCache;
}

/// Strings are UTF-8 in memory, and UTF-16 to a script. These functions count in UTF-16 units, and bail where a result
/// would hold half of a surrogate pair.
namespace docfold::mr::compiler {

std::size_t length_of(Value text);
/// The byte at which a unit starts. The unit may be the one past the end.
std::size_t byte_offset(Value text, std::size_t unit);
/// The unit must be in the string, and may be half of a pair.
char16_t unit_at(Value text, std::size_t unit);
/// The unit that starts at a byte.
std::size_t unit_offset(Value text, std::size_t byte);

/// Each thread remembers its place in the last long string outside ASCII, so that a loop over one is linear. It knows
/// the string by address, so call this whenever memory that held strings may be reused.
void forget_place_in_string();
/// This thread's cache for regular expressions, which is forgotten in the same way.
js::regex::SubjectCache& long_subjects();

/// A part of `whole`, given in its own bytes.
inline Value part_of(Value whole, std::string_view part) {
  return whole.has(Value::Ascii) ? Value::string(part, Value::Ascii) : Value::string(part);
}

Value substring(Value text, std::size_t begin, std::size_t end);

/// A long result has spare room after it, so that `text += more` in a loop is linear.
Value concatenate(Arena& arena, Value left, Value right);

}  // namespace docfold::mr::compiler
