#pragma once

#include "lib/columns/classes.h"
#include "mr/runtime/code.h"

namespace docfold::mr {

/// The rows of a segment that a `map` cannot tell apart, as long as it reads none of the fields that are left out.
struct RowClasses {
  /// Nothing if there would be too many for them to pay.
  std::optional<columns::SlotClasses> by_row;
  std::vector<std::string_view> left_out = {};
};

/// They borrow the selection's columns.
RowClasses classes_for(const runtime::Executable& map, const columns::Selection& rows);

}  // namespace docfold::mr
