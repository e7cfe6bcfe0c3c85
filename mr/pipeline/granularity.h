#pragma once

#include <vector>

#include "lib/bson/value.h"

namespace docfold::mr::pipeline {

/// A series of round numbers, such as "R5" or "POWERSOF2", for the bounds of `$bucketAuto`.
class Granularity {
 public:
  /// Throws Error if there is no such series.
  explicit Granularity(std::string_view name);

  /// The nearest that is above, or below. Zero and infinity stay. Throws Error unless it is a number that is not
  /// negative.
  bson::OwnedValue round(bson::ValueView number, bool up) const;

 private:
  /// Within one power of ten, from 100 up. Empty for powers of two.
  std::vector<int> steps_;
};

}  // namespace docfold::mr::pipeline
