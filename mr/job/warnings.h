#pragma once

#include "mr/job/job.h"

namespace docfold::mr {

class ScriptProgram;

/// At any depth.
bool holds_nan(bson::ValueView value);

/// Sentences about what looks like a mistake in a job that has run. For one that shows no sign of any, and whose paths
/// are all in the first few documents, it reads only those.
std::vector<std::string> find_warnings(const Job& job, const ScriptProgram& program, const storage::Snapshot& snapshot,
                                       const JobResult& result);

}  // namespace docfold::mr
