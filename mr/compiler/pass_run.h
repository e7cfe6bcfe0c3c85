#pragma once

#include "mr/compiler/machine.h"
#include "mr/job/program.h"

namespace docfold::mr::compiler {

/// Feeds one key's log to a reducer that `rewrite_as_pass` has rewritten: values to the pass's body, and a fold's
/// operands to its accumulators. However long the log, it keeps only what the reducer can still reach.
class PassRun {
 public:
  /// Takes the first value from the log.
  PassRun(Machine& machine, Log& log, Combining combining);

  double count() const { return static_cast<double>(log_.count()); }
  Value first() const { return first_; }

  /// Calls `step` with each value from index `start` on, and its index, until it gives something other than Next.
  Flow run(Frame frame, std::size_t start, FunctionRef<Flow(Value, std::size_t)> step);

  /// Applies an operand to an accumulator. Throws Restart if operands were combined, and that may not have been exact.
  void apply(Frame frame, std::size_t slot, Value operand, Value name);

 private:
  void guard(Frame frame, const Accumulator& accumulator, Value operand);

  Machine& machine_;
  Log& log_;
  std::string_view block_;
  Value first_;
  bool guarded_;
  double magnitude_ = 0;
};

}  // namespace docfold::mr::compiler
