// Arithmetic, and the assignments that are built on it.
#include "mr/compiler/compiler.h"
#include "mr/runtime/arithmetic.h"

namespace docfold::mr::compiler {

template <class Use>
ExpressionCode Compiler::with_arithmetic(Operator op, const Use& use) {
  if (op == Operator::Add) return use([](CallArena& arena, JsValue a, JsValue b) { return add(arena, a, b); });
  return with_number_operator(op, [&use](auto operation) {
    return use([operation](CallArena& arena, JsValue a, JsValue b) {
      return JsValue::number(operation(to_number(arena, a), to_number(arena, b)));
    });
  });
}

ExpressionCode Compiler::arithmetic(const Node* node) {
  return with_arithmetic(node->op, [&](auto operation) {
    return value_of(
        [left = expression(node->left()), right = expression(node->right()), operation](Machine& machine, Frame frame) {
          const JsValue first = left(machine, frame);
          return operation(machine.arena, first, right(machine, frame));
        });
  });
}

Compiler::VariablePlace Compiler::assignable(const Node* target, VariablePlace place) {
  if (!target->is(Kind::Identifier)) return place;
  const Binding::Kind kind = target->binding->kind;
  if (kind == Binding::Kind::Const || kind == Binding::Kind::OwnName || target->checked ||
      (place.global && (current_.node->strict || !effects_.scratch.contains(target->text)))) {
    refuse(target, "makes an assignment to " + target->text + " that may fail");
  }
  return place;
}

template <class Change>
ExpressionCode Compiler::modify(const Node* target, bool gives_old, Change change) {
  const auto finish = [gives_old](Machine& machine, JsValue old_value, JsValue new_value) {
    return gives_old ? JsValue::number(to_number(machine.arena, old_value)) : new_value;
  };
  if (const std::optional<VariablePlace> found = variable(target)) {
    return value_of([place = assignable(target, *found), change, finish](Machine& machine, Frame frame) {
      const JsValue old_value = place(machine, frame);
      const JsValue new_value = change(machine, frame, old_value);
      place(machine, frame) = new_value;
      return finish(machine, old_value, new_value);
    });
  }
  const auto on_property = [&](auto key) {
    return value_of([object = expression(target->object()), key, change, finish](Machine& machine, Frame frame) {
      const JsValue container = object(machine, frame);
      const auto name = key(machine, frame);
      const JsValue old_value = get(machine.arena, container, name);
      const JsValue new_value = change(machine, frame, old_value);
      set(machine.arena, container, name, new_value);
      return finish(machine, old_value, new_value);
    });
  };
  if (target->is(Kind::Index)) return on_property(expression(target->key()));
  return on_property([name = keep(target->text)](Machine&, Frame) { return name; });
}

ExpressionCode Compiler::assignment(const Node* node) {
  const Node* target = node->target();
  const ExpressionCode source = expression(node->value());
  if (!node->is_plain_assignment()) {
    return with_arithmetic(node->op, [&](auto operation) {
      return modify(target, false, [source, operation](Machine& machine, Frame frame, JsValue old_value) {
        return operation(machine.arena, old_value, source(machine, frame));
      });
    });
  }
  if (const std::optional<VariablePlace> found = variable(target)) {
    return value_of([place = assignable(target, *found), source](Machine& machine, Frame frame) {
      const JsValue value = source(machine, frame);
      place(machine, frame) = value;
      return value;
    });
  }
  return value_of([object = expression(target->object()), key = key_of(target), source](Machine& machine, Frame frame) {
    const JsValue container = object(machine, frame);
    const JsValue name = key(machine, frame);
    const JsValue value = source(machine, frame);
    set(machine.arena, container, name, value);
    return value;
  });
}

ExpressionCode Compiler::update(const Node* node) {
  return modify(node->target(), !node->prefix,
                [step = node->op == Operator::Increment ? 1 : -1](Machine& machine, Frame, JsValue old_value) {
                  return JsValue::number(to_number(machine.arena, old_value) + step);
                });
}

}  // namespace docfold::mr::compiler
