// Work too large for a batch is done beside the collection, and then swapped in.
//
// 1. The documents go to a staged range. A merge walks the stored and the incoming ones together, a partition a thread.
// 2. For each index, workers scan that range and sort its entries, which go to a staged range of their own. Equal keys
//    are then neighbours, which is how a unique index finds a duplicate.
// 3. For an import, workers scan it once more and split it into columns, in one more staged range.
// 4. One small batch names all of the ranges in the catalog. Until then no reader can see any of them.
#include "storage/bulk.h"

#include <cassert>
#include <list>

#include "lib/base/parallel.h"
#include "storage/change_events.h"
#include "storage/columns/column_builder.h"
#include "storage/document_writer.h"

namespace docfold::storage {
namespace {

/// Changing a document in a batch costs about as much as copying this many.
constexpr std::uint64_t batch_cost = 8;
constexpr std::uint64_t largest_batch = 32 << 20;
constexpr std::uint64_t smallest_parallel_scan = 1 << 20;
constexpr unsigned splits_per_thread = 4;
/// What a copy costs beyond its documents, in new files and their syncs, as so many bytes.
constexpr std::uint64_t fixed_copy_cost = 256 << 10;

bool exists(const CollectionEntry& collection) { return collection.id != RangeId{}; }

/// The sorted entries of an index on a collection whose documents are in the store.
RunSet sort_entries(const Snapshot& snapshot, RangeId documents, Index& index, SpillFile& spill,
                    const Resources& resources) {
  const unsigned threads = snapshot.estimate_size(documents) < smallest_parallel_scan ? 1 : resources.threads;
  const std::vector<bson::KeyRange> splits =
      snapshot.split(documents, {}, threads == 1 ? 1 : threads * splits_per_thread);
  std::vector<Sorter> sorters;
  while (sorters.size() < threads) sorters.emplace_back(spill, resources.memory_limit / threads);
  std::atomic<bool> multikey = false;
  run_tasks(threads, splits.size(), [&](std::size_t split, unsigned worker) {
    InterruptPoll poll(resources.interrupt);
    for (const CursorPointer cursor = snapshot.scan(documents, splits[split]); cursor->next(); poll.tick()) {
      const auto add = [&](const Record& entry) { sorters[worker].add(entry); };
      if (index_entries(index, cursor->document(), cursor->record().key, add))
        multikey.store(true, std::memory_order_relaxed);
    }
  });
  index.multikey = multikey;
  return {sorters, spill, resources};
}

/// Gives the index a new range, which joins `staged`.
void build_index(const WriteTransaction& transaction, const CollectionEntry& collection, Index& index,
                 const Resources& resources, std::list<StagedRange>& staged) {
  Store& store = transaction.store();
  const Snapshot snapshot(store);
  index.collation_version = index.pattern.collation().version();
  SpillFile spill(store.spill_folder());
  const RunSet entries = sort_entries(snapshot, collection.id, index, spill, resources);
  const std::vector<bson::KeyRange> partitions = entries.partition(resources);
  StagedRange& range = staged.emplace_back(store, partitions.size());
  run_tasks(resources.threads, partitions.size(), [&](std::size_t number, unsigned) {
    InterruptPoll poll(resources.interrupt);
    Buffer previous;
    for (const CursorPointer cursor = entries.open(partitions[number]); cursor->next(); poll.tick()) {
      const Record& entry = cursor->record();
      if (entry.key == previous.view()) {
        std::string document;
        snapshot.get(collection.id, IndexValue(index, entry.value, 0).id_key, document);
        fail_duplicate(collection.name, &index, bson::View(document.data()), entry.key);
      }
      previous.assign(entry.key);
      range.part(number).add(entry.key, entry.value);
    }
    range.part(number).finish();
  });
  range.install(transaction);
  index.id = range.id();
}

/// The one batch that makes everything staged visible.
void publish(WriteTransaction& transaction, CollectionEntry collection, std::list<StagedRange>& derived,
             StagedRange* documents, const Interrupt& interrupt) {
  interrupt.check();
  if (documents != nullptr) {
    transaction.add_to_count(collection.id, static_cast<std::int64_t>(documents->count()));
    transaction.announce(Announcement::Kind::Reset, collection.name);
    transaction.describe([&] { return rewrite_event(collection.name); });
  }
  transaction.define(std::move(collection));
  transaction.checkpoint();
  for (StagedRange& range : derived) range.keep();
  if (documents != nullptr) documents->keep();
}

/// The documents have been installed. With a census of them, it builds their columns too.
void publish_copy(WriteTransaction& transaction, CollectionEntry target, StagedRange& documents, const Census* census,
                  const Resources& resources) {
  target.id = documents.id();
  target.columns = {};
  std::list<StagedRange> derived;
  for (Index& index : target.indexes) build_index(transaction, target, index, resources, derived);
  if (census != nullptr) {
    const Snapshot snapshot(transaction.store());
    const ColumnBuilder builder(snapshot, target.id, {}, *census, resources);
    StagedRange& columns = derived.emplace_back(transaction.store(), builder.parts());
    builder.fill(columns);
    columns.install(transaction);
    target.columns = columns.id();
  }
  publish(transaction, std::move(target), derived, &documents, resources.interrupt);
}

/// Steps through incoming documents, one `_id` at a time.
class IncomingDocuments {
 public:
  IncomingDocuments(CursorPointer cursor, Resolver resolve, unsigned worker)
      : cursor_(std::move(cursor)), resolve_(resolve), worker_(worker), more_(cursor_->next()) {}

