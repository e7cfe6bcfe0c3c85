#include "storage/sort/sorter.h"

#include <algorithm>
#include <cassert>

#include "lib/base/parallel.h"

namespace docfold::storage {
namespace {

constexpr std::uint64_t most_to_pick = 10'000;
constexpr std::size_t fewest_runs_at_once = 8;
constexpr std::size_t most_runs_at_once = 256;
constexpr std::uint64_t smallest_partition = 256 << 10;
constexpr std::size_t partitions_per_thread = 2;

constexpr std::size_t shared_by_cursors = 128 << 20;
constexpr std::size_t least_for_cursor = 4 << 20;

std::atomic<std::size_t> memory_in_runs = 0;

class MemoryRun final : public Run {
 public:
  MemoryRun(Arena records, KeyIndex index) : records_(std::move(records)), index_(std::move(index)) {
    index_.sort();
    memory_in_runs += records_.used();
  }
  ~MemoryRun() override { memory_in_runs -= records_.used(); }

  CursorPointer open(const bson::KeyRange& range) const override {
    return make_cursor([entries = index_.within(range)](Record& record) mutable {
      if (entries.empty()) return false;
      const char* at = take_entry(entries);
      record = take_record(at);
      return true;
    });
  }

  void sample(std::vector<Sample>& samples) const override { index_.sample(records_.used(), samples); }

 private:
  Arena records_;
  KeyIndex index_;
};

/// A binary heap of cursors, whose top is the current record.
class MergeCursor final : public RecordCursor {
 public:
  explicit MergeCursor(std::vector<CursorPointer> cursors) : cursors_(std::move(cursors)) {}

  bool next() override {
    if (!std::exchange(started_, true)) {
      for (const CursorPointer& cursor : cursors_) {
        if (cursor->next()) heap_.push_back(&cursor);
      }
      std::ranges::sort(heap_, before);
    } else {
      assert(!heap_.empty() && "a cursor is not read past its end");
      if (!(*heap_.front())->next()) {
        heap_.front() = heap_.back();
        heap_.pop_back();
      }
      sift_down();
    }
    if (heap_.empty()) return false;
    record_ = (*heap_.front())->record();
    return true;
  }

 private:
  static bool before(const CursorPointer* a, const CursorPointer* b) {
    const Record& left = (*a)->record();
    const Record& right = (*b)->record();
    if (const int keys = left.key.compare(right.key); keys != 0) return keys < 0;
    return left.order != right.order ? left.order < right.order : a < b;
  }

  void sift_down() {
    for (std::size_t at = 0; 2 * at + 1 < heap_.size();) {
      std::size_t child = 2 * at + 1;
      if (child + 1 < heap_.size() && before(heap_[child + 1], heap_[child])) ++child;
      if (!before(heap_[child], heap_[at])) return;
      std::swap(heap_[at], heap_[child]);
      at = child;
    }
  }

