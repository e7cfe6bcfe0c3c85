#pragma once

#include <cstdint>

namespace docfold::mr {

/// All that `map` does with a field of its document. It tells which rows may count as alike.
enum class FieldUse : std::uint8_t {
  Any,
  /// It emits it as a value, or as a member of one.
  PassedOn,
  /// It asks it for its year, month, day or weekday, in UTC or in the local zone.
  UtcDay,
  LocalDay,
};

}  // namespace docfold::mr
