#pragma once

#include "storage/sort/sorter.h"
#include "storage/store.h"

namespace docfold::storage {

/// Copies one snapshot of the store, which stays in use, into a new store at `folder`. The folder must not exist, or be
/// empty, and it holds either the whole copy or nothing.
void back_up(Store& store, const std::string& folder, const Resources& resources);

}  // namespace docfold::storage
