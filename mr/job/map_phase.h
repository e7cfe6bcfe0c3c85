#pragma once

#include "mr/job/job.h"

namespace docfold::mr {

/// Maps a job's input on every thread, and returns the workers' tables as runs. Records its counts in `result`.
storage::RunSet map_splits(const Job& job, const storage::Snapshot& snapshot, Crew& crew, storage::SpillFile& spill,
                           JobResult& result);

}  // namespace docfold::mr
