// Which documents of a collection have changed lately, for its columns and the views that read it.
//
// Changes are numbered. Each commit adds one record, under the number of its first change, with the keys of their
// `_id`s. Writers delete the oldest records, so a journal stays short whether or not anyone reads it. A reader that
// finds a number missing has to start afresh from the collection.
#pragma once

#include <optional>

#include "storage/reader.h"

namespace docfold::storage {

class WriteTransaction;

/// One transaction's changes to one collection.
class JournalRecord {
 public:
  void add(std::string_view id_key) {
    id_keys_.append_sized(id_key);
    ++count_;
  }
  /// Makes every reader start afresh.
  void break_off() { broken_ = true; }

  /// Returns where the journal then ends.
  std::uint64_t write(WriteTransaction& transaction, RangeId documents, Counts counts) const;

 private:
  Buffer id_keys_;
  std::uint64_t count_ = 0;
  bool broken_ = false;
};

/// The number that the next change will get.
std::uint64_t journal_end(const Reader& reader, const CollectionEntry& collection);

/// Whether a commit that took the journal from `start` to where it now ends is one of a few, evenly spaced, in the time
/// that it keeps a record. A reader that catches up at each of those misses nothing.
bool passes_milestone(std::uint64_t start, Counts now);

/// Visits the changes that the journal still has from `position` on, in order. Returns the lowest number from which it
/// has them all.
std::uint64_t for_each_change(const Reader& reader, const CollectionEntry& collection, std::uint64_t position,
                              FunctionRef<void(std::uint64_t number, std::string_view id_key)> visit);

/// The keys of the `_id`s that changed from that number on, in order and each once. Nothing if the journal does not
/// have them all, or if they are so many that reading the whole collection costs less.
std::optional<std::vector<std::string>> changed_since(const Reader& reader, const CollectionEntry& collection,
                                                      std::uint64_t position);

}  // namespace docfold::storage
