#include "storage/rocks.h"

#include <rocksdb/cache.h>
#include <rocksdb/file_system.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/flush_block_policy.h>
#include <rocksdb/perf_context.h>
#include <rocksdb/slice_transform.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/table.h>
#include <sys/stat.h>

#include <algorithm>
#include <cassert>

#include "lib/base/fail.h"
#include "lib/base/file.h"
#include "storage/layout.h"
#include "storage/memtable.h"
#include "storage/table_format.h"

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

/// Gives a large value a block of its own. RocksDB's rule would add it to the block before, and reading a small chunk
/// of a column would then decompress the megabytes of the next.
class BlockPolicy final : public rocksdb::FlushBlockPolicy {
 public:
  explicit BlockPolicy(std::size_t block_size) : block_size_(block_size) {}

  bool Update(const rocksdb::Slice& key, const rocksdb::Slice& value) override {
    const std::size_t size = value.size() >= block_size_ / 2 ? block_size_ : key.size() + value.size();
    const bool cuts = filled_ > 0 && filled_ + size > block_size_;
    filled_ = cuts ? size : filled_ + size;
    return cuts;
  }

 private:
  std::size_t block_size_;
  std::size_t filled_ = 0;
};

class BlockPolicyFactory final : public rocksdb::FlushBlockPolicyFactory {
 public:
  const char* Name() const override { return "docfold.BlockPolicyFactory"; }
  rocksdb::FlushBlockPolicy* NewFlushBlockPolicy(const rocksdb::BlockBasedTableOptions& table,
                                                 const rocksdb::BlockBuilder& /*block*/) const override {
    return new BlockPolicy(table.block_size);
  }
};

/// With RocksDB's own logger, Debian's build aborts the process when the disk is full.
class SilentLogger final : public rocksdb::Logger {
 public:
  SilentLogger() : Logger(rocksdb::InfoLogLevel::HEADER_LEVEL) {}
  using Logger::Logv;
  void Logv(const char* /*format*/, va_list /*arguments*/) override {}
};

/// The files that this thread is ingesting.
thread_local const std::vector<std::string>* ingesting = nullptr;

class StoreFileSystem final : public rocksdb::FileSystemWrapper {
 public:
  StoreFileSystem(const std::shared_ptr<rocksdb::FileSystem>& target, const Folder& folder)
      : FileSystemWrapper(target), folder_(folder), file_mode_(folder.file_mode()) {}
  const char* Name() const override { return "docfold.StoreFileSystem"; }

  // RocksDB lets everyone read what it creates. Here and below, a file system without permissions may refuse the
  // change.
  rocksdb::IOStatus NewWritableFile(const std::string& path, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* file,
                                    rocksdb::IODebugContext* context) override {
    rocksdb::IOStatus created = target()->NewWritableFile(path, options, file, context);
    if (created.ok()) ::chmod(path.c_str(), file_mode_);
    return created;
  }

  rocksdb::IOStatus CreateDirIfMissing(const std::string& path, const rocksdb::IOOptions& options,
                                       rocksdb::IODebugContext* context) override {
    const bool is_new = target()->FileExists(path, options, context).IsNotFound();
    rocksdb::IOStatus created = target()->CreateDirIfMissing(path, options, context);
    const unsigned readers_may_enter = (file_mode_ & (S_IRUSR | S_IRGRP | S_IROTH)) >> 2;
    if (created.ok() && is_new) ::chmod(path.c_str(), file_mode_ | readers_may_enter);
    return created;
  }

  // When writing the manifest fails, RocksDB deletes the files that it was ingesting. But the manifest may name them
  // all the same, and the store would never open again. The next opening deletes them if it does not.
  rocksdb::IOStatus DeleteFile(const std::string& path, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* context) override {
    if (ingesting != nullptr && !std::ranges::contains(*ingesting, path)) return {};
    if (!may_be_read(path)) return target()->DeleteFile(path, options, context);
    // What is still waiting when the store closes is deleted when it next opens.
    const std::lock_guard lock(mutex_);
    if (folder_.has_readers()) {
      waiting_for_readers_.insert(path);
      return {};
    }
    for (const std::string& waiting : std::exchange(waiting_for_readers_, {}))
      target()->DeleteFile(waiting, options, context).PermitUncheckedError();
    return target()->DeleteFile(path, options, context);
  }

  // The Folder has the lock. RocksDB's would keep a successor from opening beside an engine that is still being read.
  rocksdb::IOStatus LockFile(const std::string& /*path*/, const rocksdb::IOOptions& /*options*/,
                             rocksdb::FileLock** lock, rocksdb::IODebugContext* /*context*/) override {
    *lock = &nothing_;
    return {};
  }
  rocksdb::IOStatus UnlockFile(rocksdb::FileLock* /*lock*/, const rocksdb::IOOptions& /*options*/,
                               rocksdb::IODebugContext* /*context*/) override {
    return {};
  }

