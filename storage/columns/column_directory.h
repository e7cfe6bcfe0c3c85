// What a collection's range of columns holds. docs/format.md has the bytes.
//
// The *directory* has an entry for each segment. An entry stands alone: it says that, as of a position in the journal,
// the segment's documents are those of its keys, except for a list of changed ones. So entries can be added, brought up
// to date and removed one at a time, and keys that no entry covers are simply read as rows.
//
// The codec trusts its bytes, so every value ends in a checksum, which is seeded with its range and key.
#pragma once

#include "storage/store.h"

namespace docfold::storage {

class WriteTransaction;

struct SegmentEntry {
  /// It has an end.
  bson::KeyRange keys;
  /// Names its values. No other entry has it.
  std::uint64_t number = 0;
  /// Its schema, and then its chunks. It has none if it is empty, or if its documents cannot be split into columns.
  std::uint64_t values = 0;
  /// Of the documents that it was built from.
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  /// `changed` has the changes before this one in the journal.
  std::uint64_t position = 0;
  /// In order, and each once.
  std::vector<std::string> changed = {};
  /// Not stored: so much has changed that the rows are faster, or the journal no longer says what has.
  bool is_outdated = false;

  /// In the range of columns.
  std::string key() const;
  /// With its checksum.
  Buffer encode(RangeId columns) const;
};

struct ColumnDirectory {
  /// In order, and brought up to the journal's end.
  std::vector<SegmentEntry> segments;
  /// How many of the journal's changes that took.
  std::uint64_t backlog = 0;
};

bool deserves_columns(const Store& store, std::uint64_t documents);
/// The most documents in a segment of this store.
std::uint64_t segment_rows(const Store& store);

/// Throws Error if it is damaged.
ColumnDirectory read_directory(const Snapshot& snapshot, const CollectionEntry& collection);

std::string segment_value_key(std::uint64_t segment, std::uint64_t value);
void append_checksum(RangeId columns, std::string_view key, Buffer& value);
/// False if the value is missing, or is not what was written there. Throws Error if the store cannot be read.
[[nodiscard]] bool read_segment_value(const Snapshot& snapshot, RangeId columns, std::string_view key,
                                      std::string& value);

/// Removes the entry and its values.
void erase_segment(WriteTransaction& transaction, RangeId columns, const SegmentEntry& segment);

}  // namespace docfold::storage
