#include "lib/js/syntax/operand_order.h"

#include <algorithm>

namespace docfold::js {
namespace {

/// The variable whose register holds the value of `node`, or null if Duktape puts that value in a register of its own.
const Binding* yielded_variable(const Node* node) {
  if (node->is(Kind::Sequence)) return yielded_variable(node->items().back());
  if (node->is_plain_assignment() && node->target()->is_access()) return yielded_variable(node->value());
  return node->is(Kind::Identifier) ? node->binding : nullptr;
}

/// The variable that `node` itself assigns, if any. A declaration is left out: it is no operand, and in no closure.
const Binding* assigned_variable(const Node& node) {
  const bool declares = node.is(Kind::Declarator) || (node.is_iteration() && node.head()->is(Kind::Declare));
  const Node* target = declares ? nullptr : node.assigned();
  return target != nullptr ? target->binding : nullptr;
}

/// Nearly anything can, through a getter or `valueOf`.
bool may_call_function(const Node* node) { return !node->children.empty() || node->is_global(); }

bool has_arguments_object(const Node* function) {
  return std::ranges::contains(function->declares, Binding::Kind::Arguments, &Binding::kind);
}

}  // namespace

OperandOrder::OperandOrder(const Tree& tree) { survey(tree.script, tree.script); }

void OperandOrder::survey(const Node* node, const Node* function) {
  if (node == nullptr) return;
  uses_eval_ |= node->is(Kind::Identifier, "eval");
  const Binding* assigned = assigned_variable(*node);
  if (assigned != nullptr && assigned->function != function) assigned_by_closures_.insert(assigned);
  for (const Node* child : node->children) survey(child, node->is(Kind::Function) ? node : function);
}

bool OperandOrder::may_change_unseen(const Binding* variable) const {
  if (uses_eval_ || assigned_by_closures_.contains(variable)) return true;
  return variable->kind == Binding::Kind::Parameter && has_arguments_object(variable->function);
}

bool OperandOrder::needs_copy(const Node* operand, std::span<const Node* const> later, const Node* function) const {
  const Binding* variable = yielded_variable(operand);
  if (variable == nullptr || variable->function != function) return false;
  if (may_change_unseen(variable)) return std::ranges::any_of(later, may_call_function);
  const auto assigns_it = [variable](const Node& node) { return assigned_variable(node) == variable; };
  return std::ranges::any_of(later, [&](const Node* node) { return contains(node, assigns_it); });
}

}  // namespace docfold::js
