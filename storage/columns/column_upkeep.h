#pragma once

#include <condition_variable>
#include <thread>

#include "storage/columns/column_refresh.h"

namespace docfold::storage {

/// Runs a store's rounds of upkeep on columns, one at a time, on a thread that starts at the first request. In a
/// read-only store it does nothing. Thread-safe.
class ColumnUpkeep {
 public:
  explicit ColumnUpkeep(Store& store) : store_(store) {}

  /// Returns at once. Requests for one collection add up. If its round fails, its columns stay as they are.
  void request(RangeId documents, ColumnWork work) noexcept;

  /// Returns once the thread has nothing left to do. Do not call it, or `run_now`, with a transaction open.
  void wait();
  /// Runs a round that builds for every collection, on this thread. Throws Error.
  void run_now();

  /// Gives up the present round and all later ones, so that closing the store need not wait.
  void cancel() { cancel_.request_stop(); }
  /// Has `finish` cancel if this fires.
  void let_interrupt_finish(Interrupt interrupt);
  /// Does what has been asked for, and ends the thread.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;

  bool is_idle() const { return !thread_.joinable() || (requests_.empty() && !is_busy_); }
  void serve();
  bool try_round(RangeId documents, const ColumnWork& work);

  Store& store_;
  std::stop_source cancel_;
  /// Held throughout a round.
  std::mutex round_mutex_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<RangeId, ColumnWork> requests_;
  /// After a failure, a collection's requests are ignored until then.
  std::map<RangeId, Clock::time_point> resting_;
  /// Collections take turns, in the order of their ids.
  RangeId last_served_{};
  bool is_busy_ = false;
  bool is_finishing_ = false;
  Interrupt interrupts_finish_;
  std::thread thread_;
};

}  // namespace docfold::storage
