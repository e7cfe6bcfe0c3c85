#include "mr/scan/splits.h"

#include <algorithm>
#include <cassert>

#include "mr/scan/dispatch.h"
#include "storage/columns/column_scan.h"
#include "storage/cursors.h"

namespace docfold::mr {
namespace {

using storage::CursorPointer;
using storage::Record;

constexpr std::size_t largest_batch_bytes = 1 << 20;

}  // namespace

Splits::Splits(std::size_t count, Opener open, const storage::Resources& resources)
    : interrupt_(resources.interrupt),
      threads_(static_cast<unsigned>(std::clamp<std::size_t>(count, 1, resources.threads))),
      count_(count),
      open_(std::move(open)) {}

Splits::Splits(CursorPointer documents, const storage::Resources& resources)
    : interrupt_(resources.interrupt), threads_(resources.threads), source_(std::move(documents)) {}

Splits Splits::of_input(const storage::Reader& reader, const Input& input, const storage::Resources& resources) {
  using Route = ScanPlan::Route;
  const storage::CollectionPointer collection = reader.find(input.collection);
  if (!collection) return {0, nullptr, resources};
  const ScanPlan plan = plan_scan(reader, *collection, input, resources);
  const auto cut = [&] {
    if (plan.route == Route::Columns) return of_columns(plan, resources);
    if (plan.route == Route::OneCursor) return of_cursor(reader, collection, plan, resources);
    if (plan.route == Route::ParallelSort)
      return of_parallel_sort(reader, {.collection = input.collection, .query = plan.query, .paths = input.paths},
                              resources);
    return of_ranges(dynamic_cast<const storage::Snapshot&>(reader), collection->id, plan, resources);
  };
  Splits splits = cut();
  splits.known_documents_ = plan.known_documents;
  if (plan.route != Route::ParallelSort) splits.no_columns_because_ = plan.no_columns_because;
  return splits;
}

Splits Splits::of_sorted(std::shared_ptr<const storage::RunSet> documents, const storage::Resources& resources) {
  std::vector<bson::KeyRange> ranges = documents->partition(resources);
  const std::size_t count = ranges.size();
  const auto open = [documents = std::move(documents), ranges = std::move(ranges)](std::size_t number) {
    return documents->open(ranges[number]);
  };
  return {count, open, resources};
}

Splits Splits::of_ranges(const storage::Snapshot& snapshot, storage::RangeId documents, const ScanPlan& plan,
                         const storage::Resources& resources) {
  const std::uint64_t pieces = plan.threads == 1 ? 1 : std::min(plan.splits, plan.most_documents / documents_per_batch);
  std::vector<bson::KeyRange> ranges;
  for (const bson::KeyRange& range : plan.ranges)
    std::ranges::move(snapshot.split(documents, range, pieces), std::back_inserter(ranges));
  const auto open = [&snapshot, documents, ranges, filter = plan.query.filter,
                     interrupt = resources.interrupt](std::size_t number) {
    return storage::matching(snapshot.scan(documents, ranges[number]), filter, interrupt);
  };
  Splits splits(ranges.size(), open, resources);
  splits.threads_ = std::min(splits.threads_, plan.threads);
  return splits;
}

Splits Splits::of_columns(const ScanPlan& plan, const storage::Resources& resources) {
  const auto open = [columns = plan.columns, interrupt = resources.interrupt](std::size_t part) {
    return columns->open(part, interrupt);
  };
  Splits splits(plan.columns->parts(), open, resources);
  splits.columns_ = plan.columns;
  return splits;
}

Splits Splits::of_cursor(const storage::Reader& reader, const storage::CollectionPointer& collection,
                         const ScanPlan& plan, const storage::Resources& resources) {
  Splits splits(storage::run_query(reader, collection, plan.query, resources.interrupt, resources.memory_limit / 2),
                resources);
  splits.threads_ = plan.threads;
  splits.batch_documents_ = std::clamp<std::uint64_t>(plan.most_documents / plan.splits, 1, documents_per_batch);
  return splits;
}

Splits Splits::of_parallel_sort(const storage::Reader& reader, Input input, storage::Resources resources) {
  const query::KeyPattern order = std::exchange(input.query.sort, {});
  input.paths.add(order.paths());
  input.paths.add("_id");  // by which an error names the document
  const auto add = [&order](std::size_t split, CursorPointer documents, storage::Sorter& sorter) {
    for (Buffer key; documents->next(); key.clear()) {
      order.append_sort_key(key, documents->document());
      sorter.add({key.view(), documents->record().value, split});
    }
  };
  resources.memory_limit /= 2;  // the sorted runs stay while their reader fills its own memory
  auto spill = std::make_unique<storage::SpillFile>(reader.store().spill_folder());
  Splits unsorted = of_input(reader, input, resources);
  Splits sorted = of_sorted(sort_splits(unsorted, *spill, resources, std::nullopt, add), resources);
  sorted.spill_ = std::move(spill);
  sorted.columns_ = unsorted.columns_;
  sorted.no_columns_because_ = unsorted.no_columns_because_;
  return sorted;
}

std::optional<Splits::Claim> Splits::take() {
  interrupt_.check();
  if (started_ < count_) return Claim{started_++};
  Buffer batch = next_batch();
  if (batch.empty()) return std::nullopt;
  return Claim{started_++, std::move(batch)};
}

Buffer Splits::next_batch() {
  Buffer batch;
  CursorPointer source = std::move(source_);  // so that nobody reads on after it fails or ends
  if (!source) return batch;
  for (std::uint64_t taken = 0; taken < batch_documents_ && batch.size() < largest_batch_bytes; ++taken) {
    if (!source->next()) return batch;
    batch.append(source->record().value);
  }
  source_ = std::move(source);
  return batch;
}

CursorPointer Splits::open(Claim claim) const {
  assert((claim.number < count_) == claim.batch.empty());
  return claim.batch.empty() ? open_(claim.number) : read_documents(std::move(claim.batch));
}

CursorPointer Splits::whole() {
  assert(started_ == 0);
  if (source_) return std::move(source_);
  return storage::make_cursor(
      [this, split = CursorPointer(), poll = InterruptPoll(interrupt_)](Record& record) mutable {
        poll.tick();
        while (!split || !split->next()) {
          if (started_ == count_) return false;
          split = open_(started_++);
        }
        record.value = split->record().value;
        return true;
      });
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
