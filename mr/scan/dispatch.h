#pragma once

#include "lib/base/function_ref.h"
#include "mr/scan/splits.h"

/// Handing splits to workers. Each worker pulls the next split when it is free, so it sees its own in rising order.
namespace docfold::mr {

using SplitReader = FunctionRef<void(std::size_t split, unsigned worker, storage::CursorPointer documents)>;

/// Has each of `splits.threads()` workers `read` splits until none is left, and then `finish`. Rethrows the error from
/// the earliest split that failed; later splits end early once there is one.
void dispatch(Splits& splits, SplitReader read, FunctionRef<void(unsigned worker)> finish);
void dispatch(Splits&& splits, SplitReader read);

/// Reads a split to its end, in order: as rows of columns where it can, and else as documents.
void read_all(storage::RecordCursor& split, const auto& read_rows, const auto& read_document) {
  for (;;) {
    if (const columns::Rows* rows = split.next_rows()) {
      read_rows(*rows);
    } else if (split.next()) {
      read_document(split.document());
    } else {
      return;
    }
  }
}

/// Visits a split's documents until `visit` returns false, but of rows that are alike in their columns, only the first.
void read_distinct(storage::RecordCursor& split, FunctionRef<bool(bson::View)> visit);

/// Sorts on every thread. `add` gives a split's documents to a sorter, with the split's number as their order.
std::shared_ptr<storage::RunSet> sort_splits(
    Splits& splits, storage::SpillFile& spill, const storage::Resources& resources, std::optional<std::uint64_t> wanted,
    FunctionRef<void(std::size_t split, storage::CursorPointer, storage::Sorter&)> add);

}  // namespace docfold::mr
