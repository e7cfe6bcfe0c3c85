#include "mr/splits.h"

#include <algorithm>

#include "lib/base/parallel.h"

namespace docfold::mr {
namespace {

/// Enough that no worker is left alone with much at the end.
constexpr std::uint64_t splits_per_thread = 16;
constexpr std::uint64_t smallest_split = 256;
/// Below this, size estimates are too rough to cut by, and cutting costs more than it saves.
constexpr std::uint64_t fewest_for_ranges = 10'000;
constexpr std::uint64_t largest_batch = 2048;
constexpr std::size_t largest_batch_bytes = 1 << 20;
constexpr std::size_t most_ranges = 16;

}  // namespace

Splits::Splits(const storage::Snapshot& snapshot, const Input& input, const storage::Resources& resources)
    : snapshot_(snapshot),
      collection_(snapshot.find(input.collection)),
      filter_(input.query.filter),
      interrupt_(resources.interrupt) {
  if (!collection_) return;
  storage::Query query = input.query;
  query.in_id_order = true;
  const std::uint64_t stored = snapshot.count(*collection_);
  const std::uint64_t at_most = std::min(stored, query.limit.value_or(stored));
  const std::uint64_t parts = std::clamp<std::uint64_t>(at_most / (input.always_split ? 1 : smallest_split), 1,
                                                        resources.threads * splits_per_thread);
  threads_ = static_cast<unsigned>(std::min<std::uint64_t>(resources.threads, parts));
  known_documents_ = filter_.matches_all() && query.skip == 0 ? at_most : 0;

  const storage::Plan plan = storage::make_plan(*collection_, query);
  const bool is_stretch = plan.index == nullptr && !plan.sorts && plan.direction == storage::Direction::Forward &&
                          !query.limit && query.skip == 0 && plan.ranges.size() <= most_ranges;
  if (is_stretch && (threads_ == 1 || stored >= fewest_for_ranges)) {
    const std::size_t each = threads_ == 1 ? 1 : std::min(parts, stored / largest_batch);
    for (const bson::KeyRange& range : plan.ranges)
      std::ranges::move(snapshot.split(collection_->id, range, each), std::back_inserter(ranges_));
  } else {
    batch_documents_ = std::clamp<std::uint64_t>(at_most / parts, 1, largest_batch);
    query_ = storage::run_query(snapshot, collection_, query, interrupt_, resources.memory_limit / 2);
  }
}

void Splits::for_each(FunctionRef<void(std::size_t, unsigned, FunctionRef<void(Visitor)>)> read_split,
                      FunctionRef<void(unsigned)> finish_worker) {
  EarliestError errors;
  run_workers(threads_, [&](unsigned worker) {
    Buffer batch;
    std::size_t number = 0;
    try {
      while (!errors.any() && take(number, batch)) {
        read_split(number, worker, [&](Visitor visit) {
          read(number, batch, [&](bson::View document) { return !errors.precedes(number) && visit(document); });
        });
      }
    } catch (...) {
      errors.record(number);
    }
    if (!errors.any()) finish_worker(worker);
  });
  errors.rethrow();
}

bool Splits::take(std::size_t& number, Buffer& batch) {
  const std::lock_guard lock(mutex_);
  number = started_;
  batch.clear();
  storage::CursorPointer query = std::move(query_);  // so that nobody reads on after it fails or ends
  for (std::uint64_t taken = 0; query && taken < batch_documents_ && batch.size() < largest_batch_bytes; ++taken) {
    query->next() ? batch.append(query->record().value) : query.reset();
  }
  query_ = std::move(query);
  if (batch.empty() && number >= ranges_.size()) return false;
  ++started_;
  return true;
}

void Splits::read(std::size_t number, const Buffer& batch, Visitor visit) const {
  interrupt_.check();
  InterruptPoll poll(interrupt_);
  for (const char* at = batch.data(); at != batch.view().end(); at = bson::View(at).bytes().end(), poll.tick()) {
    if (!visit(bson::View(at))) return;
  }
  if (!batch.empty()) return;
  for (const storage::CursorPointer cursor = snapshot_.scan(collection_->id, ranges_[number]); cursor->next();
       poll.tick()) {
    if (filter_.matches(cursor->document()) && !visit(cursor->document())) return;
  }
}

}  // namespace docfold::mr