  std::vector<CursorPointer> cursors_;
  std::vector<const CursorPointer*> heap_;
  bool started_ = false;
};

CursorPointer open_all(std::span<const RunPointer> runs, const bson::KeyRange& range) {
  std::vector<CursorPointer> cursors;
  for (const RunPointer& run : runs) cursors.push_back(run->open(range));
  return merge(std::move(cursors));
}

std::vector<std::vector<RunPointer>> finish_all(std::span<Sorter> sorters, unsigned threads) {
  std::vector<std::vector<RunPointer>> runs(sorters.size());
  run_tasks(threads, sorters.size(), [&](std::size_t task, unsigned) { runs[task] = sorters[task].finish(); });
  return runs;
}

}  // namespace

std::size_t memory_for_cursor(std::size_t wanted) {
  const std::size_t left = shared_by_cursors - std::min<std::size_t>(shared_by_cursors, memory_in_runs);
  return std::min(wanted, std::max(left, least_for_cursor));
}

Sorter::Sorter(SpillFile& spill, std::size_t memory_limit, std::optional<std::uint64_t> wanted)
    : spill_(&spill), memory_limit_(memory_limit), wanted_(wanted <= most_to_pick ? wanted.value_or(0) : 0) {}

bool Sorter::may_be_wanted(std::string_view key) {
  if (first_keys_.size() == wanted_) {
    if (key >= first_keys_.front()) return false;
    std::ranges::pop_heap(first_keys_);
    first_keys_.pop_back();
  }
  first_keys_.emplace_back(key);
  std::ranges::push_heap(first_keys_);
  return true;
}

void Sorter::add(const Record& record) {
  if (wanted_ != 0 && !may_be_wanted(record.key)) return;
  encoded_.clear();
  append_record(encoded_, record);
  index_.add(records_.copy(encoded_.view()).data());
  if (records_.used() + index_.size() * KeyIndex::bytes_per_entry >= memory_limit_) {
    runs_.push_back(spill_->write(*take_run()->open({})));
  }
}

std::vector<RunPointer> Sorter::finish() {
  if (index_.size() > 0) runs_.push_back(take_run());
  return std::exchange(runs_, {});
}

RunPointer Sorter::take_run() {
  return std::make_unique<MemoryRun>(std::exchange(records_, Arena()), std::exchange(index_, {}));
}

RunSet::RunSet(std::vector<std::vector<RunPointer>> runs, SpillFile& spill, const Resources& resources) {
  for (std::vector<RunPointer>& of_worker : runs) std::ranges::move(of_worker, std::back_inserter(runs_));
  const std::size_t at_once = std::clamp(resources.memory_limit / 2 / resources.threads / SpillFile::block_size,
                                         fewest_runs_at_once, most_runs_at_once);
  // Each worker's last run may be in memory, where it needs no block.
  while (runs_.size() > at_once + runs.size()) {
    std::vector<RunPointer> merged((runs_.size() + at_once - 1) / at_once);
    run_tasks(resources.threads, merged.size(), [&](std::size_t task, unsigned) {
      resources.interrupt.check();
      const std::span<RunPointer> rest = std::span(runs_).subspan(task * at_once);
      merged[task] = spill.write(*open_all(rest.first(std::min(at_once, rest.size())), {}));
    });
    runs_ = std::move(merged);
  }
}

RunSet::RunSet(std::span<Sorter> sorters, SpillFile& spill, const Resources& resources)
    : RunSet(finish_all(sorters, resources.threads), spill, resources) {}

std::vector<Run::Sample> RunSet::samples() const {
  std::vector<Run::Sample> samples;
  for (const RunPointer& run : runs_) run->sample(samples);
  return samples;
}

std::uint64_t RunSet::bytes() const {
  std::uint64_t total = 0;
  for (const Run::Sample& sample : samples()) total += sample.bytes;
  return total;
}

std::vector<bson::KeyRange> RunSet::partition(const Resources& resources) const {
  std::vector<bson::KeyRange> ranges(1);
  if (resources.threads == 1) return ranges;
  const std::uint64_t share = std::max(bytes() / (resources.threads * partitions_per_thread),
                                       std::min<std::uint64_t>(smallest_partition, resources.memory_limit));
  std::vector<Run::Sample> sorted = samples();
  std::ranges::sort(sorted, {}, &Run::Sample::key);
  std::uint64_t filled = 0;
  for (const Run::Sample& sample : sorted) {
    if (filled >= share && sample.key > ranges.back().begin) {
      ranges.back().end = sample.key;
      ranges.push_back({std::string(sample.key), {}});
      filled = 0;
    }
    filled += sample.bytes;
  }
  return ranges;
}

CursorPointer RunSet::open(const bson::KeyRange& range) const { return open_all(runs_, range); }

CursorPointer merge(std::vector<CursorPointer> cursors) {
  return cursors.size() == 1 ? std::move(cursors.front()) : std::make_unique<MergeCursor>(std::move(cursors));
}

}  // namespace docfold::storage
