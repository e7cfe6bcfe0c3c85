#pragma once

#include "lib/base/function_ref.h"
#include "mr/combine/exactness.h"
#include "mr/runtime/machine.h"
#include "mr/runtime/restart.h"
#include "mr/shuffle/log.h"

namespace docfold::mr::runtime {

/// Feeds one key's log to a reducer that `rewrite_as_passes` has rewritten: values to a pass's body, and a fold's
/// operands to its accumulators. However long the log, it keeps only what the reducer can still reach.
class PassRun final : public OperandSink {
 public:
  /// Takes the first value from the log.
  PassRun(Machine& machine, Log& log, Combining combining);

  double count() const { return static_cast<double>(log_.count()); }
  JsValue first() const { return first_; }

  /// Calls `step` with each value from index `start` on, and its index, until it gives something other than Next.
  /// Of the operands, it applies those for these slots.
  Flow run(Frame frame, std::size_t start, SlotRange slots, FunctionRef<Flow(JsValue, std::size_t)> step);

  /// Applies an operand to an accumulator. Throws Restart if operands were combined, and that may not have been exact.
  void take(std::size_t slot, JsValue operand, JsValue key) override;

 private:
  void skip_first();
  void guard(std::size_t slot, JsValue operand, JsValue key);

  // A sum that only gets numbers is held here meanwhile, and added to without running the reducer's statement.
  bool is_held(std::size_t slot) const { return slot < held_totals_.size() && (held_slots_ >> slot & 1) != 0; }
  bool hold(std::size_t slot);
  void put_back(std::size_t slot);

  Machine& machine_;
  Log& log_;
  Frame frame_ = nullptr;
  std::string_view block_;
  JsValue first_;
  bool guarded_;
  bool has_run_ = false;
  ExactnessGuard exactness_;
  std::uint32_t held_slots_ = 0;
  std::array<double, 32> held_totals_;
};

}  // namespace docfold::mr::runtime
