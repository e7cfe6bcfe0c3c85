#pragma once

#include "mr/view/stages.h"

namespace docfold::mr::view {

/// Some of a view's keys: those that are in one of `ranges`, which are in order and apart, and in `within` too.
struct KeyChoice {
  std::span<const bson::KeyRange> ranges;
  bson::KeyRange within = {};

  /// Their records, in the range of the view's documents or in `values`. The cursor borrows the reader and `ranges`.
  storage::CursorPointer scan(const storage::Reader& reader, storage::RangeId range,
                              storage::Direction direction = storage::Direction::Forward) const;
};

/// Reduces all that was emitted under the keys as one group, from the summaries where it can. The result and `key` are
/// as in `EntryReducer::finish`.
std::optional<bson::View> reduce_stored(const storage::Reader& reader, storage::RangeId values, const KeyChoice& keys,
                                        EntryReducer& reducer, const Interrupt& interrupt, bson::ValueView key = {});

}  // namespace docfold::mr::view
