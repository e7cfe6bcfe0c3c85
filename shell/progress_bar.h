#pragma once

#include <chrono>
#include <mutex>

#include "mr/job/job.h"

namespace docfold::shell {

/// One line on standard error, if that is a terminal, for work that has gone on for a while. Thread-safe.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ~ProgressBar() { clear(); }

  void show(const mr::WorkProgress& progress);
  /// Removes the line, and gets ready for other work.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;

  std::mutex mutex_;
  bool enabled_;
  bool visible_ = false;
  std::optional<mr::WorkProgress::Phase> phase_;
  Clock::time_point phase_start_;
  Clock::time_point next_draw_;
};

}  // namespace docfold::shell
