// One opening of a store's RocksDB database.
//
// After a failed write RocksDB may refuse all others, and Debian's build aborts if its log is touched again. So an
// Engine that has failed is never written to. It goes on serving reads, and the next writer has the Store open a
// successor, which recovers just as after a crash. Snapshots and transactions keep the Engine that they started on.
#pragma once

#include <rocksdb/db.h>

#include <mutex>
#include <shared_mutex>

#include "docfold/error.h"
#include "storage/notes.h"
#include "storage/reader.h"
#include "storage/tombstone_sweeper.h"

namespace docfold::storage {

/// Thread-safe. Only the .cpp files of this folder include this.
class Engine {
 public:
  struct StoreSite {
    rocksdb::Env& env;
    std::string root;
    /// Null for a store in memory.
    Notes* notes;
  };
  enum class Mode { Write, Read, ReadPastDamage };

  /// Throws Error. Opening to write rewrites and deletes files, so look for damage by opening to read first.
  Engine(StoreSite site, Mode mode);
  Engine(const Engine&) = delete;
  ~Engine();

  rocksdb::DB& db() const { return *db_; }
  rocksdb::ColumnFamilyHandle* family(RangeId range) const;
  TombstoneSweeper& sweeper() const { return sweeper_; }

  CursorPointer scan(RangeId range, const bson::KeyRange& keys = {}, Direction direction = Direction::Forward,
                     const rocksdb::Snapshot* snapshot = nullptr) const;
  /// A number in the system range, or 0.
  std::uint64_t number(std::string_view name) const;
  void put_number(rocksdb::WriteBatch& batch, std::string_view name, std::uint64_t number) const;
  /// What the notes show to be missing from the logs, such as "the last 2 synced commits", or else nothing.
  std::string lost_from_logs() const;
  /// Throws Error (UnsupportedFormat) if a later version of docfold has given the store its format.
  void refuse_newer_format() const;

  /// Every change to the database goes through here. Throws Error if this one fails, or an earlier one has.
  void change(FunctionRef<rocksdb::Status()> action, std::string_view what = "cannot write to the store");
  void write(rocksdb::WriteBatch& batch);

  /// Returns once every write before the call is on disk. Threads that call at the same time share one sync.
  void sync();

  bool has_failed() const { return has_failed_; }
  /// Makes every later write throw this, unless it has failed already.
  void record_failure(const Error& error);
  /// Stops touching the folder, so that a successor can open it.
  void retire();
  /// Has the successor keep its old files for as long as this one may read them.
  void precede(std::shared_ptr<Engine> successor);

 private:
  Error failure();
  void sync_after_failure();
  void sync_log_files();
  std::vector<std::uint64_t> closed_logs() const;

  StoreSite site_;
  std::mutex failure_mutex_;
  std::optional<Error> failure_;
  std::atomic<bool> has_failed_ = false;
  /// Shared by those who change the database, so that `retire` can wait for them.
  std::shared_mutex changing_;
  bool retired_;

  std::mutex sync_mutex_;
  std::atomic<std::uint64_t> writes_ = 0;
  std::atomic<std::uint64_t> synced_writes_ = 0;
  std::uint64_t syncs_ = 0;
  /// From before the logs were read, since another process may be adding to both.
  std::uint64_t noted_syncs_;
  bool sync_has_failed_ = false;
  std::atomic<bool> has_new_log_ = false;

  std::shared_ptr<Engine> successor_;
  std::unique_ptr<rocksdb::DB> db_;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> data_family_;
  std::unique_ptr<rocksdb::ColumnFamilyHandle> system_family_;
  mutable TombstoneSweeper sweeper_{*this};
};

}  // namespace docfold::storage
