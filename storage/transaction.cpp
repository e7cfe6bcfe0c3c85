// Writes wait in a plain list. A read first moves them into an indexed batch, which it lays over the database, so a
// transaction that only writes never pays for the index. A checkpoint adds the counts and the journals, and hands the
// store one batch. A commit then releases the locks, syncs, and tells the watchers.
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

WriteTransaction::WriteTransaction(Store& store, std::vector<Namespace> names, const Interrupt& interrupt)
    : WriteTransaction(store, store.write_locks_, std::move(names), interrupt) {}

WriteTransaction::WriteTransaction(Store& store, Upkeep /*tag*/, const Namespace& view, const Interrupt& interrupt)
    : WriteTransaction(store, store.view_locks_, {view}, interrupt) {}

WriteTransaction::WriteTransaction(Store& store, WriteLocks& locks, std::vector<Namespace> names,
                                   const Interrupt& interrupt)
    : store_(store),
      is_upkeep_(&locks == &store.view_locks_),
      interrupt_(interrupt),
      batch_(std::make_unique<rocksdb::WriteBatchWithIndex>(rocksdb::BytewiseComparator(), 0, true)) {
  locks_.emplace_back(locks, std::move(names), interrupt);
  Store::State state = store.state_for_writing();
  engine_ = std::move(state.engine);
  catalog_ = std::move(state.catalog);
}

WriteTransaction::~WriteTransaction() = default;

// The locks keep its collections still, so a transaction needs no snapshot.
bool WriteTransaction::get(RangeId range, std::string_view key, std::string& value) const {
  // Counts are written only at a checkpoint, so reading one needs no index.
  rocksdb::WriteBatchWithIndex& batch = range == layout::system_range ? *batch_ : indexed_batch();
  return rocks::found(batch.GetFromBatchAndDB(&engine_->db(), rocks::read_options(nullptr), engine_->family(range),
                                              layout::key(range, key), &value));
}

CursorPointer WriteTransaction::scan(RangeId range, const bson::KeyRange& keys, Direction direction) const {
  return rocks::scan(range, keys, direction, nullptr, [&](rocksdb::ReadOptions options) {
    options.fill_cache |= is_upkeep_;  // it looks up single blocks, and mostly the same ones
    rocksdb::Iterator* stored = engine_->db().NewIterator(options, engine_->family(range));
    return indexed_batch().GetWriteBatch()->Count() == 0 ? stored
                                                         : batch_->NewIteratorWithBase(engine_->family(range), stored);
  });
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
  if (found && found->view && !is_upkeep_) {
    fail(ErrorCode::CommandNotSupportedOnView, "{} is a view, which can only be read or dropped; write to {} instead",
         name.to_string(), found->view->source.to_string());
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
  [[maybe_unused]] const Catalog* const catalog_before = catalog_.get();
  indexed_batch().SetSavePoint();
  try {
    change();
  } catch (...) {
    rocks::check(indexed_batch().RollbackToSavePoint(), "cannot undo");
    count_changes_ = std::move(counted);
    announcements_.erase(announcements_.begin() + announced, announcements_.end());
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
  if (collection) {
    changed->insert_or_assign(name, collection);
  } else {
    changed->erase(name);
  }
  catalog_ = std::move(changed);
}

void WriteTransaction::checkpoint() {
  assert(!locks_.empty() && "it has not been committed");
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
  if (batch_->GetWriteBatch()->Count() == 0 && changes_.empty()) return;
  store_.write(*engine_, *batch_->GetWriteBatch(), changes_);
  has_applied_changes_ = true;
  batch_->Clear();
  changes_.clear();
  for (const RangeId documents : filling_journals) {
    if (const CollectionPointer written = find_by_id(documents); written && written->has_columns())
      store_.column_upkeep().request(documents, {});
  }
}

void WriteTransaction::commit() {
  checkpoint();
  locks_.clear();
  if (!store_.options_.defer_sync && !is_upkeep_) engine_->sync();
  if (changed_catalog_) store_.reclaim_space();
  store_.watchers_.notify(announcements_);
}

}  // namespace docfold::storage
