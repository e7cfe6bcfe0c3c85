#include "mr/runtime/pass_run.h"

#include "mr/runtime/bridge.h"
#include "mr/runtime/combiner.h"
#include "mr/runtime/compactor.h"

namespace docfold::mr::runtime {

namespace {

/// Adds the number of the entry at `at`, and those of any like entries that follow. `at` moves past them.
double add_run(double total, const char*& at, const char* end) {
  const auto header = load<std::uint16_t>(at);
  const char* next = at;
  do {
    total += load<double>(next + sizeof header);
    next += NumberAccumulators::number_entry_size;
  } while (next != end && load<std::uint16_t>(next) == header);
  at = next;
  return total;
}

}  // namespace

PassRun::PassRun(Machine& machine, Log& log, Combining combining)
    : machine_(machine),
      log_(log),
      block_(log.next_block()),
      first_(from_bson(machine.arena, bson::load_tagged(block_.data() + 1))),
      guarded_(combining == Combining::Accumulators) {}

void PassRun::skip_first() {
  const char* at = block_.data() + 1;
  bson::take_tagged(at);
  block_ = {at, block_.end()};
}

Flow PassRun::run(Frame frame, std::size_t start, SlotRange slots, FunctionRef<Flow(JsValue, std::size_t)> step) {
  const std::vector<FoldAccumulator>& accumulators = machine_.program().pass.value().accumulators;
  frame_ = frame;
  if (std::exchange(has_run_, true)) {
    log_.rewind();
    block_ = log_.next_block();
  }
  skip_first();
  std::optional<Compactor> compactor;
  std::size_t index = 1;
  for (Flow flow = start == 0 ? step(first_, 0) : Flow::Next;;) {
    for (const char* at = block_.begin(); at != block_.end() && flow == Flow::Next; machine_.tick()) {
      const auto slot = static_cast<std::size_t>(static_cast<std::uint8_t>(*at));
      if (slots.contains(slot) && static_cast<bson::Type>(at[1]) == bson::Type::Double &&
          (is_held(slot) || hold(slot))) {
        held_totals_[slot] = add_run(held_totals_[slot], at, block_.end());
        continue;
      }
      const bson::ValueView entry = bson::take_tagged(++at);
      if (slot == value_slot) {
        flow = step(from_bson(machine_.arena, entry), index++);
        continue;
      }
      const JsValue name = is_named(accumulators[slot - 1].kind) ? JsValue::string(take_sized(at)) : JsValue();
      if (slots.contains(slot)) take(slot, from_bson(machine_.arena, entry), name);
    }
    while (held_slots_ != 0) put_back(static_cast<std::size_t>(std::countr_zero(held_slots_)));
    if (flow != Flow::Next || (block_ = log_.next_block()).empty()) return flow;
    if (!compactor) compactor.emplace(machine_, frame, first_);
    compactor->run_if_due();
    block_ = machine_.arena.copy(block_);
  }
}

void PassRun::take(std::size_t slot, JsValue operand, JsValue key) {
  const FoldAccumulator& accumulator = machine_.program().pass.value().accumulators[slot - 1];
  if (is_held(slot)) put_back(slot);
  machine_.operand = operand;
  machine_.tally_key = key;
  require(accumulator.kind != AccumulatorKind::Distinct || operand.is_primitive());
  if (guarded_) guard(slot, operand, key);
  accumulator.apply(machine_, frame_);
}

bool PassRun::hold(std::size_t slot) {
  if (slot >= held_totals_.size()) return false;
  const FoldAccumulator& accumulator = machine_.program().pass.value().accumulators[slot - 1];
  if (!accumulator.assign || (guarded_ && accumulator.kind != AccumulatorKind::Ordered)) return false;
  const JsValue total = accumulator.current(machine_, frame_);
  if (!total.is(Tag::Number)) return false;
  held_totals_[slot] = total.as_number();
  held_slots_ |= 1U << slot;
  return true;
}

void PassRun::put_back(std::size_t slot) {
  held_slots_ &= ~(1U << slot);
  machine_.operand = JsValue::number(held_totals_[slot]);
  machine_.program().pass.value().accumulators[slot - 1].assign.value()(machine_, frame_);
}

void PassRun::guard(std::size_t slot, JsValue operand, JsValue key) {
  const FoldAccumulator& accumulator = machine_.program().pass.value().accumulators[slot - 1];
  const AccumulatorKind kind = accumulator.kind;
  if (kind == AccumulatorKind::Ordered) return;
  if (kind == AccumulatorKind::Distinct) {
    // Any other object has only methods of the script's own.
    const JsValue container = accumulator.current(machine_, frame_);
    return require_exact(container.is(Tag::Set) || container.is(Tag::Array));
  }
  if (kind == AccumulatorKind::Mark)
    return require_exact(!is_reserved(machine_.program().pass.value(), to_text(machine_.arena, key)));
  // A count of this name would hide the method, at a point that depends on the order.
  require_exact(kind != AccumulatorKind::Tally || to_text(machine_.arena, key) != "hasOwnProperty");
  const double current = as_operand(kind, accumulator.current(machine_, frame_));
  require_exact(exactness_.admits(kind, current, as_operand(kind, operand)), slot);
}

}  // namespace docfold::mr::runtime
