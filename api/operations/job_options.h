#pragma once

#include "lib/bson/options.h"
#include "mr/job/job.h"
#include "mr/job/script_program.h"

/// The options that a job and a view share.
namespace docfold::api {

/// `threads` and `memoryLimitMB`.
void parse_resources(bson::Options& options, mr::Job& job);

/// The functions, `scope` and `engine`.
std::unique_ptr<mr::ScriptProgram> parse_script(const storage::Reader& reader, const mr::Job& job,
                                                bson::Options& options, mr::ScriptOptions script_options);
/// Throws Error if `reduce` was written for CouchDB's three arguments.
void refuse_couchdb_reducer(const mr::ScriptProgram& program);

}  // namespace docfold::api
