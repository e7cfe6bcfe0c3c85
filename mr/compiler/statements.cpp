#include <cassert>

#include "mr/compiler/compiler.h"

namespace docfold::mr::compiler {
namespace {

/// `const helper = () => …`, in a block that only calls it. A function with a name of its own could pass itself on.
bool declares_block_helper(const Node& entry) {
  const Binding& variable = *entry.target()->binding;
  return is_anonymous_function(entry.value()) && variable.is_lexical() && variable.scope->is(Kind::Block) &&
         is_only_called(variable);
}

struct SwitchCase {
  /// The default has none.
  std::optional<ExpressionCode> test;
  StatementCode body;
};

bool only_declares(const Node& statement) {
  return statement.is(js::Keyword::Var) && std::ranges::none_of(statement.declarators(), &Node::value);
}

}  // namespace

StatementCode Compiler::statement(const Node* node) {
  if (node == nullptr) return sequence({});
  switch (node->kind) {
    case Kind::Block: declare(node, current_.function->inlined); return with_checks(node, sequence(node->statements()));
    case Kind::Declare: return declaration(node);
    case Kind::If: return if_statement(node);
    case Kind::Break:
    case Kind::Continue: return jump(node);
    case Kind::Try: return try_statement(node);
    case Kind::Throw: return action_of([](Machine&, Frame) -> Flow { bail(); });
    case Kind::With: refuse(node, "uses with");
    case Kind::Return:
      return action_of([value = node->expression() != nullptr ? expression(node->expression()) : constant({})](
                           Machine& machine, Frame frame) {
        machine.result = value(machine, frame);
        return Flow::Return;
      });
    case Kind::Pass: return pass(node);
    case Kind::Expression: return StatementCode(expression(node->expression()));
    default: return breakable(node);
  }
}

StatementCode Compiler::sequence(Nodes nodes) {
  std::vector<StatementCode> statements;
  for (const Node* node : nodes) {
    if (!only_declares(*node)) statements.push_back(statement(node));
  }
  if (statements.size() == 1) return statements[0];
  return action_of([statements](Machine& machine, Frame frame) {
    for (const StatementCode& next : statements) {
      if (const Flow flow = next(machine, frame); flow != Flow::Next) return flow;
    }
    return Flow::Next;
  });
}

StatementCode Compiler::declaration(const Node* node) {
  std::vector<std::pair<VariablePlace, ExpressionCode>> entries;
  for (const Node* entry : node->declarators()) {
    if (entry->value() == nullptr && node->is(js::Keyword::Var)) continue;
    if (declares_block_helper(*entry)) block_helpers_.insert(entry->value());
    entries.emplace_back(local(entry->target()->binding, entry),
                         entry->value() != nullptr ? expression(entry->value()) : constant({}));
  }
  return action_of([entries](Machine& machine, Frame frame) {
    for (const auto& [place, value] : entries) frame[place.slot] = value(machine, frame);
    return Flow::Next;
  });
}

StatementCode Compiler::if_statement(const Node* node) {
  const ExpressionCode test = expression(node->test());
  const StatementCode yes = statement(node->consequent());
  if (node->alternate() == nullptr) {
    return action_of([test, yes](Machine& machine, Frame frame) {
      return is_truthy(test(machine, frame)) ? yes(machine, frame) : Flow::Next;
    });
  }
  return action_of([test, yes, no = statement(node->alternate())](Machine& machine, Frame frame) {
    return (is_truthy(test(machine, frame)) ? yes : no)(machine, frame);
  });
}

/// Nothing compiled throws: it bails, and then Duktape runs the handler. So only the rest is compiled.
StatementCode Compiler::try_statement(const Node* node) {
  return action_of(
      [body = statement(node->body()), cleanup = statement(node->finalizer())](Machine& machine, Frame frame) {
        const Flow flow = body(machine, frame);
        const JsValue result = machine.result;
        if (const Flow overriding = cleanup(machine, frame); overriding != Flow::Next) return overriding;
        machine.result = result;
        return flow;
      });
}

Compiler::JumpTarget Compiler::enter_target(const Node* node) {
  const JumpTarget target{node, Flow{next_flow_}, Flow{next_flow_ + 1}};
  next_flow_ += 2;
  return current_.targets.emplace_back(target);
}

/// A loop, a switch or a labelled statement.
StatementCode Compiler::breakable(const Node* node) {
  const JumpTarget target = enter_target(node);
  declare(node, current_.function->inlined);
  StatementCode inner;
  switch (node->kind) {
    case Kind::Labeled: inner = statement(node->body()); break;
    case Kind::Switch: inner = switch_statement(node); break;
    case Kind::ForIn: inner = for_in(node, target); break;
    case Kind::ForOf: inner = for_of(node, target); break;
    default: inner = loop(node, target);
  }
  current_.targets.pop_back();
  return with_checks(node, action_of([inner, target](Machine& machine, Frame frame) {
                       const Flow flow = inner(machine, frame);
                       return flow == target.on_break ? Flow::Next : flow;
                     }));
}

StatementCode Compiler::jump(const Node* node) {
  const auto target = std::ranges::find(current_.targets, node->jump_target, &JumpTarget::node);
  assert(target != current_.targets.end());
  return action_of(
      [flow = node->is(Kind::Break) ? target->on_break : target->on_continue](Machine&, Frame) { return flow; });
}

StatementCode Compiler::loop(const Node* node, const JumpTarget& target) {
  const bool tests_last = node->is(Kind::DoWhile);
  const StatementCode start = statement(tests_last ? nullptr : node->start());
  const ExpressionCode test = node->test() != nullptr ? expression(node->test()) : constant(JsValue::boolean(true));
  const ExpressionCode step = !tests_last && node->step() != nullptr ? expression(node->step()) : ExpressionCode();
  const StatementCode body = statement(node->body());
  return action_of([=](Machine& machine, Frame frame) {
    start(machine, frame);
    for (bool go = tests_last || is_truthy(test(machine, frame)); go; go = is_truthy(test(machine, frame))) {
      if (const Flow flow = body(machine, frame); flow != Flow::Next && flow != target.on_continue) return flow;
      step(machine, frame);
      machine.tick();
    }
    return Flow::Next;
  });
}

Compiler::VariablePlace Compiler::loop_variable(const Node* loop) {
  const Node* head = loop->head();
  return head->is(Kind::Declare) ? local(loop->variable()->binding, head) : assignable(head, variable(head).value());
}

StatementCode Compiler::for_in(const Node* node, const JumpTarget& target) {
  return action_of([subject = expression(node->subject()), name = loop_variable(node), body = statement(node->body()),
                    target](Machine& machine, Frame frame) {
    const JsValue object = subject(machine, frame);
    if (object.is_nullish()) return Flow::Next;
    for (const JsValue& key : items_of(machine, keys_of(machine.arena, object))) {
      const bool may_be_deleted = object.is(Tag::Object) ? object.as_object().has_erased() : object.is(Tag::Array);
      if (may_be_deleted && !has_own(machine.arena, object, key)) continue;
      name(machine, frame) = key;
      if (const Flow flow = body(machine, frame); flow != Flow::Next && flow != target.on_continue) return flow;
      machine.tick();
    }
    return Flow::Next;
  });
}

StatementCode Compiler::for_of(const Node* node, const JumpTarget& target) {
  return action_of([source = iterable(node->subject()), name = loop_variable(node), body = statement(node->body()),
                    target](Machine& machine, Frame frame) {
    Iteration iteration(source.first(machine, frame), source.second);
    for (JsValue item; !(item = iteration.next(machine.arena)).is(Tag::Unset); machine.tick()) {
      name(machine, frame) = item;
      if (const Flow flow = body(machine, frame); flow != Flow::Next && flow != target.on_continue) return flow;
    }
    return Flow::Next;
  });
}

StatementCode Compiler::switch_statement(const Node* node) {
  std::vector<SwitchCase> cases;
  for (const Node* clause : node->cases()) {
    cases.push_back({clause->test() != nullptr ? std::optional(expression(clause->test())) : std::nullopt,
                     sequence(clause->statements())});
  }
  return action_of([subject = expression(node->subject()), cases](Machine& machine, Frame frame) {
    const JsValue value = subject(machine, frame);
    auto chosen = std::ranges::find_if(cases, [&](const SwitchCase& clause) {
      return clause.test && strictly_equal(value, (*clause.test)(machine, frame));
    });
    if (chosen == cases.end())
      chosen = std::ranges::find_if(cases, [](const SwitchCase& clause) { return !clause.test; });
    for (; chosen != cases.end(); ++chosen) {
      if (const Flow flow = chosen->body(machine, frame); flow != Flow::Next) return flow;
    }
    return Flow::Next;
  });
}

}  // namespace docfold::mr::compiler
