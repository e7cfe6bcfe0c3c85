#pragma once

#include "api/context.h"

namespace docfold::api {

/// Adds `documents`, the number of those that match, and `paths`, with an entry for each of their paths: its `types`,
/// the `count` of documents that have it, the `min` and `max` of its commonest kind of value, and its `top` values.
/// All counts are exact. In a large collection, a sample decides which values are counted for `top`.
void describe_schema(const Context& context, const storage::Namespace& name, bson::View filter, bson::Builder& reply);

}  // namespace docfold::api
