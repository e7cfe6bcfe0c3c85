#pragma once

#include "lib/bson/value.h"
#include "lib/query/path_set.h"

namespace docfold::query {

/// Appends the least of a document in which a reader of `paths` notices no difference. Fields keep their order and
/// arrays their lengths, and a scalar on the way to a path stays. The view lasts until the buffer next changes.
bson::View prune(bson::View document, const PathSet& paths, Buffer& out);

}  // namespace docfold::query
