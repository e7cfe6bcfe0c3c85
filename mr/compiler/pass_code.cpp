// Compiles the intrinsics that pass.h and fold.h put in a reducer.
#include "mr/compiler/compiler.h"
#include "mr/compiler/folder.h"
#include "mr/compiler/pass_run.h"

namespace docfold::mr::compiler {

Statement Compiler::pass(const Node* node) {
  const std::size_t first_own = context_->frame_size;
  declare(node, true);
  const std::size_t end_own = context_->frame_size;
  const Target target = enter_target(node);
  Pass& compiled = program_.pass.value();
  compiled.value_slot = local((*node)[0]->binding, node).slot;
  compiled.body = statement((*node)[2]);
  compiled.has_body = true;
  current_.targets.pop_back();
  for (const FoldPlan::Update& update : fold_ ? fold_->updates : std::vector<FoldPlan::Update>()) {
    compiled.accumulators.push_back({update.kind, expression(update.target), statement(update.apply)});
  }
  return action_of(
      [=, body = compiled.body, value_slot = compiled.value_slot, start = static_cast<std::size_t>(node->number),
       index = (*node)[1] != nullptr ? variable((*node)[1]) : std::nullopt](Machine& machine, Frame frame) {
        const Flow end = machine.pass->run(frame, start, [&](Value value, std::size_t position) {
          std::fill(frame + first_own, frame + end_own, Value());
          frame[value_slot] = value;
          if (index) (*index)(machine, frame) = Value::number(position);
          const Flow flow = body(machine, frame);
          return flow == target.on_continue ? Flow::Next : flow;
        });
        return end == target.on_break ? Flow::Next : end;
      });
}

Expression Compiler::pass_intrinsic(const Node* node) {
  const std::string& name = node->text;
  if (name == "count") return value_of([](Machine& machine, Frame) { return Value::number(machine.pass->count()); });
  if (name == "first") return value_of([](Machine& machine, Frame) { return machine.pass->first(); });
  if (name == "operand") return value_of([](Machine& machine, Frame) { return machine.operand; });
  if (name == "name") return value_of([](Machine& machine, Frame) { return machine.operand_name; });
  if (name == "pass")
    return value_of([loop = pass(node)](Machine& machine, Frame frame) { return loop(machine, frame), Value(); });
  if (name != "accumulate") refuse(node, "defines a class");
  const auto slot = static_cast<std::size_t>(node->number);
  return value_of(
      [slot, kind = fold_.value().updates[slot - 1].kind, operand = expression((*node)[0]),
       tallied = (*node)[1] != nullptr ? expression((*node)[1]) : Expression()](Machine& machine, Frame frame) {
        const Value key = tallied(machine, frame);
        const Value value = operand(machine, frame);
        machine.folder != nullptr ? machine.folder->take(slot, kind, value, key)
                                  : machine.pass->apply(frame, slot, value, key);
        return Value();
      });
}

}  // namespace docfold::mr::compiler
