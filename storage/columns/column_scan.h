#pragma once

#include <atomic>

#include "lib/base/interrupt.h"
#include "storage/columns/stored_columns.h"

namespace docfold::storage {

/// Reads a whole collection through its columns, in numbered parts. It borrows the snapshot. Many threads may open
/// parts at once.
class ColumnScan {
 public:
  /// Null if the collection has no columns, or they would not help; `why_not` then says why. `paths` are those that
  /// will be read of the matches.
  static std::shared_ptr<const ColumnScan> plan(const Snapshot& snapshot, const CollectionEntry& collection,
                                                query::Filter filter, query::PathSet paths, unsigned threads,
                                                std::string& why_not);

  std::size_t parts() const { return parts_.size(); }

  /// The part's matches, in `_id` order. A document may have only the paths that were asked for, and the record has no
  /// key. The cursor borrows this, and offers `next_rows`. Where columns are damaged it reads rows.
  CursorPointer open(std::size_t part, const Interrupt& interrupt) const;

  /// How many of the parts opened so far have been read from their columns.
  std::size_t parts_from_columns() const { return parts_from_columns_; }
  /// Whether the matches themselves come from columns. If not, only the filter reads them.
  bool gives_columns() const { return !paths_.is_everything(); }

 private:
  class SegmentCursor;

  struct ScanPart {
    bson::KeyRange keys;
    /// If it has a segment.
    std::optional<std::size_t> stretch = {};
  };

  ColumnScan(const Snapshot& snapshot, RangeId documents, query::Filter filter, query::PathSet paths)
      : snapshot_(snapshot), documents_(documents), filter_(std::move(filter)), paths_(std::move(paths)) {}

  CursorPointer open_rows(const bson::KeyRange& keys, const Interrupt& interrupt) const;

  const Snapshot& snapshot_;
  RangeId documents_;
  query::Filter filter_;
  query::PathSet paths_;
  std::shared_ptr<const StoredColumns> columns_;
  std::vector<ScanPart> parts_;
  mutable std::atomic<std::size_t> parts_from_columns_ = 0;
};

}  // namespace docfold::storage
