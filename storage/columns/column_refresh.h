// One round of upkeep on one collection's columns.
//
// Every round moves the journal's changes into the directory's entries, so that the journal may forget them. That is
// cheap, and all that writers ask for: a collection that nobody scans is never split again.
//
// For a scan, it also builds what is missing, stale or damaged, from a snapshot. A few stretches are replaced in place,
// a segment to a batch, without the writers' lock. If most of the collection needs building, it is all built into a new
// range. That takes the writers' lock for a moment to name the range, and the first time also to start the journal.
#pragma once

#include <set>

#include "lib/base/interrupt.h"
#include "storage/columns/column_directory.h"

namespace docfold::storage {

/// What a round is asked to do, beyond catching up with the journal.
struct ColumnWork {
  bool builds = false;
  /// Segments with a bad value, by their range and number.
  std::set<std::pair<RangeId, std::uint64_t>> damaged_segments = {};
  /// Ranges of columns that the store fails to read.
  std::set<RangeId> damaged_ranges = {};
};

/// Whether a round that builds would make later scans faster.
bool needs_refresh(const Store& store, const ColumnDirectory& directory, std::uint64_t documents);

/// Does nothing if the collection has gone. Only one round may run at a time. If it throws Error, what it has written
/// so far is sound.
void refresh_columns(Store& store, RangeId documents, const ColumnWork& work, const Interrupt& interrupt);

}  // namespace docfold::storage
