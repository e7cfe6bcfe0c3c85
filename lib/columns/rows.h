#pragma once

#include "lib/columns/segment.h"

namespace docfold::columns {

/// Consecutive documents of a scan that all lie in one segment, unchanged. A reader can work on their columns, and need
/// never have the documents.
struct Rows {
  Segment* segment;
  /// The paths that the scan was asked for, at the root.
  const Selection* selection;
  /// Ascending.
  std::span<const std::uint32_t> numbers;
  /// Those of this batch and of all the others from that segment.
  std::span<const std::uint32_t> in_segment;
  /// Whether these are the first from that segment. What a reader has worked out for an earlier one no longer holds.
  bool opens_segment;
};

}  // namespace docfold::columns
