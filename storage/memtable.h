#pragma once

#include <memory>

namespace rocksdb {
class MemTableRepFactory;
}

namespace docfold::storage::rocks {

/// RocksDB's skip list, in its usual order, but with a comparison of our own. Most of a write or a read of recent data
/// is comparing, and RocksDB's does so through two virtual calls and a thread-local counter.
std::shared_ptr<rocksdb::MemTableRepFactory> memtable_factory();

}  // namespace docfold::storage::rocks
