#pragma once

#include <chrono>
#include <mutex>
#include <utility>

#include "mr/scan/progress.h"

namespace docfold::mr {

/// Adds up one phase's progress from many threads, and passes it on.
class ProgressMeter {
 public:
  ProgressMeter(const ProgressCallback& callback, WorkProgress::Phase phase, std::uint64_t total)
      : callback_(callback), progress_{phase, 0, total} {}

  /// One thread's share. It reports in batches, and when it ends.
  class Share {
   public:
    explicit Share(ProgressMeter& meter) : meter_(meter) {}

    void add(std::uint64_t amount) {
      unreported_ += amount;
      if (unreported_ < batch_) return;
      report();
      const Clock::time_point now = Clock::now();
      if (now - std::exchange(last_report_, now) < shortest_interval) batch_ *= 2;
    }
    void report() {
      const std::lock_guard lock(meter_.mutex_);
      meter_.progress_.done += std::exchange(unreported_, 0);
      if (meter_.callback_) meter_.callback_(meter_.progress_);
    }

   private:
    using Clock = std::chrono::steady_clock;
    static constexpr std::chrono::milliseconds shortest_interval{10};

    /// It grows while reports come quickly, so that a slow job shows progress and a fast one hardly pays for it.
    std::uint64_t batch_ = 64;
    Clock::time_point last_report_ = Clock::now();

    ProgressMeter& meter_;
    std::uint64_t unreported_ = 0;
  };

  std::uint64_t done() const { return progress_.done; }

 private:
  const ProgressCallback& callback_;
  std::mutex mutex_;
  WorkProgress progress_;
};

}  // namespace docfold::mr
