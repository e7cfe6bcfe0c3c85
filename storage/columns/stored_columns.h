#pragma once

#include "docfold/error.h"
#include "lib/columns/segment.h"
#include "storage/store.h"

namespace docfold::storage {

struct SegmentEntry;

/// Thrown for a schema or a chunk that is missing, unreadable or not what was written. The rows still have everything.
class ColumnDamage : public Error {
 public:
  explicit ColumnDamage(const std::string& message) : Error(ErrorCode::ChecksumMismatch, message) {}
};

/// A stretch of a collection's `_id`s.
struct ColumnStretch {
  bson::KeyRange keys;
  /// If not, its documents have to be read as rows.
  bool has_segment = false;
  /// The keys of its `_id`s that were inserted, changed or deleted since its segment was built, in order and each once.
  std::vector<std::string> changed = {};
};

/// A collection's columns, as one snapshot has them. It borrows the snapshot. Many threads may read it.
class StoredColumns {
 public:
  /// Null if the collection has none that can be used; `why_not` then says why, such as "the collection is small".
  /// Whatever is missing, stale or damaged, it asks for that to be built.
  static std::shared_ptr<const StoredColumns> open(const Snapshot& snapshot, const CollectionEntry& collection,
                                                   std::string& why_not);

  /// In order. Together they cover every possible key.
  std::span<const ColumnStretch> stretches() const { return stretches_; }

  /// That of a stretch that has one. This, and loading a column of it later, may throw ColumnDamage. The segment
  /// borrows the snapshot.
  std::unique_ptr<columns::Segment> segment(std::size_t stretch) const;

 private:
  StoredColumns(const Snapshot& snapshot, const CollectionEntry& collection, std::vector<SegmentEntry> segments);

  const Snapshot& snapshot_;
  RangeId documents_;
  RangeId columns_;
  std::vector<ColumnStretch> stretches_;
  /// By stretch.
  std::vector<std::uint64_t> segment_numbers_;
};

}  // namespace docfold::storage
