#pragma once

#include "lib/base/arena.h"

#include "storage/journal.h"
#include "storage/store.h"

namespace rocksdb {
class WriteBatchBase;
class WriteBatchWithIndex;
}  // namespace rocksdb

namespace docfold::storage {

struct Upkeep {};

/// Changes that happen together or not at all. It holds its collections' write locks from start to end, so
/// transactions are serializable, and it reads its own writes. Whatever is not committed is discarded.
/// Not thread-safe, except that many threads may read it while none writes.
class WriteTransaction final : public Reader {
 public:
  /// It may change only the named collections; with no names, any. Waits for other writers of them.
  WriteTransaction(Store& store, std::vector<Namespace> names, const Interrupt& interrupt = {});
  /// For a view, which no other kind may change, or for a collection's columns. It waits only for others like it, so
  /// reading a view never waits for a writer. All that it writes can be made again, so it does not sync.
  WriteTransaction(Store& store, Upkeep /*tag*/, const Namespace& view, const Interrupt& interrupt);
  ~WriteTransaction() override;

  Store& store() const override { return store_; }
  const Catalog& catalog() const override { return *catalog_; }
  bool get(RangeId range, std::string_view key, std::string& value) const override;
  /// Do not write while the cursor is in use.
  CursorPointer scan(RangeId range, const bson::KeyRange& keys = {},
                     Direction direction = Direction::Forward) const override;

  Counts counts(RangeId documents) const override;

  /// Like `find`, but throws Error for a view that it may not change.
  CollectionPointer find_writable(const Namespace& name) const;
  /// Whether it has changed documents of a collection that a view reads.
  bool has_changed(const Namespace& source) const;
  /// Takes a view's entry from the store again, after its upkeep.
  void reload(const Namespace& view);
  /// Takes the whole catalog from a snapshot that is newer than it. Call it before any change.
  void adopt_catalog(const Snapshot& snapshot) { catalog_ = snapshot.catalog_; }
  /// Whether it sees every commit that an older snapshot does. Recovery from a failed write may have lost some.
  bool follows(const Snapshot& snapshot) const { return engine_ == snapshot.engine_; }

  void put(RangeId range, std::string_view key, std::string_view value);
  void erase(RangeId range, std::string_view key);
  void add_to_count(RangeId documents, std::int64_t change) { count_changes_[documents] += change; }
  /// Where to note changes to a collection for its views and columns.
  JournalRecord& journal(RangeId documents) { return journals_[documents]; }
  /// For the store's watchers, who hear of it once it is committed.
  void announce(Announcement::Kind kind, const Namespace& collection, bson::ValueView id = {});
  /// Lets this thread wait for the transaction, since another may end it.
  void release_thread() { locks_.front().release_thread(); }

  /// Undoes what `change` did if it throws. It must leave the catalog alone.
  void all_or_nothing(FunctionRef<void()> change);

  /// Adds the collection to the catalog, or replaces the one of its name. Ranges that lose their name are deleted.
  CollectionPointer define(CollectionEntry collection);
  void drop(const Namespace& name);

  /// Applies the changes so far, and goes on with the locks still held.
  void checkpoint();
  /// Whether a checkpoint has made discarding it too late for some of its changes.
  bool has_applied_changes() const { return has_applied_changes_; }
  /// Applies the changes, releases the locks and then syncs, so that writers share syncs. Call it last. Nothing that
  /// follows the sync can fail it.
  void commit();

 private:
  friend class StagedRange;

  struct Write {
    RangeId range;
    std::string_view key;
    /// Nothing for a deletion.
    std::optional<std::string_view> value;
  };

  WriteTransaction(Store& store, WriteLocks& locks, std::vector<Namespace> names, const Interrupt& interrupt);
  void set_in_catalog(const Namespace& name, const CollectionPointer& collection);
  void move_unread_to(rocksdb::WriteBatchBase& batch) const;
  rocksdb::WriteBatchWithIndex& indexed_batch() const;
  void change_catalog(const Namespace& name, CollectionPointer collection);

  Store& store_;
  bool is_upkeep_;
  Interrupt interrupt_;
  std::list<WriteLocks::Lock> locks_;
  /// If it fails, so does this transaction, whose reads may have seen writes that were then lost.
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<const Catalog> catalog_;
  CatalogChanges changes_;
  bool changed_catalog_ = false;
  bool has_applied_changes_ = false;
  std::map<RangeId, std::int64_t> count_changes_;
  std::map<RangeId, JournalRecord> journals_;
  std::vector<Announcement> announcements_;
  std::unique_ptr<rocksdb::WriteBatchWithIndex> batch_;
  /// Indexing a write costs as much as storing it, so writes wait here until a read needs them.
  mutable std::vector<Write> unread_;
  mutable Arena unread_bytes_;
  /// A pipeline's workers read at the same time.
  mutable std::mutex unread_mutex_;
};

}  // namespace docfold::storage
