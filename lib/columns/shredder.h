#pragma once

#include <span>
#include <vector>

#include "lib/columns/layout.h"

namespace docfold::columns {

struct ShreddedSegment {
  Buffer schema;
  /// By column number.
  std::vector<Buffer> chunks;
};

/// Splits at most `most_rows` documents into columns. Nothing if they have too many names at the top level, as when
/// keys are data. The same documents always give the same bytes.
std::optional<ShreddedSegment> shred(std::span<const bson::View> documents);

}  // namespace docfold::columns
