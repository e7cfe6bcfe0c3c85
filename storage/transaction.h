#pragma once

#include "lib/base/arena.h"

#include "storage/journal.h"
#include "storage/read_set.h"
#include "storage/store.h"

namespace rocksdb {
class WriteBatchBase;
class WriteBatchWithIndex;
}  // namespace rocksdb

namespace docfold::storage {

struct Upkeep {};
struct Optimistic {};

/// Changes that happen together or not at all. It reads its own writes, and whatever is not committed is discarded.
/// Transactions are serializable, since each holds its collections' write locks from start to end, or else is
/// optimistic. Not thread-safe, except that many threads may read it while none writes.
class WriteTransaction final : public Reader {
 public:
  /// It may change only the named collections; with no names, any. Waits for other writers of them.
  WriteTransaction(Store& store, std::vector<Namespace> names, const Interrupt& interrupt = {});
  /// For a view, which no other kind may change, or for a collection's columns. It waits only for others like it, so
  /// reading a view never waits for a writer. All that it writes can be made again, so it does not sync.
  WriteTransaction(Store& store, Upkeep /*tag*/, const Namespace& view, const Interrupt& interrupt);
  /// Reads a snapshot, and notes what it reads. It takes no lock until `validate`, unless `held` names some: those it
  /// waits for now, and it then meets no conflict in them.
  WriteTransaction(Store& store, Optimistic /*tag*/, std::vector<Namespace> held = {}, const Interrupt& interrupt = {});
  ~WriteTransaction() override;

  Store& store() const override { return store_; }
  const Catalog& catalog() const override { return *catalog_; }
  bool get(RangeId range, std::string_view key, std::string& value) const override;
  /// Do not write while the cursor is in use.
  CursorPointer scan(RangeId range, const bson::KeyRange& keys = {},
                     Direction direction = Direction::Forward) const override;

  CollectionPointer find(const Namespace& name) const override;
  /// This is not noted as a read, since plans use it. An answer that depends on it needs `depend_on_counts`.
  Counts counts(RangeId documents) const override;

  bool is_optimistic() const { return reads_ != nullptr; }
  /// What an optimistic transaction reads, without its own writes. Reads of this are not noted.
  const Snapshot& snapshot() const { return *snapshot_; }
  /// Has it conflict with a change to the number of documents, and with any change that goes into their journal.
  void depend_on_counts(const CollectionEntry& collection) const;
  /// The collections that an optimistic transaction has looked for.
  std::vector<Namespace> names_read() const { return reads_->names(); }
  /// Lets an optimistic transaction see the commits since it began. Throws Error (WriteConflict) if they have changed
  /// what it has read.
  void advance();
  /// Call it before an optimistic transaction commits. If that has written, it takes the locks and advances, and is
  /// from then on like any other.
  void validate(const Interrupt& interrupt);

  /// Like `find`, but throws Error for a view that it may not change.
  CollectionPointer find_writable(const Namespace& name) const;
  /// Whether it has changed documents of a collection that a view reads.
  bool has_changed(const Namespace& source) const;
  /// Takes a view's entry from the store again, after its upkeep. An optimistic transaction has to `advance` instead.
  void reload(const Namespace& view);
  /// Takes the whole catalog from a snapshot that is newer than it. Call it before any change.
  void adopt_catalog(const Snapshot& snapshot) { catalog_ = snapshot.catalog_; }
  /// Whether it sees every commit that an older snapshot does. Recovery from a failed write may have lost some.
  bool follows(const Snapshot& snapshot) const { return engine_ == snapshot.engine_; }

  /// Lets documents in that a collection's validator would refuse.
  void bypass_validation(bool bypasses = true) { bypasses_validation_ = bypasses; }
  /// Throws Error if the collection's validator refuses the document.
  void check_document(const CollectionEntry& collection, std::optional<bson::View> before, bson::View after) const {
    if (validates(collection)) collection.options.validator.check(before, after);
  }
  bool validates(const CollectionEntry& collection) const {
    return !bypasses_validation_ && collection.options.validator.refuses_any();
  }

  void put(RangeId range, std::string_view key, std::string_view value);
  void erase(RangeId range, std::string_view key);
  void add_to_count(RangeId documents, std::int64_t change) { count_changes_[documents] += change; }
  /// Where to note changes to a collection for its views and columns.
  JournalRecord& journal(RangeId documents) { return journals_[documents]; }
  /// For the store's watchers, who hear of it once it is committed.
  void announce(Announcement::Kind kind, const Namespace& collection, bson::ValueView id = {});
  /// Whether the change feed may want events from it.
  bool describes_changes() const { return !is_upkeep_ && (is_optimistic() || store_.feed().is_kept()); }
  /// For the change feed. It calls `make_event` only if need be.
  void describe(FunctionRef<bson::OwnedDocument()> make_event);
  /// Whether changes to the collection have to go into its journal.
  bool keeps_journal(const CollectionEntry& collection) const;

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
  const rocksdb::Snapshot* read_point() const { return snapshot_ ? snapshot_->snapshot_ : nullptr; }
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
  /// These two are set while it is optimistic.
  std::unique_ptr<Snapshot> snapshot_;
  std::unique_ptr<ReadSet> reads_;
  CatalogChanges changes_;
  bool bypasses_validation_ = false;
  bool changed_catalog_ = false;
  bool has_applied_changes_ = false;
  std::map<RangeId, std::int64_t> count_changes_;
  std::map<RangeId, JournalRecord> journals_;
  std::vector<Announcement> announcements_;
  std::vector<bson::OwnedDocument> events_;
  std::unique_ptr<rocksdb::WriteBatchWithIndex> batch_;
  /// Indexing a write costs as much as storing it, so writes wait here until a read needs them.
  mutable std::vector<Write> unread_;
  mutable Arena unread_bytes_;
  /// A pipeline's workers read at the same time.
  mutable std::mutex unread_mutex_;
};

}  // namespace docfold::storage
