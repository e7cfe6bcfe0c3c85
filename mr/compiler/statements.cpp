#include "mr/compiler/compiler.h"
#include "mr/compiler/pass.h"

namespace docfold::mr::compiler {
namespace {

/// `const helper = () => …`, in a block that only calls it. A function with a name of its own could pass itself on.
bool declares_block_helper(const Node& entry) {
  const js::Binding& variable = *entry[0]->binding;
  return entry[1] != nullptr && entry[1]->is(Kind::Function, "") && variable.is_lexical() &&
         variable.scope->is(Kind::Block) && is_only_called(variable);
}

}  // namespace

Statement Compiler::statement(const Node* node) {
  if (node == nullptr) return sequence({});
  switch (node->kind) {
    case Kind::Block: declare(node, current_.function->inlined); return with_checks(node, sequence(node->children));
    case Kind::Declare: return declaration(node);
    case Kind::If: return if_statement(node);
    case Kind::Break:
    case Kind::Continue: return jump(node);
    case Kind::Try: return try_statement(node);
    case Kind::Throw: return action_of([](Machine&, Frame) -> Flow { bail(); });
    case Kind::With: refuse(node, "uses with");
    case Kind::Return:
      return action_of(
          [value = (*node)[0] != nullptr ? expression((*node)[0]) : constant({})](Machine& machine, Frame frame) {
            machine.result = value(machine, frame);
            return Flow::Return;
          });
    case Kind::Expression:
      if ((*node)[0]->is(Kind::Intrinsic, "pass")) return pass((*node)[0]);
      return action_of([value = expression((*node)[0])](Machine& machine, Frame frame) {
        return value(machine, frame), Flow::Next;
      });
    default: return breakable(node);
  }
}

Statement Compiler::sequence(std::span<Node* const> nodes) {
  std::vector<Statement> statements;
  for (const Node* node : nodes) {
    const bool does_nothing = node->is(Kind::Declare, "var") &&
                              std::ranges::none_of(node->children, [](const Node* entry) { return (*entry)[1]; });
    if (!does_nothing) statements.push_back(statement(node));
  }
  if (statements.size() == 1) return statements[0];
  return action_of([statements](Machine& machine, Frame frame) {
    for (const Statement& next : statements) {
      if (const Flow flow = next(machine, frame); flow != Flow::Next) return flow;
    }
    return Flow::Next;
  });
}

Statement Compiler::declaration(const Node* node) {
  std::vector<std::pair<Variable, Expression>> entries;
  for (const Node* entry : node->children) {
    if ((*entry)[1] == nullptr && node->text == "var") continue;
    if (declares_block_helper(*entry)) block_helpers_.insert((*entry)[1]);
    entries.emplace_back(local((*entry)[0]->binding, entry),
                         (*entry)[1] != nullptr ? expression((*entry)[1]) : constant({}));
  }
  return action_of([entries](Machine& machine, Frame frame) {
    for (const auto& [place, value] : entries) frame[place.slot] = value(machine, frame);
    return Flow::Next;
  });
}

Statement Compiler::if_statement(const Node* node) {
  const Expression test = expression((*node)[0]);
  const Statement yes = statement((*node)[1]);
  if ((*node)[2] == nullptr) {
    return action_of([test, yes](Machine& machine, Frame frame) {
      return is_truthy(test(machine, frame)) ? yes(machine, frame) : Flow::Next;
    });
  }
  return action_of([test, yes, no = statement((*node)[2])](Machine& machine, Frame frame) {
    return (is_truthy(test(machine, frame)) ? yes : no)(machine, frame);
  });
}

/// Nothing compiled throws: it bails, and then Duktape runs the handler. So only the rest is compiled.
Statement Compiler::try_statement(const Node* node) {
  return action_of([body = statement((*node)[0]), cleanup = statement((*node)[2])](Machine& machine, Frame frame) {
    const Flow flow = body(machine, frame);
    const Value result = machine.result;
    if (const Flow overriding = cleanup(machine, frame); overriding != Flow::Next) return overriding;
    machine.result = result;
    return flow;
  });
}

Compiler::Target Compiler::enter_target(const Node* node) {
  const Target target{node, Flow{next_flow_}, Flow{next_flow_ + 1}};
  next_flow_ += 2;
  return current_.targets.emplace_back(target);
}

/// A loop, a switch or a labelled statement.
Statement Compiler::breakable(const Node* node) {
  const Target target = enter_target(node);
  declare(node, current_.function->inlined);
  const Statement inner = node->is(Kind::Labeled)  ? statement((*node)[0])
                          : node->is(Kind::Switch) ? switch_statement(node, target)
                          : node->is(Kind::ForIn)  ? for_in(node, target)
                          : node->is(Kind::ForOf)  ? for_of(node, target)
                                                   : loop(node, target);
  current_.targets.pop_back();
  return with_checks(node, action_of([inner, target](Machine& machine, Frame frame) {
                       const Flow flow = inner(machine, frame);
                       return flow == target.on_break ? Flow::Next : flow;
                     }));
}

Statement Compiler::jump(const Node* node) {
  const std::vector<Target>& targets = current_.targets;
  const bool breaks = node->is(Kind::Break);
  auto target = std::find_if(targets.rbegin(), targets.rend(), [&](const Target& candidate) {
    if (node->text == pass_label) return candidate.node->is(Kind::Intrinsic);
    if (!node->text.empty()) return candidate.node->is(Kind::Labeled, node->text);
    return !candidate.node->is(Kind::Labeled) && (breaks || !candidate.node->is(Kind::Switch));
  });
  // To continue a label is to continue the loop that it names.
  for (; !breaks && target->node->is(Kind::Labeled); --target) {
    if (target == targets.rbegin() || (*target->node)[0] != std::prev(target)->node)
      refuse(node, "continues a label that is no loop");
  }
  return action_of([flow = breaks ? target->on_break : target->on_continue](Machine&, Frame) { return flow; });
}

Statement Compiler::loop(const Node* node, const Target& target) {
  const bool tests_last = node->is(Kind::DoWhile);
  const Statement start = statement(tests_last ? nullptr : (*node)[0]);
  const Expression test = (*node)[1] != nullptr ? expression((*node)[1]) : constant(Value::boolean(true));
  const Expression step = !tests_last && (*node)[2] != nullptr ? expression((*node)[2]) : Expression();
  const Statement body = statement((*node)[tests_last ? 0 : 3]);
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

Compiler::Variable Compiler::loop_variable(const Node* loop) {
  const Node* head = (*loop)[0];
  return head->is(Kind::Declare) ? local((*(*head)[0])[0]->binding, head) : assignable(head, variable(head).value());
}

Statement Compiler::for_in(const Node* node, const Target& target) {
  return action_of([subject = expression((*node)[1]), name = loop_variable(node), body = statement((*node)[2]), target](
                       Machine& machine, Frame frame) {
    const Value object = subject(machine, frame);
    if (object.is_nullish()) return Flow::Next;
    for (const Value& key : items_of(machine, keys_of(machine.arena, object))) {
      const bool may_be_deleted = object.is(Tag::Object) ? object.as_object().has_erased() : object.is(Tag::Array);
      if (may_be_deleted && !has_own(machine.arena, object, key)) continue;
      name(machine, frame) = key;
      if (const Flow flow = body(machine, frame); flow != Flow::Next && flow != target.on_continue) return flow;
      machine.tick();
    }
    return Flow::Next;
  });
}

Statement Compiler::for_of(const Node* node, const Target& target) {
  return action_of([source = iterable((*node)[1]), name = loop_variable(node), body = statement((*node)[2]), target](
                       Machine& machine, Frame frame) {
    Iteration iteration(source.first(machine, frame), source.second);
    for (Value item; !(item = iteration.next(machine.arena)).is(Tag::Unset); machine.tick()) {
      name(machine, frame) = item;
      if (const Flow flow = body(machine, frame); flow != Flow::Next && flow != target.on_continue) return flow;
    }
    return Flow::Next;
  });
}

Statement Compiler::switch_statement(const Node* node, const Target& /*target*/) {
  struct Case {
    std::optional<Expression> test;
    Statement body;
  };
  std::vector<Case> cases;
  for (const Node* clause : std::span(node->children).subspan(1)) {
    cases.push_back({(*clause)[0] != nullptr ? std::optional(expression((*clause)[0])) : std::nullopt,
                     sequence(std::span(clause->children).subspan(1))});
  }
  return action_of([subject = expression((*node)[0]), cases](Machine& machine, Frame frame) {
    const Value value = subject(machine, frame);
    auto chosen = std::ranges::find_if(cases, [&](const Case& clause) {
      return clause.test && strictly_equal(value, (*clause.test)(machine, frame));
    });
    if (chosen == cases.end()) chosen = std::ranges::find_if(cases, [](const Case& clause) { return !clause.test; });
    for (; chosen != cases.end(); ++chosen) {
      if (const Flow flow = chosen->body(machine, frame); flow != Flow::Next) return flow;
    }
    return Flow::Next;
  });
}

}  // namespace docfold::mr::compiler
