#include "storage/rocks.h"

#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/table.h>

#include "lib/base/fail.h"
#include "storage/layout.h"

namespace docfold::storage::rocks {
namespace {

/// Lets the memtable remember where each range was last written. A bare prefix starts a range deletion, and has to be
/// left out: RocksDB 7.8 keeps those in another skip list, and would corrupt both by using one hint for the two.
class RangePrefix final : public rocksdb::SliceTransform {
 public:
  const char* Name() const override { return "docfold.RangePrefix"; }
  bool InDomain(const rocksdb::Slice& key) const override { return key.size() > layout::prefix_size; }
  rocksdb::Slice Transform(const rocksdb::Slice& key) const override { return {key.data(), layout::prefix_size}; }
};

/// With RocksDB's own logger, Debian's build aborts the process when the disk is full.
class SilentLogger final : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

class RangeCursor final : public Cursor {
 public:
  RangeCursor(RangeId range, const bson::KeyRange& keys, Direction direction, const rocksdb::Snapshot* snapshot,
              FunctionRef<rocksdb::Iterator*(const rocksdb::ReadOptions&)> open)
      : begin_(layout::key(range, keys.begin)),
        end_(keys.end.empty() ? layout::key_after(range) : layout::key(range, keys.end)),
        forward_(direction == Direction::Forward) {
    rocksdb::ReadOptions options = read_options(snapshot);
    options.iterate_lower_bound = forward_ ? nullptr : &lower_;
    options.iterate_upper_bound = &upper_;
    // A long scan would only push out of the cache what lookups need.
    options.fill_cache = keys.end.starts_with(keys.begin) && !keys.begin.empty();
    iterator_.reset(open(options));
  }

  bool next() override {
    if (!started_) [[unlikely]] {
      start();
    } else {
      forward_ ? iterator_->Next() : iterator_->Prev();
    }
    if (!iterator_->Valid()) return check(iterator_->status(), "cannot read the store"), false;
    const std::string_view key = iterator_->key().ToStringView();
    // An iterator over a transaction's own writes ignores the bounds.
    if (forward_ ? key >= end_ : key < begin_) return false;
    record_.key = key.substr(layout::prefix_size);
    record_.value = iterator_->value().ToStringView();
    return true;
  }

 private:
  void start() {
    started_ = true;
    forward_ ? iterator_->Seek(lower_) : iterator_->SeekForPrev(upper_);
    if (!forward_ && iterator_->Valid() && iterator_->key() == upper_) iterator_->Prev();
  }

  std::string begin_;
  std::string end_;
  rocksdb::Slice lower_ = begin_;
  rocksdb::Slice upper_ = end_;
  bool forward_;
  bool started_ = false;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

}  // namespace

void check(const rocksdb::Status& status, std::string_view action) {
  if (status.ok()) return;
  const ErrorCode code = status.IsNoSpace()      ? ErrorCode::OutOfDiskSpace
                         : status.IsCorruption() ? ErrorCode::ChecksumMismatch
                         : status.IsIOError()    ? ErrorCode::FileStreamFailed
                                                 : ErrorCode::InternalError;
  fail(code, "{}: {}", action, status.ToString());
}

bool found(const rocksdb::Status& status) {
  if (status.IsNotFound()) return false;
  check(status, "cannot read the store");
  return true;
}

rocksdb::Options options(rocksdb::Env& env) {
  rocksdb::BlockBasedTableOptions table;
  table.block_size = 32 << 10;
  table.block_cache = rocksdb::NewLRUCache(64 << 20, 2);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.checksum = rocksdb::kXXH3;  // Debian's CRC32C runs in software

  rocksdb::Options options;
  options.env = &env;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.info_log = std::make_shared<SilentLogger>();
  options.create_if_missing = true;
  options.create_missing_column_families = true;
  options.compression = rocksdb::kLZ4Compression;
  options.level_compaction_dynamic_level_bytes = true;
  options.write_buffer_size = 32 << 20;
  options.memtable_insert_with_hint_prefix_extractor = std::make_shared<RangePrefix>();
  options.allow_concurrent_memtable_write = false;  // which would ignore the hints
  options.max_total_wal_size = 4 * options.write_buffer_size;
  // The default would drop everything after a damaged record in the log, and report success.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.allow_fallocate = false;
  options.advise_random_on_open = false;
  options.max_open_files = 256;
  options.table_cache_numshardbits = 0;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

rocksdb::ReadOptions read_options(const rocksdb::Snapshot* snapshot) {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  // Only a drop deletes a range, and ids are not reused, so no tombstone covers a range that is still named.
  options.ignore_range_deletions = true;
  return options;
}

CursorPointer scan(RangeId range, const bson::KeyRange& keys, Direction direction, const rocksdb::Snapshot* snapshot,
                   FunctionRef<rocksdb::Iterator*(const rocksdb::ReadOptions&)> open) {
  if (keys.empty()) return make_cursor([](Record&) { return false; });
  return std::make_unique<RangeCursor>(range, keys, direction, snapshot, open);
}

}  // namespace docfold::storage::rocks
