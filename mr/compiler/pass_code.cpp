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

StatementCode Compiler::pass(const Node* node) {
  const std::size_t first_own = context_->frame_size;
  declare(node, true);
  const std::size_t end_own = context_->frame_size;
  const JumpTarget target = enter_target(node);
  CompiledPass& compiled = program_.pass.value();
  compiled.value_slot = local(node->variable()->binding, node).slot;
  in_fold_ = plan_.fold.has_value();
  compiled.body = statement(node->body());
  in_fold_ = false;
  compiled.has_body = true;
  current_.targets.pop_back();
  if (plan_.fold) {
    for (const FoldUpdate& update : plan_.fold->updates) {
      compiled.accumulators.push_back(
          {update.kind, expression(update.current), statement(update.apply),
           update.assign != nullptr ? std::optional(statement(update.assign)) : std::nullopt});
    }
    compiled.reserved_names = plan_.fold->reserved_names;
    if (!find_direct_operands(*node->body(), *node->variable(), compiled.direct_operands.emplace()))
      compiled.direct_operands.reset();
  }
  return action_of(
      [=, body = compiled.body, value_slot = compiled.value_slot, start = static_cast<std::size_t>(node->number),
       index = node->index() != nullptr ? variable(node->index()) : std::nullopt](Machine& machine, Frame frame) {
        const Flow end = machine.pass->run(frame, start, [&](JsValue value, std::size_t position) {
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
