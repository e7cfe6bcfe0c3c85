#pragma once

#include "mr/job/job.h"

namespace docfold::mr {

/// `scan` is null if there is none, for the reason given.
ColumnUse use_of_columns(const storage::ColumnScan* scan, const std::string& no_columns_because);

/// Maps a job's input on every thread, and returns the workers' tables as runs. Records its counts in `result`.
storage::RunSet map_splits(const Job& job, const storage::Snapshot& snapshot, Crew& crew, storage::SpillFile& spill,
                           JobResult& result);

}  // namespace docfold::mr
