#pragma once

#include <cstdint>

namespace docfold::mr {

/// What an accumulator does with its operands.
enum class AccumulatorKind : std::uint8_t {
  Sum,
  Minimum,
  Maximum,
  /// A sum for each of many names.
  Tally,
  /// Anything that needs all of its operands, in input order.
  Ordered,
  First,
  Last,
};

}  // namespace docfold::mr
