#pragma once

#include "mr/scan/splits.h"
#include "mr/shuffle/group_table.h"

namespace docfold::mr {

/// Reads the splits in parallel, and has `map` put each one's documents into its worker's table. Returns the tables as
/// runs for GroupReader.
storage::RunSet group_splits(
    Splits& splits, GroupLayout layout, storage::SpillFile& spill, const storage::Resources& resources,
    FunctionRef<void(unsigned worker, storage::CursorPointer documents, GroupTable& table)> map);

}  // namespace docfold::mr
