#pragma once

#include <memory>
#include <optional>

#include "lib/columns/segment.h"

namespace docfold::columns {

/// What `$unwind` makes of some rows, as a segment with a row for each item.
struct UnwoundRows {
  /// It borrows the entries of the selection's columns.
  std::unique_ptr<Segment> segment;
  /// By row of the original: the first row that comes from it, or from a later one. There is one more at the end.
  std::vector<std::uint32_t> first_rows;
};

/// Nothing unless this top-level field is selected, and holds only arrays and nulls.
std::optional<UnwoundRows> unwind(const Selection& rows, std::string_view field);

}  // namespace docfold::columns
