// Compiles the nodes that mr/analysis/pass.h and fold.h put in a reducer.
#include <cassert>

#include "lib/js/standard/number.h"
#include "mr/compiler/compiler.h"
#include "mr/runtime/pass_run.h"

namespace docfold::mr::compiler {
namespace {

/// False unless all that this part of a fold's body does is hand over such operands.
bool find_direct_operands(const Node& code, const Node& value, std::vector<DirectOperand>& found) {
  if (code.is(Kind::Block)) {
    return std::ranges::all_of(code.statements(),
                               [&](const Node* part) { return find_direct_operands(*part, value, found); });
  }
  if (code.is(Kind::Expression)) return find_direct_operands(*code.expression(), value, found);
  if (!code.is(Kind::Accumulate) || code.key() != nullptr) return false;
  const auto is_value = [&value](const Node& node) {
    return node.is(Kind::Identifier) && node.binding == value.binding;
  };
  const Node& operand = *code.operand();
  DirectOperand& direct = found.emplace_back(DirectOperand{static_cast<std::size_t>(code.number)});
  if (operand.is(Kind::Number)) direct.constant = operand.number;
  if (operand.is(Kind::Member) && is_value(*operand.object()) && !js::array_index(operand.text))
    direct.property = operand.text;
  return direct.constant || direct.property || is_value(operand);
}

}  // namespace

/// Compiles those that one pass of a fold updates.
SlotRange Compiler::accumulators_of(const Node* pass) {
  const FoldPlan& fold = plan_.fold.value();
  CompiledPass& compiled = program_.pass.value();
  compiled.reserved_names = fold.reserved_names;
  compiled.accumulators.resize(fold.updates.size());
  if (compiled.direct_operands && !find_direct_operands(*pass->body(), *pass->variable(), *compiled.direct_operands))
    compiled.direct_operands.reset();

  SlotRange slots{SIZE_MAX, 0};
  js::for_each_node(pass, [&](const Node& node) {
    if (!node.is(Kind::Accumulate)) return;
    const auto slot = static_cast<std::size_t>(node.number);
    slots = {std::min(slots.first, slot), std::max(slots.last, slot)};
    const FoldUpdate& update = fold.updates[slot - 1];
    compiled.accumulators[slot - 1] = {
        update.kind, expression(update.current), statement(update.apply),
        update.assign != nullptr ? std::optional(statement(update.assign)) : std::nullopt};
  });
  return slots;
}

StatementCode Compiler::pass(const Node* node) {
  const std::size_t first_own = context_->frame_size;
  declare(node, true);
  const std::size_t end_own = context_->frame_size;
  const JumpTarget target = enter_target(node);
  const std::size_t value_slot = local(node->variable()->binding, node).slot;
  in_fold_ = plan_.fold.has_value();
  const StatementCode body = statement(node->body());
  in_fold_ = false;
  current_.targets.pop_back();
  program_.pass.value().bodies.push_back({body, value_slot});
  const SlotRange slots = plan_.fold ? accumulators_of(node) : SlotRange();

  return action_of(
      [=, start = static_cast<std::size_t>(node->number),
       index = node->index() != nullptr ? variable(node->index()) : std::nullopt](Machine& machine, Frame frame) {
        const Flow end = machine.pass->run(frame, start, slots, [&](JsValue value, std::size_t position) {
          std::fill(frame + first_own, frame + end_own, JsValue());
          frame[value_slot] = value;
          if (index) (*index)(machine, frame) = JsValue::number(position);
          const Flow flow = body(machine, frame);
          return flow == target.on_continue ? Flow::Next : flow;
        });
        return end == target.on_break ? Flow::Next : end;
      });
}

ExpressionCode Compiler::accumulate(const Node* node) {
  return value_of(
      [slot = static_cast<std::size_t>(node->number), operand = expression(node->operand()),
       tallied = node->key() != nullptr ? expression(node->key()) : ExpressionCode()](Machine& machine, Frame frame) {
        const JsValue key = tallied(machine, frame);
        machine.operands->take(slot, operand(machine, frame), key);
        return JsValue();
      });
}

ExpressionCode Compiler::pass_intrinsic(const Node* node) {
  switch (node->intrinsic) {
    case Intrinsic::ValueCount:
      return value_of([](Machine& machine, Frame) { return JsValue::number(machine.pass->count()); });
    case Intrinsic::FirstValue: return value_of([](Machine& machine, Frame) { return machine.pass->first(); });
    case Intrinsic::Operand: return value_of([](Machine& machine, Frame) { return machine.operand; });
    case Intrinsic::TallyKey: return value_of([](Machine& machine, Frame) { return machine.tally_key; });
    case Intrinsic::AddToSum:
      return value_of(
          [total = expression(node->argument(0)), item = expression(node->argument(1))](Machine& machine, Frame frame) {
            const JsValue so_far = total(machine, frame);
            return add_to_sum(machine.arena, so_far, item(machine, frame));
          });
    default:
      assert(node->is(Intrinsic::MeanOfSum));
      return value_of([total = expression(node->argument(0))](Machine& machine, Frame frame) {
        return mean_of_sum(machine.arena, total(machine, frame), machine.pass->count());
      });
  }
}

}  // namespace docfold::mr::compiler
