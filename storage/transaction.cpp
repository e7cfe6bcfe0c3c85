// Writes wait in a plain list. A read first moves them into an indexed batch, which it lays over the database, so a
// transaction that only writes never pays for the index. A checkpoint adds the counts and the journals, and hands the
// store one batch. A commit then releases the locks, syncs, and tells the watchers.
//
// An optimistic transaction reads a snapshot instead of holding locks. To commit, it takes the locks of all that it
// has looked at, and checks that every read would still give the same. It is then as if it had run at that moment.
// Each write follows a read of its key, so writes need no check of their own.
#include "storage/transaction.h"

#include <rocksdb/utilities/write_batch_with_index.h>

#include <algorithm>
#include <cassert>

#include "lib/base/fail.h"
#include "storage/columns/column_upkeep.h"
#include "storage/engine.h"
#include "storage/layout.h"
#include "storage/rocks.h"

namespace docfold::storage {
namespace {

std::unique_ptr<rocksdb::WriteBatchWithIndex> make_batch() {
  return std::make_unique<rocksdb::WriteBatchWithIndex>(rocksdb::BytewiseComparator(), 0, true);
}

[[noreturn]] void fail_conflict() {
  fail(ErrorCode::WriteConflict,
       "Write conflict: another commit has changed what this transaction read. Run the transaction again.");
}

}  // namespace

WriteTransaction::WriteTransaction(Store& store, std::vector<Namespace> names, const Interrupt& interrupt)
    : WriteTransaction(store, store.write_locks_, std::move(names), interrupt) {}

WriteTransaction::WriteTransaction(Store& store, Upkeep /*tag*/, const Namespace& view, const Interrupt& interrupt)
    : WriteTransaction(store, store.view_locks_, {view}, interrupt) {}

WriteTransaction::WriteTransaction(Store& store, WriteLocks& locks, std::vector<Namespace> names,
                                   const Interrupt& interrupt)
    : store_(store), is_upkeep_(&locks == &store.view_locks_), interrupt_(interrupt), batch_(make_batch()) {
  locks_.emplace_back(locks, std::move(names), interrupt);
  Store::State state = store.state_for_writing();
  engine_ = std::move(state.engine);
  catalog_ = std::move(state.catalog);
}

WriteTransaction::WriteTransaction(Store& store, Optimistic /*tag*/, std::vector<Namespace> held,
                                   const Interrupt& interrupt)
    : store_(store), is_upkeep_(false), reads_(std::make_unique<ReadSet>()), batch_(make_batch()) {
  if (!held.empty()) locks_.emplace_back(store.write_locks_, std::move(held), interrupt);
  store.state_for_writing();
  snapshot_ = std::make_unique<Snapshot>(store);
  engine_ = snapshot_->engine_;
  catalog_ = snapshot_->catalog_;
}

WriteTransaction::~WriteTransaction() = default;

CollectionPointer WriteTransaction::find(const Namespace& name) const {
  if (reads_) reads_->note_name(name);
  return catalog_->find(name);
}

void WriteTransaction::depend_on_counts(const CollectionEntry& collection) const {
  if (reads_) reads_->note_key(layout::system_range, layout::count_key(collection.id));
}

void WriteTransaction::advance() {
  auto now = std::make_unique<Snapshot>(store_);
  if (!follows(*now) || !reads_->is_the_same_in(*snapshot_, *now)) fail_conflict();
  snapshot_ = std::move(now);
  catalog_ = snapshot_->catalog_;
  for (auto& [name, changed] : changes_) {
    assert(changed && "an optimistic transaction drops nothing");
    if (const CollectionPointer stored = catalog_->find(name)) {
      CollectionEntry merged = *changed;
      merged.columns = stored->columns;
      changed = std::make_shared<const CollectionEntry>(std::move(merged));
    }
    set_in_catalog(name, changed);
  }
}

void WriteTransaction::validate(const Interrupt& interrupt) {
  if (journals_.empty() && changes_.empty()) return;  // it only read, and so took place at its snapshot
  const std::vector<Namespace> names = reads_->names();
  if (locks_.empty()) locks_.emplace_back(store_.write_locks_, names, interrupt);
  if (!std::ranges::includes(locks_.front().names(), names)) fail_conflict();
  store_.state_for_writing();
  advance();
  snapshot_.reset();
  reads_.reset();
  for (const Namespace& name : names) {
    if (const CollectionPointer collection = find(name); collection && !keeps_journal(*collection))
      journals_.erase(collection->id);
  }
}

// Whether an optimistic transaction needs one is known only once it has the locks.
bool WriteTransaction::keeps_journal(const CollectionEntry& collection) const {
  return is_optimistic() || collection.has_columns() || catalog_->has_view_on(collection.name);
}

void WriteTransaction::describe(FunctionRef<bson::OwnedDocument()> make_event) {
  if (describes_changes()) events_.push_back(make_event());
}

bool WriteTransaction::get(RangeId range, std::string_view key, std::string& value) const {
  if (reads_ && range != layout::system_range) reads_->note_key(range, key);
  // Counts are written only at a checkpoint, so reading one needs no index.
  rocksdb::WriteBatchWithIndex& batch = range == layout::system_range ? *batch_ : indexed_batch();
  return rocks::found(batch.GetFromBatchAndDB(&engine_->db(), rocks::read_options(read_point()), engine_->family(range),
                                              layout::key(range, key), &value));
}

CursorPointer WriteTransaction::scan(RangeId range, const bson::KeyRange& keys, Direction direction) const {
  const auto open = [&](rocksdb::ReadOptions options) {
    options.fill_cache |= is_upkeep_;  // it looks up single blocks, and mostly the same ones
    rocksdb::Iterator* stored = engine_->db().NewIterator(options, engine_->family(range));
    return indexed_batch().GetWriteBatch()->Count() == 0 ? stored
                                                         : batch_->NewIteratorWithBase(engine_->family(range), stored);
  };
  CursorPointer records = rocks::scan(range, keys, direction, read_point(), engine_->sweeper(), open);
  return reads_ ? reads_->watch(range, keys, direction, std::move(records)) : std::move(records);
}

void WriteTransaction::put(RangeId range, std::string_view key, std::string_view value) {
  unread_.push_back({range, unread_bytes_.copy(key), unread_bytes_.copy(value)});
}

void WriteTransaction::erase(RangeId range, std::string_view key) {
  unread_.push_back({range, unread_bytes_.copy(key), {}});
}

void WriteTransaction::move_unread_to(rocksdb::WriteBatchBase& batch) const {
  Buffer key;
  for (const auto& [range, within, value] : unread_) {
    key.clear();
    key.append(layout::key(range));
    key.append(within);
    rocks::check(value ? batch.Put(engine_->family(range), key.view(), *value)
                       : batch.Delete(engine_->family(range), key.view()),
                 "cannot write");
  }
  unread_.clear();
  unread_bytes_.reset();
}

rocksdb::WriteBatchWithIndex& WriteTransaction::indexed_batch() const {
  const std::lock_guard lock(unread_mutex_);
  if (!unread_.empty()) move_unread_to(*batch_);
  return *batch_;
}

Counts WriteTransaction::counts(RangeId documents) const {
  Counts now = Reader::counts(documents);
  if (const auto change = count_changes_.find(documents); change != count_changes_.end())
    now.documents += static_cast<std::uint64_t>(change->second);
  return now;
}

CollectionPointer WriteTransaction::find_writable(const Namespace& name) const {
  CollectionPointer found = find(name);
  if (found && found->is_view() && !is_upkeep_) {
    fail(ErrorCode::CommandNotSupportedOnView,
         "{} is a view, which can only be read or dropped; write to {}.{} instead", name.to_string(), name.database,
         found->view ? found->view->source.collection : found->options.pipeline_view->source);
  }
  return found;
}

bool WriteTransaction::has_changed(const Namespace& source) const {
  const CollectionPointer found = find(source);
  return found && journals_.contains(found->id);
}

void WriteTransaction::reload(const Namespace& view) { set_in_catalog(view, store_.find(view)); }

void WriteTransaction::announce(Announcement::Kind kind, const Namespace& collection, bson::ValueView id) {
  if (!is_upkeep_ && store_.watchers_.any()) announcements_.push_back({kind, collection, bson::OwnedValue(id)});
}

void WriteTransaction::all_or_nothing(FunctionRef<void()> change) {
  std::map<RangeId, std::int64_t> counted = count_changes_;
  const std::ptrdiff_t announced = std::ssize(announcements_);
  const std::size_t described = events_.size();
  [[maybe_unused]] const Catalog* const catalog_before = catalog_.get();
  indexed_batch().SetSavePoint();
  try {
    change();
  } catch (...) {
    rocks::check(indexed_batch().RollbackToSavePoint(), "cannot undo");
    count_changes_ = std::move(counted);
    announcements_.erase(announcements_.begin() + announced, announcements_.end());
    events_.resize(described);
    throw;
  }
  assert(catalog_.get() == catalog_before);
  rocks::check(batch_->PopSavePoint(), "cannot write");
}

CollectionPointer WriteTransaction::define(CollectionEntry collection) {
  find_writable(collection.name);
  auto defined = std::make_shared<const CollectionEntry>(std::move(collection));
  change_catalog(defined->name, defined);
  return defined;
}

void WriteTransaction::drop(const Namespace& name) {
  if (const CollectionPointer found = find(name); found && found->view)
    locks_.emplace_back(store_.view_locks_, std::vector{name}, interrupt_);
  change_catalog(name, nullptr);
  announce(Announcement::Kind::Reset, name);
}

void WriteTransaction::change_catalog(const Namespace& name, CollectionPointer collection) {
  set_in_catalog(name, collection);
  changes_.insert_or_assign(name, std::move(collection));
  changed_catalog_ = true;
}

void WriteTransaction::set_in_catalog(const Namespace& name, const CollectionPointer& collection) {
  auto changed = std::make_shared<Catalog>(*catalog_);
  changed->set(name, collection);
  catalog_ = std::move(changed);
}

void WriteTransaction::checkpoint() {
  assert(!locks_.empty() && !is_optimistic() && "it holds its locks");
  for (const auto& [documents, record] : journals_) count_changes_.try_emplace(documents);
  std::vector<RangeId> filling_journals;
  for (const auto& [documents, change] : count_changes_) {
    Counts now = counts(documents);
    if (const auto record = journals_.find(documents); record != journals_.end()) {
      const std::uint64_t start = now.journal_end;
      now.journal_end = record->second.write(*this, documents, now);
      if (passes_milestone(start, now)) filling_journals.push_back(documents);
    }
    put(layout::system_range, layout::count_key(documents), {reinterpret_cast<const char*>(&now), sizeof now});
  }
  count_changes_.clear();
  journals_.clear();
  // In key order, each insertion into the memtable starts from where the last one ended.
  std::ranges::stable_sort(unread_, {}, [](const Write& write) { return std::pair(write.range, write.key); });
  move_unread_to(*batch_->GetWriteBatch());
  if (batch_->GetWriteBatch()->Count() == 0 && changes_.empty() && events_.empty()) return;
  rocksdb::WriteBatch& batch = *batch_->GetWriteBatch();
  store_.feed().append(*engine_, batch, events_, [&] { store_.write(*engine_, batch, changes_); });
  events_.clear();
  has_applied_changes_ = true;
  batch_->Clear();
  changes_.clear();
  for (const RangeId documents : filling_journals) {
    if (const CollectionPointer written = find_by_id(documents); written && written->has_columns())
      store_.column_upkeep().request(documents, {});
  }
}

void WriteTransaction::commit() {
  assert((!is_optimistic() || (journals_.empty() && changes_.empty())) && "what it has written has been validated");
  if (!is_optimistic()) checkpoint();
  locks_.clear();
  if (!store_.options_.defer_sync && !is_upkeep_) engine_->sync();
  if (changed_catalog_) store_.reclaim_space();
  store_.watchers_.notify(announcements_);
}

}  // namespace docfold::storage