 private:
  /// Staged files are the writer's alone, and their names are used again.
  bool may_be_read(const std::string& path) const { return path.rfind('/') == folder_.path().size(); }

  const Folder& folder_;
  unsigned file_mode_;
  std::mutex mutex_;
  std::set<std::string> waiting_for_readers_;
  rocksdb::FileLock nothing_;
};

/// RocksDB 7.8 finds the bounds of a file that it ingests without checking its reads: after a failed one it aborts, or
/// adds the file as an empty one. Reading both ends first reports the failure, or leaves them in the block cache.
rocksdb::Status read_both_ends(const rocksdb::Options& options, const std::string& path) {
  rocksdb::SstFileReader file(options);
  if (rocksdb::Status opened = file.Open(path); !opened.ok()) return opened;
  const std::unique_ptr<rocksdb::Iterator> keys(file.NewIterator({}));
  keys->SeekToFirst();
  if (keys->Valid()) keys->SeekToLast();
  return keys->status();
}

Error damage(std::string_view how) {
  return {ErrorCode::ChecksumMismatch,
          fmt::format("the store is damaged: {}. Restore a backup, or salvage it with docfold check --repair", how)};
}

class RangeCursor final : public RecordCursor {
 public:
  RangeCursor(RangeId range, const bson::KeyRange& keys, Direction direction, const rocksdb::Snapshot* snapshot,
              TombstoneSweeper& sweeper, FunctionRef<rocksdb::Iterator*(const rocksdb::ReadOptions&)> open)
      : range_(range),
        sweeper_(sweeper),
        begin_(layout::key(range, keys.begin)),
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
    if (moves_ < watched_moves) [[unlikely]] {
      move_and_watch();
    } else {
      step();
    }
    if (!iterator_->Valid()) {
      check(iterator_->status(), "cannot read the store");
      return false;
    }
    const std::string_view key = iterator_->key().ToStringView();
    // An iterator over a transaction's own writes ignores the bounds.
    if (forward_ ? key >= end_ : key < begin_) return false;
    record_.key = key.substr(layout::prefix_size);
    record_.value = iterator_->value().ToStringView();
    return true;
  }

 private:
  /// Tombstones matter to a reader that wants only a few keys.
  static constexpr unsigned watched_moves = 4;
  static constexpr std::uint64_t fewest_reported = 32;

  void move_and_watch() {
    const std::uint64_t& skipped = rocksdb::get_perf_context()->internal_delete_skipped_count;
    const std::uint64_t before = skipped;
    moves_++ == 0 ? start() : step();
    if (skipped - before < fewest_reported) return;
    const std::string_view reached = iterator_->Valid() ? iterator_->key().ToStringView() : forward_ ? end_ : begin_;
    sweeper_.report(range_, forward_ ? begin_ : reached, forward_ ? reached : end_, skipped - before);
  }

  void step() {
    assert(iterator_->Valid() && "a cursor is not read past its end");
    forward_ ? iterator_->Next() : iterator_->Prev();
  }

  void start() {
    if (forward_) {
      iterator_->Seek(lower_);
    } else {
      iterator_->SeekForPrev(upper_);
    }
    if (!forward_ && iterator_->Valid() && iterator_->key() == upper_) iterator_->Prev();
  }

  RangeId range_;
  TombstoneSweeper& sweeper_;
  std::string begin_;
  std::string end_;
  rocksdb::Slice lower_ = begin_;
  rocksdb::Slice upper_ = end_;
  bool forward_;
  unsigned moves_ = 0;
  std::unique_ptr<rocksdb::Iterator> iterator_;
};

}  // namespace

Error to_error(const rocksdb::Status& status, std::string_view action) {
  if (status.IsCorruption()) return damage(status.ToString());
  const ErrorCode code = status.IsNoSpace()   ? ErrorCode::OutOfDiskSpace
                         : status.IsIOError() ? ErrorCode::FileStreamFailed
                                              : ErrorCode::InternalError;
  return {code, fmt::format("{}: {}", action, status.ToString())};
}

void fail_damaged(std::string_view how) { throw damage(how); }

void check(const rocksdb::Status& status, std::string_view action) {
  if (!status.ok()) throw to_error(status, action);
}

bool found(const rocksdb::Status& status) {
  if (status.IsNotFound()) return false;
  check(status, "cannot read the store");
  return true;
}

std::shared_ptr<rocksdb::Env> make_memory_env() {
  return std::shared_ptr<rocksdb::Env>(rocksdb::NewMemEnv(rocksdb::Env::Default()));
}

std::shared_ptr<rocksdb::Env> make_disk_env(const Folder& folder, std::shared_ptr<rocksdb::FileSystem> file_system) {
  if (!file_system) file_system = rocksdb::FileSystem::Default();
  return rocksdb::NewCompositeEnv(std::make_shared<StoreFileSystem>(file_system, folder));
}

