#pragma once

#include <rocksdb/db.h>

#include "storage/reader.h"

/// How we use RocksDB. Only the .cpp files of this folder include this.
namespace docfold::storage::rocks {

/// Throws Error unless the status is OK. `action` reads like "cannot write to the store".
void check(const rocksdb::Status& status, std::string_view action);
/// The same for a lookup, and tells whether it found anything.
bool found(const rocksdb::Status& status);

rocksdb::Options options(rocksdb::Env& env);

/// For reads of ranges that the catalog names.
rocksdb::ReadOptions read_options(const rocksdb::Snapshot* snapshot);

/// A cursor over part of a range, whose keys lack the range's prefix.
CursorPointer scan(RangeId range, const bson::KeyRange& keys, Direction direction, const rocksdb::Snapshot* snapshot,
                   FunctionRef<rocksdb::Iterator*(const rocksdb::ReadOptions&)> open);

}  // namespace docfold::storage::rocks