  bool more() const { return more_; }
  std::string_view next_key() const { return cursor_->record().key; }

  /// Applies every document that has the next key, which `key` then gives.
  std::optional<bson::View> apply(std::optional<bson::View> current) {
    assert(more_);
    key_.assign(next_key());
    for (; more_ && next_key() == key_.view(); more_ = cursor_->next()) {
      current = resolve_(current, cursor_->record(), scratch_, worker_);
      if (!current || current->bytes().data() == result_.data()) continue;
      result_.assign(current->bytes());
      current = bson::View(result_.data());
    }
    return current;
  }

  std::string_view key() const { return key_.view(); }

 private:
  CursorPointer cursor_;
  Resolver resolve_;
  unsigned worker_;
  bool more_;
  Buffer key_;
  Buffer scratch_;
  Buffer result_;
};

void merge_into_part(CursorPointer stored, IncomingDocuments incoming, StagedRange::Part& part, Census& census,
                     const Interrupt& interrupt) {
  const auto add = [&](std::string_view key, std::string_view document) {
    part.add(key, document);
    census.add({key, document});
  };
  bool more_stored = stored && stored->next();
  for (InterruptPoll poll(interrupt); more_stored || incoming.more(); poll.tick()) {
    const int order = !more_stored ? 1 : !incoming.more() ? -1 : stored->record().key.compare(incoming.next_key());
    if (order < 0) {
      add(stored->record().key, stored->record().value);
    } else if (const auto result = incoming.apply(order == 0 ? std::optional(stored->document()) : std::nullopt)) {
      add(incoming.key(), result->bytes());
    }
    if (order <= 0) more_stored = stored->next();
  }
  part.finish();
}

}  // namespace

void replace_documents(WriteTransaction& transaction, CollectionEntry target, StagedRange& documents,
                       const Resources& resources) {
  documents.install(transaction);
  if (transaction.validates(target)) {
    const Snapshot snapshot(transaction.store());
    for (const CursorPointer cursor = snapshot.scan(documents.id()); cursor->next();)
      transaction.check_document(target, {}, cursor->document());
  }
  publish_copy(transaction, std::move(target), documents, nullptr, resources);
}

void merge_in_batch(WriteTransaction& transaction, const CollectionEntry& target, const RunSet& incoming,
                    Resolver resolve, const Interrupt& interrupt) {
  assert(exists(target));
  Arena kept;
  const auto keep = [&](std::optional<bson::View> document) {
    return document ? std::optional(bson::View(kept.copy(document->bytes()).data())) : document;
  };
  std::vector<DocumentWriter::Edit> edits;
  std::string stored;
  InterruptPoll poll(interrupt);
  for (IncomingDocuments documents(incoming.open(), resolve, 0); documents.more(); poll.tick()) {
    const std::optional<bson::View> before =
        transaction.get(target.id, documents.next_key(), stored) ? keep(bson::View(stored.data())) : std::nullopt;
    const std::optional<bson::View> after = documents.apply(before);
    if ((before ? before->bytes() : "") != (after ? after->bytes() : "")) edits.push_back({before, keep(after)});
  }
  interrupt.check();
  DocumentWriter(transaction, target.name).apply_all(edits);
}

std::uint64_t merge_documents(WriteTransaction& transaction, CollectionEntry target, const RunSet& incoming,
                              Resolver resolve, const Resources& resources, ColumnTiming columns) {
  const std::uint64_t size = incoming.bytes();
  // Only a batch tells the change feed about each document.
  const auto prefers_batch = [&] {
    return transaction.describes_changes() ||
           size * batch_cost <= Snapshot(transaction.store()).estimate_size(target.id) + fixed_copy_cost;
  };
  if (exists(target) && size <= std::min<std::uint64_t>(largest_batch, resources.memory_limit / 4) && prefers_batch()) {
    merge_in_batch(transaction, target, incoming, resolve, resources.interrupt);
    return transaction.count(target);
  }
  return merge_by_copying(transaction, std::move(target), incoming, resolve, resources, columns);
}

std::uint64_t merge_by_copying(WriteTransaction& transaction, CollectionEntry target, const RunSet& incoming,
                               Resolver resolve, const Resources& resources, ColumnTiming columns) {
  transaction.checkpoint();
  const std::vector<bson::KeyRange> partitions = incoming.partition(resources);
  StagedRange merged(transaction.store(), partitions.size());
  std::vector<Census> censuses(partitions.size());
  const auto resolve_and_check = [&](std::optional<bson::View> current, const Record& record, Buffer& scratch,
                                     unsigned worker) {
    const std::optional<bson::View> result = resolve(current, record, scratch, worker);
    if (result && (!current || current->bytes() != result->bytes()))
      transaction.check_document(target, current, *result);
    return result;
  };
  run_tasks(resources.threads, partitions.size(), [&](std::size_t number, unsigned worker) {
    merge_into_part(exists(target) ? transaction.scan(target.id, partitions[number]) : nullptr,
                    {incoming.open(partitions[number]), resolve_and_check, worker}, merged.part(number),
                    censuses[number], resources.interrupt);
  });
  merged.install(transaction);
  const Census census(censuses);
  const bool builds_columns = columns == ColumnTiming::AtOnce && deserves_columns(transaction.store(), merged.count());
  publish_copy(transaction, std::move(target), merged, builds_columns ? &census : nullptr, resources);
  return merged.count();
}

void add_indexes(WriteTransaction& transaction, CollectionEntry collection, std::vector<Index> indexes,
                 const Resources& resources) {
  if (!exists(collection)) collection.id = transaction.store().new_range();
  std::list<StagedRange> staged;
  for (Index& index : indexes) {
    build_index(transaction, collection, index, resources, staged);
    collection.indexes.push_back(std::move(index));
  }
  publish(transaction, std::move(collection), staged, nullptr, resources.interrupt);
}

void copy_view(const CollectionEntry& view, Store& target) {
  WriteTransaction transaction(target, {view.name});
  CollectionEntry copy{.name = view.name, .id = target.new_range(), .indexes = view.indexes, .options = view.options};
  for (Index& index : copy.indexes) index.id = target.new_range();
  if (view.view) copy.view = {view.view->source, view.view->definition};
  transaction.define(std::move(copy));
  transaction.commit();
}

CollectionEntry existing_or_new(const WriteTransaction& transaction, const Namespace& name) {
  const CollectionPointer existing = transaction.find_writable(name);
  return existing ? *existing : CollectionEntry{name};
}

}  // namespace docfold::storage
