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
  /// The same constant under each of many names, as an object that serves as a set has.
  Mark,
  /// The members of a Set, or of a list that takes only what it lacks. They are primitives.
  Distinct,
  /// Anything that needs all of its operands, in input order.
  Ordered,
  First,
  Last,
};

/// Whether each of its operands comes with a name.
inline bool is_named(AccumulatorKind kind) { return kind == AccumulatorKind::Tally || kind == AccumulatorKind::Mark; }

}  // namespace docfold::mr
