#pragma once

#include <functional>

#include "lib/locale/collation.h"

namespace docfold::query {

/// One update operator, with its operand, as it applies to the value at one path.
struct Modifier {
  /// Gets the current value, which may be missing. It appends the new one's payload and returns its type, or returns
  /// Missing to leave things as they are. Throws Error if the value is of the wrong kind.
  std::function<bson::Type(bson::ValueView current, Buffer& out)> change = {};

  enum class Kind { Change, ChangeOnInsert, Unset, Rename };
  Kind kind = Kind::Change;
};

/// `field` is the path and the operand, which is borrowed. Throws Error for an unknown operator or a bad operand.
Modifier compile_modifier(std::string_view name, const bson::Element& field, const locale::Collation& collation);
/// Throws Error for an unknown operator.
void check_modifier(std::string_view name);

}  // namespace docfold::query
