#pragma once

#include <mutex>

#include "mr/job.h"

namespace docfold::mr {

/// Adds up one phase's progress from many threads, and passes it on.
class ProgressMeter {
 public:
  ProgressMeter(const ProgressCallback& callback, Progress::Phase phase, std::uint64_t total)
      : callback_(callback), progress_{phase, 0, total} {}

  /// One thread's share. It reports in batches, and when it ends.
  class Share {
   public:
    explicit Share(ProgressMeter& meter) : meter_(meter) {}

    void add(std::uint64_t amount) {
      if (unreported_ += amount; unreported_ >= batch) report();
    }
    void report() {
      const std::lock_guard lock(meter_.mutex_);
      meter_.progress_.done += std::exchange(unreported_, 0);
      if (meter_.callback_) meter_.callback_(meter_.progress_);
    }

   private:
    static constexpr std::uint64_t batch = 8192;

    ProgressMeter& meter_;
    std::uint64_t unreported_ = 0;
  };

  std::uint64_t done() const { return progress_.done; }

 private:
  const ProgressCallback& callback_;
  std::mutex mutex_;
  Progress progress_;
};

}  // namespace docfold::mr
