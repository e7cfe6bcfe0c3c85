#include "mr/compiler/pass_run.h"

#include "mr/compiler/bridge.h"
#include "mr/compiler/compactor.h"
#include "mr/compiler/folder.h"

namespace docfold::mr::compiler {

PassRun::PassRun(Machine& machine, Log& log, Combining combining)
    : machine_(machine), log_(log), block_(log.next_block()), guarded_(combining == Combining::Accumulators) {
  const char* at = block_.data() + 1;
  first_ = from_bson(machine.arena, bson::take_tagged(at));
  block_ = {at, block_.end()};
}

Flow PassRun::run(Frame frame, std::size_t start, FunctionRef<Flow(Value, std::size_t)> step) {
  const std::vector<Accumulator>& accumulators = machine_.program().pass.value().accumulators;
  std::optional<Compactor> compactor;
  std::size_t index = 1;
  for (Flow flow = start == 0 ? step(first_, 0) : Flow::Next;;) {
    for (const char* at = block_.begin(); at != block_.end() && flow == Flow::Next; machine_.tick()) {
      const auto slot = static_cast<std::size_t>(static_cast<std::uint8_t>(*at++));
      const Value value = from_bson(machine_.arena, bson::take_tagged(at));
      if (slot == value_slot) {
        flow = step(value, index++);
      } else {
        apply(frame, slot, value,
              accumulators[slot - 1].kind == Accumulator::Kind::Tally ? Value::string(take_sized(at)) : Value());
      }
    }
    if (flow != Flow::Next || (block_ = log_.next_block()).empty()) return flow;
    if (!compactor) compactor.emplace(machine_, frame, first_);
    compactor->run_if_due();
    block_ = machine_.arena.copy(block_);
  }
}

void PassRun::apply(Frame frame, std::size_t slot, Value operand, Value name) {
  const Accumulator& accumulator = machine_.program().pass.value().accumulators[slot - 1];
  machine_.operand = operand;
  machine_.operand_name = name;
  if (guarded_) guard(frame, accumulator, operand);
  accumulator.apply(machine_, frame);
}

/// The folders have checked the operands that they combined. This checks the rest: the accumulator's starting value,
/// and the operands from each table's first value.
void PassRun::guard(Frame frame, const Accumulator& accumulator, Value operand) {
  if (accumulator.kind == Accumulator::Kind::Ordered) return;
  const Value current = accumulator.current(machine_, frame);
  bool exact = false;
  if (accumulator.kind == Accumulator::Kind::Sum || accumulator.kind == Accumulator::Kind::Tally) {
    magnitude_ += std::abs(integer_operand(operand));
    exact = magnitude_ + std::abs(integer_operand(current)) < exact_allowance;
  } else {
    exact = is_plain_number(current) && is_plain_number(operand);
  }
  if (!exact) throw Restart{Combining::Operands};
}

}  // namespace docfold::mr::compiler
