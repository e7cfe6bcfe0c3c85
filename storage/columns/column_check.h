#pragma once

#include "lib/base/interrupt.h"
#include "storage/store.h"

namespace docfold::storage {

/// Throws Error unless each segment that a scan would use gives exactly the unchanged documents of its keys.
void check_columns(const Snapshot& snapshot, const CollectionEntry& collection, InterruptPoll& poll);

}  // namespace docfold::storage
