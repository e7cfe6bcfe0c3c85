#include "mr/scan/dispatch.h"

#include <mutex>

#include "lib/base/parallel.h"
#include "lib/columns/classes.h"
#include "lib/columns/rows.h"

namespace docfold::mr {
namespace {

using storage::CursorPointer;

/// A split that ends early if an earlier one fails.
class WatchedSplit final : public storage::RecordCursor {
 public:
  WatchedSplit(const Splits& splits, storage::RecordCursor& split, std::size_t number, const EarliestError& errors)
      : split_(split), number_(number), errors_(errors), poll_(splits.interrupt()) {}

  bool next() override {
    poll_.tick();
    if (errors_.precedes(number_) || !split_.next()) return false;
    record_.value = split_.record().value;
    return true;
  }

  const columns::Rows* next_rows() override { return split_.next_rows(); }

 private:
  storage::RecordCursor& split_;
  std::size_t number_;
  const EarliestError& errors_;
  InterruptPoll poll_;
};

/// What the workers of one scan share.
class Dispatcher {
 public:
  explicit Dispatcher(Splits& splits) : splits_(splits) {}

  /// One worker's part. It throws nothing: a failure is recorded under the number of its split.
  void pull_splits(unsigned worker, SplitReader read) {
    std::size_t number = 0;
    try {
      while (const CursorPointer split = errors_.any() ? nullptr : take(number))
        read(number, worker, std::make_unique<WatchedSplit>(splits_, *split, number, errors_));
    } catch (...) {
      errors_.record(number);
    }
  }

  EarliestError& errors() { return errors_; }

 private:
  /// Null when there is none left. Sets `number` even when it throws.
  CursorPointer take(std::size_t& number) {
    std::unique_lock lock(mutex_);
    number = splits_.started();
    std::optional<Splits::Claim> claim = splits_.take();
    lock.unlock();
    return claim ? splits_.open(*std::move(claim)) : nullptr;
  }

  Splits& splits_;
  std::mutex mutex_;
  EarliestError errors_;
};

}  // namespace

void dispatch(Splits& splits, SplitReader read, FunctionRef<void(unsigned)> finish) {
  Dispatcher dispatcher(splits);
  run_workers(splits.threads(), [&](unsigned worker) {
    dispatcher.pull_splits(worker, read);
    if (!dispatcher.errors().any()) finish(worker);
  });
  dispatcher.errors().rethrow();
}

void dispatch(Splits&& splits, SplitReader read) {
  dispatch(splits, read, [](unsigned /*worker*/) {});
}

void read_distinct(storage::RecordCursor& split, FunctionRef<bool(bson::View)> visit) {
  std::optional<columns::SlotClasses> classes;
  std::vector<bool> is_seen;
  std::size_t unseen = SIZE_MAX;
  for (Buffer document;;) {
    const columns::Rows* rows = split.next_rows();
    if (rows == nullptr) {
      if (!split.next() || !visit(split.document())) return;
      continue;
    }
    if (rows->opens_segment) {
      classes = columns::SlotClasses::of(*rows->selection);
      unseen = classes ? classes->limit() : SIZE_MAX;
      if (classes) is_seen.assign(unseen, false);
    }
    for (const std::uint32_t row : rows->numbers) {
      if (unseen == 0) break;
      if (classes && is_seen[classes->by_slot()[row]]) continue;
      if (classes) is_seen[classes->by_slot()[row]] = true;
      --unseen;
      if (!visit(rows->selection->document(row, document))) return;
    }
  }
}

std::shared_ptr<storage::RunSet> sort_splits(Splits& splits, storage::SpillFile& spill,
                                             const storage::Resources& resources, std::optional<std::uint64_t> wanted,
                                             FunctionRef<void(std::size_t, CursorPointer, storage::Sorter&)> add) {
  std::vector<storage::Sorter> sorters;
  while (sorters.size() < splits.threads())
    sorters.emplace_back(spill, resources.memory_limit / splits.threads(), wanted);
  const auto read = [&](std::size_t split, unsigned worker, CursorPointer documents) {
    add(split, std::move(documents), sorters[worker]);
  };
  dispatch(splits, read, [](unsigned /*worker*/) {});
  return std::make_shared<storage::RunSet>(sorters, spill, resources);
}

}  // namespace docfold::mr
