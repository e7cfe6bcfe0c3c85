#include "storage/columns/column_upkeep.h"

namespace docfold::storage {
namespace {

/// Without it, every scan would fill a nearly full disk again.
constexpr std::chrono::minutes rest_after_failure(1);
constexpr std::chrono::milliseconds interrupt_check_period(20);

}  // namespace

void ColumnUpkeep::request(RangeId documents, ColumnWork work) noexcept {
  if (store_.is_read_only()) return;
  try {
    const std::lock_guard lock(mutex_);
    std::erase_if(resting_, [now = Clock::now()](const auto& rest) { return rest.second <= now; });
    if (resting_.contains(documents)) return;
    ColumnWork& all = requests_[documents];
    all.builds |= work.builds;
    all.damaged_segments.merge(work.damaged_segments);
    all.damaged_ranges.merge(work.damaged_ranges);
    if (store_.column_options().background_upkeep && !is_finishing_ && !thread_.joinable())
      thread_ = std::thread([this] { serve(); });
    changed_.notify_all();
  } catch (const std::exception&) {
    // There is no memory or no thread to be had. The caller loses nothing but speed.
  }
}

void ColumnUpkeep::serve() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return !requests_.empty() || is_finishing_; });
    if (requests_.empty()) return;
    const auto next = requests_.upper_bound(last_served_);
    const auto taken = requests_.extract(next != requests_.end() ? next : requests_.begin());
    last_served_ = taken.key();
    is_busy_ = true;
    lock.unlock();
    const bool succeeded = try_round(taken.key(), taken.mapped());
    lock.lock();
    if (!succeeded) {
      requests_.erase(taken.key());
      resting_[taken.key()] = Clock::now() + rest_after_failure;
    }
    is_busy_ = false;
    changed_.notify_all();
  }
}

bool ColumnUpkeep::try_round(RangeId documents, const ColumnWork& work) {
  try {
    const std::lock_guard round(round_mutex_);
    const Interrupt interrupt(cancel_.get_token());
    interrupt.check();
    refresh_columns(store_, documents, work, interrupt);
    return true;
  } catch (const std::exception&) {
    // Nobody waits for the result. Whatever the cause, readers and writers hear of it if it touches them.
    return false;
  }
}

void ColumnUpkeep::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return is_idle(); });
}

void ColumnUpkeep::run_now() {
  if (store_.is_read_only()) return;
  const std::lock_guard round(round_mutex_);
  std::unique_lock lock(mutex_);
  std::map<RangeId, ColumnWork> requests = std::exchange(requests_, {});
  resting_.clear();
  changed_.notify_all();
  lock.unlock();
  const std::vector<CollectionPointer> collections = Snapshot(store_).catalog().list();
  for (const CollectionPointer& collection : collections) {
    ColumnWork& work = requests[collection->id];
    work.builds = true;
    refresh_columns(store_, collection->id, work, {});
  }
}

void ColumnUpkeep::let_interrupt_finish(Interrupt interrupt) {
  const std::lock_guard lock(mutex_);
  interrupts_finish_ = std::move(interrupt);
}

void ColumnUpkeep::finish() {
  std::unique_lock lock(mutex_);
  is_finishing_ = true;
  changed_.notify_all();
  while (!changed_.wait_for(lock, interrupt_check_period, [this] { return is_idle(); })) {
    if (interrupts_finish_.fired()) cancel();
  }
  std::thread serving = std::move(thread_);
  lock.unlock();
  if (serving.joinable()) serving.join();
}

}  // namespace docfold::storage
