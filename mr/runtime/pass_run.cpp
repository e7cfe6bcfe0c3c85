#include "mr/runtime/pass_run.h"

#include "mr/runtime/bridge.h"
#include "mr/runtime/combiner.h"
#include "mr/runtime/compactor.h"

namespace docfold::mr::runtime {

PassRun::PassRun(Machine& machine, Log& log, Combining combining)
    : machine_(machine), log_(log), block_(log.next_block()), guarded_(combining == Combining::Accumulators) {
  const char* at = block_.data() + 1;
  first_ = from_bson(machine.arena, bson::take_tagged(at));
  block_ = {at, block_.end()};
}

Flow PassRun::run(Frame frame, std::size_t start, FunctionRef<Flow(JsValue, std::size_t)> step) {
  const std::vector<FoldAccumulator>& accumulators = machine_.program().pass.value().accumulators;
  frame_ = frame;
  std::optional<Compactor> compactor;
  std::size_t index = 1;
  for (Flow flow = start == 0 ? step(first_, 0) : Flow::Next;;) {
    for (const char* at = block_.begin(); at != block_.end() && flow == Flow::Next; machine_.tick()) {
      const auto slot = static_cast<std::size_t>(static_cast<std::uint8_t>(*at++));
      const JsValue value = from_bson(machine_.arena, bson::take_tagged(at));
      if (slot == value_slot) {
        flow = step(value, index++);
      } else {
        take(slot, value,
             accumulators[slot - 1].kind == AccumulatorKind::Tally ? JsValue::string(take_sized(at)) : JsValue());
      }
    }
    if (flow != Flow::Next || (block_ = log_.next_block()).empty()) return flow;
    if (!compactor) compactor.emplace(machine_, frame, first_);
    compactor->run_if_due();
    block_ = machine_.arena.copy(block_);
  }
}

void PassRun::take(std::size_t slot, JsValue operand, JsValue key) {
  const FoldAccumulator& accumulator = machine_.program().pass.value().accumulators[slot - 1];
  machine_.operand = operand;
  machine_.tally_key = key;
  if (guarded_) guard(accumulator, operand);
  accumulator.apply(machine_, frame_);
}

void PassRun::guard(const FoldAccumulator& accumulator, JsValue operand) {
  const AccumulatorKind kind = accumulator.kind;
  if (kind == AccumulatorKind::Ordered) return;
  const double current = as_operand(kind, accumulator.current(machine_, frame_));
  if (!exactness_.admits(kind, current, as_operand(kind, operand))) throw Restart{Combining::Operands};
}

}  // namespace docfold::mr::runtime
