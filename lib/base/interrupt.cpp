#include "lib/base/interrupt.h"

#include "lib/base/fail.h"

namespace docfold {

Interrupt Interrupt::within(std::chrono::milliseconds limit) const {
  Interrupt limited = *this;
  const Clock::time_point deadline = Clock::now() + limit;
  if (!deadline_ || deadline < *deadline_) limited.deadline_ = deadline;
  return limited;
}

void Interrupt::check() const {
  if (cancel_.stop_requested()) fail(ErrorCode::Interrupted, "operation was interrupted");
  if (fired()) fail(ErrorCode::MaxTimeMSExpired, "operation exceeded time limit");
}

}  // namespace docfold
