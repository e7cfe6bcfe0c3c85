#pragma once

#include <span>
#include <unordered_set>

#include "lib/js/syntax/tree.h"

namespace docfold::js {

/// Duktape keeps a function's variables in registers. Where one is the left operand of an operator, or the subject of a
/// `switch`, it reads the register only after the other operands have run, so that with `i = 1`, `i + i++` is 3. This
/// finds the operands for which that could show, which lowering then copies.
class OperandOrder {
 public:
  explicit OperandOrder(const Tree& tree);

  /// Whether running `later` may change the variable that `operand` yields. Both are directly in `function`.
  bool needs_copy(const Node* operand, std::span<const Node* const> later, const Node* function) const;

 private:
  void survey(const Node* node, const Node* function);
  bool may_change_unseen(const Binding* variable) const;

  std::unordered_set<const Binding*> assigned_by_closures_;
  bool uses_eval_ = false;
};

}  // namespace docfold::js
