#include "lib/base/interrupt.h"

#include "lib/base/fail.h"

namespace docfold {

Interrupt Interrupt::within(std::chrono::milliseconds limit) const {
  Interrupt limited = *this;
  const Clock::time_point deadline = Clock::now() + limit;
  if (!deadline_ || deadline < *deadline_) limited.deadline_ = deadline;
  return limited;
}

// The steady clock as of its last tick, a few milliseconds ago, which costs little enough to read at every call.
bool Interrupt::is_past_deadline() const {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec) >= deadline_->time_since_epoch();
}

void Interrupt::check() const {
  if (cancel_.stop_requested()) fail(ErrorCode::Interrupted, "operation was interrupted");
  if (deadline_ && is_past_deadline()) fail(ErrorCode::MaxTimeMSExpired, "operation exceeded time limit");
}

}  // namespace docfold
