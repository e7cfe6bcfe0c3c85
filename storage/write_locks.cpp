#include "storage/write_locks.h"

#include <algorithm>

#include "lib/base/fail.h"

namespace docfold::storage {
namespace {

constexpr std::chrono::milliseconds interrupt_check_period{20};

}  // namespace

WriteLocks::Lock::Lock(WriteLocks& locks, std::vector<Namespace> names, const Interrupt& interrupt) : locks_(locks) {
  std::unique_lock guard(locks.mutex_);
  holder_ = locks.holders_.insert(locks.holders_.end(), {std::move(names), std::this_thread::get_id()});
  const auto conflicts = [this](const Holder& other) {
    return other.names.empty() || holder_->names.empty() ||
           std::ranges::find_first_of(other.names, holder_->names) != other.names.end();
  };
  const auto first_blocker = [&] { return std::find_if(locks.holders_.begin(), holder_, conflicts); };
  for (auto blocker = first_blocker(); blocker != holder_; blocker = first_blocker()) {
    const bool own = blocker->thread == holder_->thread;
    if (own || interrupt.fired()) {
      locks.holders_.erase(holder_);
      locks.released_.notify_all();
      if (!own) interrupt.check();
      fail(ErrorCode::WriteConflict,
           "this thread has a transaction open: write through it, or commit or abort it first");
    }
    locks.released_.wait_for(guard, interrupt_check_period);
  }
}

WriteLocks::Lock::~Lock() {
  const std::lock_guard guard(locks_.mutex_);
  locks_.holders_.erase(holder_);
  locks_.released_.notify_all();
}

}  // namespace docfold::storage
