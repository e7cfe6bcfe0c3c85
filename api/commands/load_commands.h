#pragma once

#include "api/operations/bulk_load.h"

namespace docfold::api {

/// Sends the records to the context's owner, which loads them all or none. Unless `skips_errors`, the first record that
/// is rejected ends the load, and its Reject must throw.
std::unique_ptr<RecordSink> start_load_in_owner(const Context& context, const storage::Namespace& name,
                                                const MergeRules& rules, bool skips_errors);

}  // namespace docfold::api
