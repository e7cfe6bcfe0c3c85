#pragma once

#include "lib/js/runtime/heap.h"
#include "storage/reader.h"

namespace docfold::mr {

/// The test for a `$where`, which sees the database's `system.js`. It runs on a heap of its own, one call at a time.
query::DocumentTest compile_where(std::string_view source, const storage::Reader& reader, std::string_view database,
                                  js::HeapOptions options);

}  // namespace docfold::mr
