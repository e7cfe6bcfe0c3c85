#pragma once

#include "lib/query/accumulators/accumulator.h"
#include "lib/query/key_pattern.h"
#include "mr/pipeline/window/frame.h"

namespace docfold::mr::pipeline {

/// One output of `$setWindowFields`. Nearly every function is an accumulator over some window: a rank is one over the
/// documents so far, and `$shift` one over a single document.
struct WindowFunction {
  query::Accumulation accumulation;
  WindowFrame frame = {};
  /// If it is set, the result for a window with no documents.
  std::optional<bson::OwnedValue> if_empty = {};
  /// For `$linearFill`, which has no accumulator: it looks ahead to the next value that is there.
  bool interpolates = false;
};

/// From such as `{$sum: "$price", window: …}`, which it borrows. Throws Error if that is invalid, or lacks the `sortBy`
/// that it needs.
WindowFunction compile_window_function(bson::ValueView specification, const query::KeyPattern& sort,
                                       const query::Constants& constants);

/// The value at `x` on the line between two points, each an array of two numbers, or of a date and a number.
bson::OwnedValue interpolate(bson::View before, bson::View after, bson::ValueView x);

}  // namespace docfold::mr::pipeline
