#include "mr/runtime/combiner.h"

#include "mr/runtime/key_name.h"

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

void Combiner::start_over_on_bail(GroupTable& table, GroupTable::Group& group, const auto& work) {
  table_ = &table;
  group_ = &group;
  try {
    work();
  } catch (const Bail&) {
    throw Restart{Combining::None};
  } catch (const Arena::Full&) {
    throw Restart{Combining::None};
  }
}

void Combiner::fold(GroupTable& table, GroupTable::Group& group, JsValue value) {
  start_over_on_bail(table, group, [&] {
    if (!pass_.direct_operands) {
      for (const PassBody& body : pass_.bodies) {
        frame_[body.value_slot] = value;
        body.code(machine_, frame_.data());
      }
      return;
    }
    for (const DirectOperand& direct : *pass_.direct_operands) {
      const JsValue operand = direct.property ? get(machine_.arena, value, *direct.property) : value;
      take_unnamed(direct.slot, direct.constant ? JsValue::number(*direct.constant) : operand);
    }
  });
}

void Combiner::take_operand(GroupTable& table, GroupTable::Group& group, std::size_t slot, JsValue operand,
                            JsValue key) {
  start_over_on_bail(table, group, [&] { take(slot, operand, key); });
}

void Combiner::take(std::size_t slot, JsValue operand, JsValue key) {
  const AccumulatorKind kind = pass_.accumulators[slot - 1].kind;
  if (!is_named(kind)) return take_unnamed(slot, operand);
  const std::string_view name = to_text(machine_.arena, key);
  const auto write = [&](Buffer& out) {
    append_tagged(machine_.arena, operand, out);
    out.append_sized(name);
  };
  if (!combines_) {
    require(is_plain(operand));
    accumulators_.log(*table_, *group_, slot, write);
  } else if (kind == AccumulatorKind::Tally) {
    require_exact(accumulators_.tally(*table_, *group_, slot, name, as_operand(kind, operand)));
  } else {
    require_exact(!is_reserved(pass_, name));
    accumulators_.log_once(*table_, *group_, slot, name, write);
  }
}

void Combiner::take_distinct(std::size_t slot, JsValue operand) {
  const KeyName name(operand);  // an object is a member by its identity, which a log does not keep
  const auto write = [&](Buffer& out) { append_tagged(machine_.arena, operand, out); };
  // `indexOf` never finds NaN.
  const bool may_repeat = !combines_ || (operand.is(Tag::Number) && std::isnan(operand.as_number()));
  if (may_repeat) return accumulators_.log(*table_, *group_, slot, write);
  accumulators_.log_once(*table_, *group_, slot, name.view(), write);
}

void Combiner::take_unnamed(std::size_t slot, JsValue operand) {
  if (pass_.accumulators[slot - 1].kind == AccumulatorKind::Distinct) return take_distinct(slot, operand);
  const AccumulatorKind kind = treatment(slot);
  if (kind == AccumulatorKind::Sum)
    return require_exact(accumulators_.add(*group_, slot, as_operand(kind, operand)), slot);
  if (kind != AccumulatorKind::Ordered)
    return require_exact(NumberAccumulators::keep_extreme(*group_, slot, kind, as_operand(kind, operand)), slot);
  if (operand.is(Tag::Number)) return accumulators_.log_number(*table_, *group_, slot, operand.as_number());
  // What is not plain would come back from the log as something else.
  require(is_plain(operand));
  accumulators_.log(*table_, *group_, slot, [&](Buffer& out) { append_tagged(machine_.arena, operand, out); });
}

}  // namespace docfold::mr::runtime
