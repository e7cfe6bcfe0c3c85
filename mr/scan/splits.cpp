#include "mr/scan/splits.h"

#include <algorithm>

#include "lib/base/parallel.h"

namespace docfold::mr {
namespace {

using storage::CursorPointer;
using storage::Record;

/// Enough that no worker is left alone with much at the end.
constexpr std::uint64_t splits_per_thread = 16;
constexpr std::uint64_t smallest_split = 256;
/// Below this, size estimates are too rough to cut by, and cutting costs more than it saves.
constexpr std::uint64_t fewest_for_ranges = 10'000;
constexpr std::size_t largest_batch_bytes = 1 << 20;
constexpr std::size_t most_ranges = 16;

}  // namespace

Splits::Splits(const storage::Reader& reader, const Input& input, const storage::Resources& resources)
    : interrupt_(resources.interrupt) {
  const storage::CollectionPointer collection = reader.find(input.collection);
  if (!collection) return;
  storage::Query query = storage::without_costly_index(reader, *collection, input.query);
  query.in_id_order = true;
  const std::uint64_t stored = reader.count(*collection);
  const std::uint64_t at_most = std::min(stored, query.limit.value_or(stored));
  const std::uint64_t parts = std::clamp<std::uint64_t>(at_most / (input.always_split ? 1 : smallest_split), 1,
                                                        resources.threads * splits_per_thread);
  threads_ = static_cast<unsigned>(std::min<std::uint64_t>(resources.threads, parts));
  known_documents_ = query.filter.matches_all() && query.skip == 0 ? at_most : 0;

  const storage::Plan plan = storage::make_plan(*collection, query);
  if (plan.sorts && !query.limit && query.skip == 0 && threads_ > 1 && stored >= fewest_for_ranges) {
    sort_input(reader, {input.collection, query}, resources);
    return;
  }
  const auto* snapshot = dynamic_cast<const storage::Snapshot*>(&reader);
  const bool is_stretch = plan.index == nullptr && !plan.sorts && plan.direction == storage::Direction::Forward &&
                          !query.limit && query.skip == 0 && plan.ranges.size() <= most_ranges;
  if (snapshot == nullptr || !is_stretch || (threads_ > 1 && stored < fewest_for_ranges)) {
    batch_documents_ = std::clamp<std::uint64_t>(at_most / parts, 1, batch_documents_);
    source_ = storage::run_query(reader, collection, query, interrupt_, resources.memory_limit / 2);
    return;
  }
  std::vector<bson::KeyRange> ranges;
  for (const bson::KeyRange& range : plan.ranges) {
    std::ranges::move(
        snapshot->split(collection->id, range, threads_ == 1 ? 1 : std::min(parts, stored / batch_documents_)),
        std::back_inserter(ranges));
  }
  count_ = ranges.size();
  threads_ = static_cast<unsigned>(std::clamp<std::size_t>(count_, 1, threads_));
  open_ = [snapshot, id = collection->id, ranges = std::move(ranges)](std::size_t number) {
    return snapshot->scan(id, ranges[number]);
  };
  filter_ = query.filter;
}

Splits::Splits(std::size_t count, std::function<CursorPointer(std::size_t)> open, const storage::Resources& resources)
    : interrupt_(resources.interrupt),
      threads_(static_cast<unsigned>(std::clamp<std::size_t>(count, 1, resources.threads))),
      count_(count),
      open_(std::move(open)) {}

Splits::Splits(std::shared_ptr<const storage::RunSet> documents, const storage::Resources& resources)
    : interrupt_(resources.interrupt) {
  split_sorted(std::move(documents), resources);
}

Splits::Splits(CursorPointer documents, const storage::Resources& resources)
    : interrupt_(resources.interrupt), threads_(resources.threads), source_(std::move(documents)) {}

void Splits::split_sorted(std::shared_ptr<const storage::RunSet> documents, const storage::Resources& resources) {
  std::vector<bson::KeyRange> ranges = documents->partition(resources);
  count_ = ranges.size();
  threads_ = static_cast<unsigned>(std::min<std::size_t>(count_, resources.threads));
  open_ = [documents = std::move(documents), ranges = std::move(ranges)](std::size_t number) {
    return documents->open(ranges[number]);
  };
}

void Splits::sort_input(const storage::Reader& reader, Input input, storage::Resources resources) {
  const query::KeyPattern order = std::exchange(input.query.sort, {});
  const auto add = [&order](std::size_t split, CursorPointer documents, storage::Sorter& sorter) {
    for (Buffer key; documents->next(); key.clear()) {
      order.append_sort_key(key, documents->document());
      sorter.add({key.view(), documents->record().value, split});
    }
  };
  resources.memory_limit /= 2;
  storage::SpillFile& spill = spill_.emplace(reader.store().spill_folder());
  split_sorted(Splits(reader, input, resources).sort(spill, resources, {}, add), resources);
}

std::shared_ptr<storage::RunSet> Splits::sort(storage::SpillFile& spill, const storage::Resources& resources,
                                              std::optional<std::uint64_t> wanted,
                                              FunctionRef<void(std::size_t, CursorPointer, storage::Sorter&)> add) {
  std::vector<storage::Sorter> sorters;
  while (sorters.size() < threads_) sorters.emplace_back(spill, resources.memory_limit / threads_, wanted);
  for_each([&](std::size_t split, unsigned worker,
               CursorPointer documents) { add(split, std::move(documents), sorters[worker]); },
           [](unsigned /*worker*/) {});
  return std::make_shared<storage::RunSet>(sorters, spill, resources);
}

void Splits::for_each(FunctionRef<void(std::size_t, unsigned, CursorPointer)> read,
                      FunctionRef<void(unsigned)> finish) {
  EarliestError errors;
  run_workers(threads_, [&](unsigned worker) {
    std::size_t number = 0;
    try {
      while (CursorPointer split = errors.any() ? nullptr : take(number)) {
        read(number, worker, storage::make_cursor([&, poll = InterruptPoll(interrupt_)](Record& record) mutable {
               for (; poll.tick(), !errors.precedes(number) && split->next();) {
                 if (filter_.matches(split->document())) return record.value = split->record().value, true;
               }
               return false;
             }));
      }
    } catch (...) {
      errors.record(number);
    }
    if (!errors.any()) finish(worker);
  });
  errors.rethrow();
}

CursorPointer Splits::whole() {
  if (source_) return std::move(source_);
  return storage::make_cursor(
      [this, split = CursorPointer(), poll = InterruptPoll(interrupt_)](Record& record) mutable {
        for (;; poll.tick()) {
          while (!split || !split->next()) {
            if (started_ == count_) return false;
            split = open_(started_++);
          }
          if (filter_.matches(split->document())) return record.value = split->record().value, true;
        }
      });
}

CursorPointer Splits::take(std::size_t& number) {
  std::unique_lock lock(mutex_);
  number = started_;
  interrupt_.check();
  if (number < count_) {
    ++started_;
    lock.unlock();
    return open_(number);
  }
  Buffer batch;
  CursorPointer source = std::move(source_);  // so that nobody reads on after it fails or ends
  for (std::uint64_t taken = 0; source && taken < batch_documents_ && batch.size() < largest_batch_bytes; ++taken) {
    source->next() ? batch.append(source->record().value) : source.reset();
  }
  source_ = std::move(source);
  if (batch.empty()) return nullptr;
  ++started_;
  return read_documents(std::move(batch));
}

CursorPointer read_documents(Buffer documents) {
  return storage::make_cursor([documents = std::move(documents), at = std::size_t{0}](Record& record) mutable {
    if (at == documents.size()) return false;
    record.value = bson::View(documents.data() + at).bytes();
    at += record.value.size();
    return true;
  });
}

}  // namespace docfold::mr
