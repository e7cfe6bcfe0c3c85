#pragma once

#include "api/context.h"

namespace docfold::api {

/// Writes the query's plan in MongoDB's shape, as `queryPlanner`. With `executes` it also runs the query, and writes
/// what that examined, as `executionStats`.
void explain(const Context& context, const storage::Reader& reader, const storage::Namespace& name,
             const storage::Query& query, bool executes, bson::Builder& reply);

}  // namespace docfold::api
