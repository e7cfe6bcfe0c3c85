#pragma once

#include <rocksdb/db.h>

#include "docfold/error.h"
#include "storage/folder.h"
#include "storage/reader.h"
#include "storage/tombstone_sweeper.h"

/// How we use RocksDB. Only the .cpp files of this folder include this.
namespace docfold::storage::rocks {

/// `action` reads like "cannot write to the store".
Error to_error(const rocksdb::Status& status, std::string_view action);
[[noreturn]] void fail_damaged(std::string_view how);
/// Throws Error unless the status is OK.
void check(const rocksdb::Status& status, std::string_view action);
/// The same for a lookup, and tells whether it found anything.
bool found(const rocksdb::Status& status);

std::shared_ptr<rocksdb::Env> make_memory_env();
/// On the given file system, or else on the real one. It borrows the folder.
std::shared_ptr<rocksdb::Env> make_disk_env(const Folder& folder,
                                            std::shared_ptr<rocksdb::FileSystem> file_system = {});
/// Adds table files to the default column family, all or none, and unlinks them. Their range must be new.
rocksdb::Status ingest(rocksdb::DB& db, const std::vector<std::string>& files);
/// The paths of the files whose names end so.
std::vector<std::string> files_in(rocksdb::Env& env, const std::string& folder, std::string_view suffix);
/// Their bytes in all, leaving out any that has gone.
std::uint64_t size_of(rocksdb::Env& env, const std::vector<std::string>& files);

rocksdb::Options options(rocksdb::Env& env);
/// The one for data, and then the one for the system range.
std::vector<rocksdb::ColumnFamilyDescriptor> families(const rocksdb::Options& options);

/// Visits the ranges of the data family that hold any key, at one seek each, and those where the seek fails.
void for_each_range(rocksdb::DB& db, FunctionRef<void(RangeId, const rocksdb::Status&)> visit);

/// For reads of ranges that the catalog names.
rocksdb::ReadOptions read_options(const rocksdb::Snapshot* snapshot);

/// A cursor over part of a range, whose keys lack the range's prefix.
CursorPointer scan(RangeId range, const bson::KeyRange& keys, Direction direction, const rocksdb::Snapshot* snapshot,
                   TombstoneSweeper& sweeper, FunctionRef<rocksdb::Iterator*(const rocksdb::ReadOptions&)> open);

}  // namespace docfold::storage::rocks
