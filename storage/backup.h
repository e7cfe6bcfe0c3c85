#pragma once

#include "storage/sort/sorter.h"
#include "storage/store.h"

namespace docfold::storage {

/// Copies one snapshot of the store, which stays in use, into a new store at `folder`. The folder must not exist, or be
/// empty, and it holds either the whole copy or nothing.
void back_up(Store& store, const std::string& folder, const Resources& resources);

/// Copies a collection's documents, and builds the indexes that its entry lists. Of a view it copies the definition.
void copy_collection(const Snapshot& source, const CollectionEntry& collection, Store& target,
                     const Resources& resources);

}  // namespace docfold::storage
