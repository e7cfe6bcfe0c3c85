#pragma once

#include "storage/catalog.h"

/// Keeps the number of files, their size and the time to open bounded. Nothing depends on any of it succeeding.
namespace docfold::storage {

class Engine;

/// Frees the space of a range that has been deleted, and that no snapshot can read.
void reclaim(Engine& engine, RangeId range);

/// Shortens the log, and merges small files. A short-lived process gives RocksDB no time to do either.
void tidy_before_closing(Engine& engine);

}  // namespace docfold::storage
