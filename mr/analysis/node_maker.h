#pragma once

#include "lib/js/syntax/tree.h"
#include "mr/analysis/shapes.h"

namespace docfold::mr {

/// Makes the nodes that rewriting a reducer needs. Errors in them are reported at the reducer's start.
class NodeMaker {
 public:
  explicit NodeMaker(js::Tree& reducer) : tree_(reducer), function_(reducer.function()) {}

  Node* make(Kind kind, std::vector<Node*> children = {}) const {
    return tree_.make(kind, function_->span, std::move(children));
  }
  Node* operation(Kind kind, Operator op, std::vector<Node*> operands) const {
    return tree_.make_operation(kind, op, function_->span, std::move(operands));
  }
  Node* intrinsic(Intrinsic which, std::vector<Node*> arguments = {}) const {
    return tree_.make_intrinsic(which, function_->span, std::move(arguments));
  }
  Node* name(Binding* variable) const { return tree_.refer_to(variable, function_->span); }
  Node* assign(Node* target, Node* value, Operator op = Operator::None) const {
    return operation(Kind::Assign, op, {target, value});
  }
  Node* member(Node* object, std::string name) const {
    return tree_.make(Kind::Member, function_->span, {object}, std::move(name));
  }
  Node* statement(Node* expression) const { return make(Kind::Expression, {expression}); }
  Node* number(double value) const {
    Node* literal = make(Kind::Number);
    literal->number = value;
    return literal;
  }
  /// A node like this one, with the same children.
  Node* copy(const Node& node) const {
    Node* twin = make(node.kind);
    *twin = node;
    return twin;
  }
  /// A variable of the reducer that no script names.
  Binding* new_variable() const {
    return function_->declares.emplace_back(
        tree_.make_binding({.name = js::unique_name("pass"), .kind = Binding::Kind::Var}));
  }

 private:
  js::Tree& tree_;
  Node* function_;
};

}  // namespace docfold::mr
