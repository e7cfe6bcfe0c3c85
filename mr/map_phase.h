#pragma once

#include "mr/job.h"

namespace docfold::mr {

/// Maps the whole input, and returns what was emitted as runs for GroupReader. Records its counts in `result`.
storage::RunSet map_splits(const Job& job, const storage::Snapshot& snapshot, Crew& crew, storage::SpillFile& spill,
                           JobResult& result);

}  // namespace docfold::mr
