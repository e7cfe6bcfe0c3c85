#pragma once

#include <chrono>
#include <optional>
#include <stop_token>

namespace docfold {

/// Tells long work when to stop: when it is cancelled, or at its deadline. Safe to poll from many threads.
class Interrupt {
 public:
  using Clock = std::chrono::steady_clock;

  /// Never fires.
  Interrupt() = default;
  explicit Interrupt(std::stop_token cancel) : cancel_(std::move(cancel)) {}

  /// The same, and it also fires `limit` from now.
  Interrupt within(std::chrono::milliseconds limit) const;

  bool fired() const { return cancel_.stop_requested() || (deadline_ && is_past_deadline()); }

  /// Throws Error (Interrupted or MaxTimeMSExpired) if it has fired.
  void check() const;

 private:
  bool is_past_deadline() const;

  std::stop_token cancel_;
  std::optional<Clock::time_point> deadline_;
};

/// Checks an Interrupt on every 256th tick, for loops whose steps are too short to read the clock in.
class InterruptPoll {
 public:
  explicit InterruptPoll(Interrupt interrupt) : interrupt_(std::move(interrupt)) {}

  void tick() {
    if (++ticks_ % ticks_per_check == 0) [[unlikely]] {
      interrupt_.check();
    }
  }

 private:
  static constexpr unsigned ticks_per_check = 256;

  Interrupt interrupt_;
  unsigned ticks_ = 0;
};

}  // namespace docfold
