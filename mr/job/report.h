#pragma once

#include "lib/bson/builder.h"
#include "mr/job/job.h"
#include "mr/job/script_program.h"

/// What `explain` and `verbose` say about a job. docs/map-reduce.md describes the fields.
namespace docfold::mr {

void write_plan(const Job& job, const ScriptProgram& program, const storage::Snapshot& snapshot, bson::Builder& out);

/// `program` is null for a job that is not in JavaScript.
void write_stats(const Job& job, const JobResult& result, const ScriptProgram* program, bson::Builder& out);

}  // namespace docfold::mr
