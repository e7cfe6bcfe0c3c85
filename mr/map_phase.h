#pragma once

#include "mr/splits.h"

namespace docfold::mr {

/// Reads the splits in parallel, and has `map` put each one's documents into its worker's table. Returns the tables as
/// runs for GroupReader.
storage::RunSet group_splits(
    Splits& splits, std::size_t accumulators, storage::SpillFile& spill, const storage::Resources& resources,
    FunctionRef<void(unsigned worker, storage::CursorPointer documents, GroupTable& table)> map);

/// Does that with a job's input and its map function. Records its counts in `result`.
storage::RunSet map_splits(const Job& job, const storage::Snapshot& snapshot, Crew& crew, storage::SpillFile& spill,
                           JobResult& result);

}  // namespace docfold::mr