rocksdb::Status ingest(rocksdb::DB& db, const std::vector<std::string>& files) {
  for (const std::string& file : files) {
    if (rocksdb::Status read = read_both_ends(db.GetOptions(), file); !read.ok()) return read;
  }
  rocksdb::IngestExternalFileOptions options;
  options.move_files = true;
  options.write_global_seqno = false;
  options.snapshot_consistency = false;  // no snapshot knows the range
  ingesting = &files;
  rocksdb::Status status = db.IngestExternalFile(files, options);
  ingesting = nullptr;
  return status;
}

std::vector<std::string> files_in(rocksdb::Env& env, const std::string& folder, std::string_view suffix) {
  std::vector<std::string> files;
  check(env.GetChildren(folder, &files), "cannot read the store");
  std::erase_if(files, [suffix](const std::string& name) { return !name.ends_with(suffix); });
  for (std::string& file : files) file.insert(0, folder + "/");
  return files;
}

std::uint64_t size_of(rocksdb::Env& env, const std::vector<std::string>& files) {
  std::uint64_t bytes = 0;
  for (const std::string& file : files) {
    if (std::uint64_t size = 0; env.GetFileSize(file, &size).ok()) bytes += size;
  }
  return bytes;
}

rocksdb::Options options(rocksdb::Env& env) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = table_format;
  table.block_size = 32 << 10;
  table.flush_block_policy_factory = std::make_shared<BlockPolicyFactory>();
  // A seek past a collection's last key then leaves the next range's first block unread, which may be large or damaged.
  table.index_type = rocksdb::BlockBasedTableOptions::kBinarySearchWithFirstKey;
  table.block_cache = rocksdb::NewLRUCache(64 << 20, 2);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.checksum = rocksdb::kXXH3;  // Debian's CRC32C runs in software

  rocksdb::Options options;
  options.env = &env;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.info_log = std::make_shared<SilentLogger>();
  options.compression = rocksdb::kLZ4Compression;
  options.level_compaction_dynamic_level_bytes = true;
  options.write_buffer_size = 32 << 20;
  options.memtable_factory = memtable_factory();
  options.memtable_insert_with_hint_prefix_extractor = std::make_shared<RangePrefix>();
  options.allow_concurrent_memtable_write = false;  // which would ignore the hints
  options.max_total_wal_size = 4 * options.write_buffer_size;
  // The default would drop everything after a damaged record in the log, and report success.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  options.max_manifest_file_size = 4 << 20;
  options.allow_fallocate = false;
  options.advise_random_on_open = false;
  options.max_open_files = static_cast<int>(std::min<std::size_t>(256, descriptor_limit() / 4));
  options.max_file_opening_threads = 1;
  options.table_cache_numshardbits = 0;
  options.stats_dump_period_sec = 0;
  options.stats_persist_period_sec = 0;
  return options;
}

std::vector<rocksdb::ColumnFamilyDescriptor> families(const rocksdb::Options& options) {
  rocksdb::ColumnFamilyOptions small(options);
  small.write_buffer_size = 4 << 20;
  return {{rocksdb::kDefaultColumnFamilyName, options}, {std::string(layout::system_family), small}};
}

void for_each_range(rocksdb::DB& db, FunctionRef<void(RangeId, const rocksdb::Status&)> visit) {
  // A damaged file fails every seek that could end in it, so the last range has to come from elsewhere.
  std::vector<rocksdb::LiveFileMetaData> files;
  db.GetLiveFilesMetaData(&files);
  std::uint64_t last_in_files = 0;
  for (const auto& file : files) {
    if (file.column_family_name == rocksdb::kDefaultColumnFamilyName)
      last_in_files = std::max(last_in_files, load_ordered(file.largestkey.data()));
  }
  for (std::uint64_t range = 1;; ++range) {
    const std::unique_ptr<rocksdb::Iterator> keys(db.NewIterator({}));
    keys->Seek(layout::key(RangeId{range}));
    if (keys->Valid()) range = load_ordered(keys->key().data());
    if (!keys->Valid() && (keys->status().ok() || range > last_in_files)) return;
    visit(RangeId{range}, keys->status());
  }
}

rocksdb::ReadOptions read_options(const rocksdb::Snapshot* snapshot) {
  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  // Only a drop deletes a range, and ids are not reused, so no tombstone covers a range that is still named.
  options.ignore_range_deletions = true;
  return options;
}

CursorPointer scan(RangeId range, const bson::KeyRange& keys, Direction direction, const rocksdb::Snapshot* snapshot,
                   TombstoneSweeper& sweeper, FunctionRef<rocksdb::Iterator*(const rocksdb::ReadOptions&)> open) {
  if (keys.empty()) return make_cursor([](Record&) { return false; });
  return std::make_unique<RangeCursor>(range, keys, direction, snapshot, sweeper, open);
}

}  // namespace docfold::storage::rocks
