#pragma once

#include <string>

namespace docfold::mr {

/// How much of `reduce` is done while mapping. Each step down keeps more, and assumes less.
enum class Combining {
  /// A fold's integer sums, minima and maxima are kept as running results. Its other operands are kept in order.
  Accumulators,
  /// All of a fold's operands are kept in order.
  Operands,
  /// The values are collected.
  None,
};

/// Thrown when a job's assumptions have turned out not to fit the data. It starts again.
struct Restart {
  Combining next;
  /// Unless it is empty: how one call could affect another, although that was not expected.
  std::string breach = {};
  /// Unless it is 0: the one accumulator that has met what cannot be combined.
  std::size_t inexact_slot = 0;
};

}  // namespace docfold::mr
