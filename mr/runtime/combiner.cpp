#include "mr/runtime/combiner.h"

#include "mr/runtime/bridge.h"

namespace docfold::mr::runtime {

Combiner::Combiner(const Executable& reducer, Combining combining, NumberAccumulators& accumulators,
                   const Interrupt& interrupt)
    : machine_(reducer, interrupt),
      pass_(reducer.pass.value()),
      frame_(reducer.functions[0].frame_size),
      combines_(combining == Combining::Accumulators),
      accumulators_(accumulators) {
  machine_.operands = this;
}

void Combiner::fold(GroupTable& table, GroupTable::Group& group, JsValue value) {
  if (!pass_.has_body) return;
  table_ = &table;
  group_ = &group;
  frame_[pass_.value_slot] = value;
  try {
    pass_.body(machine_, frame_.data());
  } catch (const Bail&) {
    throw Restart{Combining::None};
  } catch (const Arena::Full&) {
    throw Restart{Combining::None};
  }
}

void Combiner::take(std::size_t slot, JsValue operand, JsValue key) {
  const AccumulatorKind kind = pass_.accumulators[slot - 1].kind;
  if (combines_ && kind != AccumulatorKind::Ordered) {
    if (!combine(slot, kind, as_operand(kind, operand), key)) throw Restart{Combining::Operands};
    return;
  }
  const bool is_tally = kind == AccumulatorKind::Tally;
  if (operand.is(Tag::Number) && !is_tally)
    return accumulators_.log_number(*table_, *group_, slot, operand.as_number());
  // What is not plain would come back from the log as something else.
  require(is_plain(operand));
  accumulators_.log(*table_, *group_, slot, [&](Buffer& out) {
    append_tagged(machine_.arena, operand, out);
    if (is_tally) out.append_sized(to_text(machine_.arena, key));
  });
}

bool Combiner::combine(std::size_t slot, AccumulatorKind kind, double operand, JsValue key) {
  if (kind == AccumulatorKind::Sum) return accumulators_.add(*group_, slot, operand);
  if (kind == AccumulatorKind::Tally)
    return accumulators_.tally(*table_, *group_, slot, to_text(machine_.arena, key), operand);
  return NumberAccumulators::keep_extreme(*group_, slot, kind, operand);
}

}  // namespace docfold::mr::runtime
