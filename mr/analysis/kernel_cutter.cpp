// A kernel is as small as pays. An operator's operands are inputs, since each may have far fewer distinct values than
// what it is made from. A chain of calls stays together, since what passes along it may be changed on the way.
//
// Inputs are worked out first, so only parts that are sure to run can be cut off, and only if nothing in the kernel
// assigns a variable. Any other part, such as a callback, gets the variables and the top-level fields that it names.
#include "mr/analysis/kernel_cutter.h"

#include <algorithm>

#include "mr/analysis/glance.h"
#include "mr/analysis/paths.h"

namespace docfold::mr {
namespace {

void add_once(std::vector<const Node*>& identifiers, const Node& identifier) {
  if (!std::ranges::contains(identifiers, identifier.binding, &Node::binding)) identifiers.push_back(&identifier);
}

/// For a part of the document, which is the same value wherever it is named.
void add_mention(Kernel& kernel, const Node& part) {
  const auto same = std::ranges::find_if(
      kernel.inputs, [&](const KernelInput& input) { return same_expression(input.mentions.front(), &part); });
  (same != kernel.inputs.end() ? *same : kernel.inputs.emplace_back()).mentions.push_back(&part);
}

/// The compiler gives `x.constructor === Array` and the like a meaning only as a whole.
bool reads_inherited(const Node& node) {
  const std::string* name = node.is_access() ? property_name(node) : nullptr;
  return name != nullptr && is_inherited_name(*name);
}

/// Whether all that the node does is apply one operator to values.
bool is_operation(const Node& node) {
  if (node.is(Kind::Unary)) return node.op != Operator::Delete;
  return node.is(Kind::Binary) && node.op != Operator::InstanceOf && !reads_inherited(*node.left());
}

}  // namespace

bool KernelCutter::is_variable(const Node& node) const {
  if (!node.is(Kind::Identifier)) return false;
  if (node.is_global()) return effects_.scratch.contains(node.text);
  return !std::ranges::contains(helpers_, node.binding);
}

bool KernelCutter::is_path(const Node& node) const {
  if (!node.is_access()) return node.is(Kind::This) || is_variable(node);
  return !reads_inherited(node) && is_path(*node.object());
}

bool KernelCutter::assigns_variable(const Node& code) const {
  Kernel uses;
  UseSearch search{uses};
  find_uses(&code, search);
  return !uses.written.empty();
}

Kernel KernelCutter::of_expression(const Node& expression) const {
  Kernel kernel{.expression = &expression};
  UseSearch search{kernel};
  if (is_operation(expression) || (expression.is_access() && is_path(expression))) {
    for (const Node* operand : expression.children) kernel.inputs.push_back({{operand}});
  } else if (assigns_variable(expression) || expression.is(Kind::Function)) {
    find_uses(&expression, search);
    return kernel;
  } else {
    cut_off_inputs(expression, search);
  }
  const auto [glanced, glance] = find_glance(expression, effects_);
  for (KernelInput& input : kernel.inputs) {
    if (input.mentions.size() == 1 && input.mentions.front() == glanced) input.glance = glance;
  }
  return kernel;
}

Kernel KernelCutter::of_statements(Nodes statements) const {
  Kernel kernel{.statements = statements};
  UseSearch search{kernel};
  for (const Node* statement : statements) {
    if (!statement->is(Kind::Declare)) {
      find_uses(statement, search);
      continue;
    }
    for (const Node* declarator : statement->declarators()) {
      if (declarator->value() == nullptr && statement->is(js::Keyword::Var)) continue;
      find_uses(declarator->value(), search);
      search.set_first.insert(declarator->target()->binding);
      if (is_variable(*declarator->target())) add_once(kernel.written, *declarator->target());
    }
  }
  return kernel;
}

bool KernelCutter::is_worked_out_apart(const Node& part) const {
  if (is_path(part) || is_operation(part) || part.is(Kind::Logical) || part.is(Kind::Conditional)) return true;
  if (find_glance(part, effects_).first != nullptr) return true;
  return part.is(Kind::Call) && effects_.is_builtin(*part.callee()) && global_path(*part.callee()).starts_with("Math.");
}

void KernelCutter::cut_off_inputs(const Node& node, UseSearch& search) const {
  for (const Node* part : node.children) {
    if (part == nullptr) continue;
    const bool is_method = node.is_call() && part == node.callee() && part->is_access();
    const bool is_changed = part == node.assigned();
    if (part->is(Kind::Function)) {
      find_uses(part, search);
    } else if (is_method || is_changed || !is_worked_out_apart(*part)) {
      cut_off_inputs(*part, search);
    } else if (is_path(*part) && !js::contains(part, [](const Node& inner) { return inner.is_call(); })) {
      add_mention(search.kernel, *part);
    } else {
      search.kernel.inputs.push_back({{part}});
    }
  }
}

bool KernelCutter::is_document_here(const Node& node, const UseSearch& search) const {
  if (!root_.is(Kind::Function) || !is_document(node, root_, search.this_is_document ? &root_ : nullptr)) return false;
  const auto assigns_it = [&node](const Node& other) {
    return other.assigned() != nullptr && other.assigned()->names(node.binding);
  };
  return node.is(Kind::This) || !js::contains(&root_, assigns_it);
}

void KernelCutter::find_uses(const Node* node, UseSearch& search) const {
  if (node == nullptr) return;
  if (is_document_here(*node, search)) return add_mention(search.kernel, *node);
  if (node->is(Kind::Member) && is_document_here(*node->object(), search) && !reads_inherited(*node))
    return add_mention(search.kernel, *node);
  if (is_variable(*node) && !search.own.contains(node->binding) && !search.set_first.contains(node->binding))
    add_once(search.kernel.read, *node);

  search.own.insert(node->declares.begin(), node->declares.end());
  const Node* target = node->is(Kind::Declarator) ? node->target() : node->assigned();
  if (target != nullptr && is_variable(*target) && !search.own.contains(target->binding))
    add_once(search.kernel.written, *target);

  const bool has_own_this = node->is(Kind::Function) && !node->arrow;
  const bool outside = std::exchange(search.this_is_document, search.this_is_document && !has_own_this);
  for (const Node* part : node->children) {
    const bool is_place =
        part != nullptr && part->is_access() && (part == target || (node->is_call() && part == node->callee()));
    if (is_place) {
      find_uses_in_access(*part, search);
    } else {
      find_uses(part, search);
    }
  }
  search.this_is_document = outside;
}

/// For one that is assigned or called, and so is no value by itself.
void KernelCutter::find_uses_in_access(const Node& access, UseSearch& search) const {
  for (const Node* part : access.children) find_uses(part, search);
}

}  // namespace docfold::mr
