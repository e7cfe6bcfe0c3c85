#pragma once

#include "lib/columns/segment.h"
#include "lib/query/filter.h"

namespace docfold::columns {

/// Keeps the rows that match. A condition runs once for each class of rows, where there are few, and only on rows that
/// the conditions before it have kept. Throws whatever the filter or the segment does.
void keep_matching(Segment& segment, const query::Filter& filter, std::vector<std::uint32_t>& rows);

}  // namespace docfold::columns
