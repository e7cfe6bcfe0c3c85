#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "storage/change_feed.h"
#include "storage/folder.h"
#include "storage/reader.h"
#include "storage/watchers.h"
#include "storage/write_locks.h"

namespace rocksdb {
class Env;
class FileSystem;
class Snapshot;
class WriteBatch;
}  // namespace rocksdb

namespace docfold::storage {

class ColumnUpkeep;
class Engine;

/// Users tune none of this. It lets tests have columns on a few documents.
struct ColumnOptions {
  /// A collection with fewer documents has no columns.
  std::uint64_t fewest_documents = 20'000;
  /// The most documents in a segment, if that is fewer than the format allows.
  std::uint64_t segment_rows = UINT64_MAX;
  /// About the most bytes of documents in one.
  std::uint64_t segment_bytes = 32 << 20;
  /// Without it, only an import and `ColumnUpkeep::run_now` build or change columns.
  bool background_upkeep = true;
};

struct StoreOptions {
  /// Empty for a store in memory.
  std::string folder = {};
  bool create_if_missing = true;
  /// Commits return before they are synced, and the caller syncs before it tells anyone about them.
  bool defer_sync = false;
  /// Nothing in the folder changes, so it can be on read-only media. It is read as it was when it was opened,
  /// whoever else has it open.
  bool read_only = false;
  /// For tests to put faults in.
  std::shared_ptr<rocksdb::FileSystem> file_system = {};
  ColumnOptions columns = {};
  /// How many bytes of events the change feed keeps.
  std::uint64_t feed_size = 64 << 20;
};

/// Collections that have changed, by name. Null means dropped.
using CatalogChanges = std::map<Namespace, CollectionPointer>;

/// Every database of one folder, in one RocksDB. Read it through a Snapshot, and write through a WriteTransaction;
/// those must not outlive it. Thread-safe.
class Store {
 public:
  /// Opens or creates it, and clears away what a crash left. Throws Error if the folder is in use, holds something
  /// else, is damaged, or has a newer format. If the disk takes no writes, it opens, and writes fail until it does.
  explicit Store(StoreOptions options);
  Store(const Store&) = delete;
  /// First finishes the columns that scans have asked for.
  ~Store();

  bool in_memory() const { return options_.folder.empty(); }
  bool is_read_only() const { return options_.read_only; }
  bool defers_sync() const { return options_.defer_sync; }
  /// Canonical. A store in memory has none.
  const std::string& folder() const { return folder_->path(); }
  /// For SpillFile. It is on disk even when the store is not.
  const std::string& spill_folder() const { return spill_folder_; }

  /// Returns once every commit before the call is on disk. Threads that call at the same time share one sync.
  void sync();

  /// One document as it is now, by the key of its `_id`. It costs less than a snapshot.
  bool get_document(const Namespace& name, std::string_view id_key, std::string& document) const;

  /// Its entry as it is now, or null.
  CollectionPointer find(const Namespace& name) const;
  /// Lets reads and writes skip the work for views while there is none.
  bool has_views() const { return has_views_; }

  const ColumnOptions& column_options() const { return options_.columns; }
  ColumnUpkeep& column_upkeep() { return *column_upkeep_; }
  Watchers& watchers() { return watchers_; }
  ChangeFeed& feed() { return feed_; }
  RangeId new_range() { return RangeId{next_id_++}; }
  bool has_handed_out(RangeId range) const { return range != RangeId{} && range < RangeId{next_id_.load()}; }

 private:
  friend class Snapshot;
  friend class StagedRange;
  friend class WriteTransaction;

  /// These two agree.
  struct State {
    std::shared_ptr<Engine> engine;
    std::shared_ptr<const Catalog> catalog;
  };

  /// Opens the database to read, and throws Error if it is damaged or too new. Null if there is none yet.
  std::shared_ptr<Engine> inspect();
  void open_for_writing();
  /// Stands in for a database whose creation was cut short, where it cannot be finished.
  void open_empty();
  /// Makes it the current engine, and loads the catalog from it.
  void adopt(std::shared_ptr<Engine> engine);
  void set_catalog(std::shared_ptr<const Catalog> catalog);
  State state() const;
  /// First replaces an engine that has failed. Throws Error while the disk does not allow that.
  State state_for_writing();
  void clear_staging_folder();
  void drop_temporary_collections();

  /// Applies the batch and the changes as one, without syncing. Ranges that lose their name are deleted.
  void write(Engine& engine, rocksdb::WriteBatch& batch, const CatalogChanges& changes);
  /// Adds table files of a new range.
  void ingest(Engine& engine, const std::vector<std::string>& files);
  /// Deletes a range that the catalog never named.
  void discard(Engine& engine, RangeId range);
  /// Deletes the files of dropped ranges at once, unless a snapshot might still read them.
  void reclaim_space();
  std::string staging_folder() const;
  std::string staging_path();

  StoreOptions options_;
  std::optional<Folder> folder_;
  std::shared_ptr<rocksdb::Env> env_;
  /// RocksDB's folder, which for a store in memory is only a name.
  std::string root_;
  std::string spill_folder_;
  WriteLocks write_locks_;
  /// For the upkeep of views and columns. Whoever holds one of these never waits for one of the others.
  WriteLocks view_locks_;
  Watchers watchers_;
  ChangeFeed feed_{*this, options_.feed_size};
  std::unique_ptr<ColumnUpkeep> column_upkeep_;

  std::mutex recovery_mutex_;
  /// Held exclusively while the catalog or the engine changes, so that a snapshot and its catalog agree.
  mutable std::shared_mutex catalog_mutex_;
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<const Catalog> catalog_;
  std::atomic<bool> has_views_ = false;
  std::vector<RangeId> dropped_;
  std::atomic<std::size_t> snapshots_ = 0;
  std::atomic<std::uint64_t> next_id_ = 1;
  std::atomic<std::uint64_t> next_file_ = 0;
};

/// The store as it was at one moment. It neither blocks writers nor sees them. Many threads may read it.
class Snapshot final : public Reader {
 public:
  explicit Snapshot(Store& store);
  Snapshot(const Snapshot&) = delete;
  ~Snapshot() override;

  Store& store() const override { return store_; }
  const Catalog& catalog() const override { return *catalog_; }
  bool get(RangeId range, std::string_view key, std::string& value) const override;
  void get_each(RangeId range, std::span<const std::string_view> keys, FoundVisitor visit) const override;
  CursorPointer scan(RangeId range, const bson::KeyRange& keys = {},
                     Direction direction = Direction::Forward) const override;

  /// Roughly how many bytes these keys take, as stored.
  std::uint64_t estimate_size(RangeId range, const bson::KeyRange& keys = {}) const;
  /// Cuts the keys into about `parts` ranges of similar size, in order.
  std::vector<bson::KeyRange> split(RangeId range, const bson::KeyRange& keys, std::size_t parts) const;

  /// Asks for the collection's columns to be built once this has gone, so that its own scans keep the cores.
  /// Thread-safe.
  void build_columns_later(RangeId documents) const;

  /// Reads every table file of the store, and throws Error at a bad checksum.
  void verify_files() const;

 private:
  friend class WriteTransaction;

  Store& store_;
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<const Catalog> catalog_;
  const rocksdb::Snapshot* snapshot_;
  mutable std::mutex mutex_;
  mutable std::vector<RangeId> wanting_columns_;
};

}  // namespace docfold::storage
