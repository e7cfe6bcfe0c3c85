#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <mutex>

#include "lib/base/function_ref.h"

namespace docfold {

/// The cores that this process may run on.
unsigned core_count();

/// Calls `work(0)` to `work(count - 1)` at the same time, the first on this thread, and waits for them all.
/// Rethrows the error of the lowest worker that failed.
void run_workers(unsigned count, FunctionRef<void(unsigned worker)> work);

/// Calls `work` for each task below `tasks`, starting them in order on up to `threads` threads. After a failure no
/// later task starts, and the error of the lowest task is rethrown: the one that a single thread would have met.
void run_tasks(unsigned threads, std::size_t tasks, FunctionRef<void(std::size_t task, unsigned worker)> work);

/// Keeps the error of the lowest-numbered task among those that fail. Thread-safe.
class EarliestError {
 public:
  /// Call it in a catch block.
  void record(std::size_t task);

  /// Whether a task before this one has failed, which makes its work useless.
  bool precedes(std::size_t task) const { return task_.load(std::memory_order_relaxed) < task; }
  bool any() const { return precedes(SIZE_MAX); }

  void rethrow() const;

 private:
  std::mutex mutex_;
  std::atomic<std::size_t> task_ = SIZE_MAX;
  std::exception_ptr error_;
};

/// Whether this thread has used up most of its stack. Recursion over users' input checks it.
bool stack_is_low();

}  // namespace docfold
