#pragma once

#include <memory>
#include <string>

#include "lib/base/arena.h"
#include "lib/query/constants.h"
#include "lib/query/path.h"

namespace docfold::query {

/// What evaluating expressions needs. Values that it makes last until the next `start`. Not thread-safe.
class Evaluation {
 public:
  void start(bson::View document) {
    arena_.reset();
    variables.clear();
    variables.push_back(document.value());
  }

  /// A value with any content that bson::Builder takes. The content may itself make values.
  bson::ValueView make(const auto& content) {
    const std::size_t mark = scratch_.size();
    const bson::Type type = bson::write(scratch_, content);
    return keep(type, mark);
  }

  /// Throws Error if a value under construction has grown too large. Call it in loops that build one.
  void check_size() const;

  /// `$$ROOT`, and then the variables of the `$let`s, `$map`s and their kin that are under way.
  std::vector<bson::ValueView> variables;

 private:
  bson::ValueView keep(bson::Type type, std::size_t mark);

  Arena arena_;
  Buffer scratch_;
};

class ExpressionNode;

/// A compiled aggregation expression: a shared tree of nodes. It borrows its specification. Safe to call from many
/// threads.
class Expression {
 public:
  /// An optional operand that was left out. It cannot be called.
  Expression() = default;
  template <class NodeType>
  static Expression of(auto&&... arguments) {
    Expression expression;
    expression.node_ = std::make_shared<const NodeType>(std::forward<decltype(arguments)>(arguments)...);
    return expression;
  }

  explicit operator bool() const { return node_ != nullptr; }
  bson::ValueView operator()(Evaluation& evaluation) const;
  /// What it reads of the document. One that may give two values for one document counts as reading everything, so
  /// that nobody works it out once for many.
  PathSet paths() const;
  bool reads_document() const;
  /// Its value, if that was known as it was compiled.
  std::optional<bson::ValueView> constant() const;
  /// Empty unless it is just `"$a.b"`.
  PathParts plain_path() const;

 private:
  std::shared_ptr<const ExpressionNode> node_;
};

/// Every expression that a node evaluates is among its operands, so that no new kind of node can hide a read.
class ExpressionNode {
 public:
  explicit ExpressionNode(std::vector<Expression> operands = {}) : operands_(std::move(operands)) {}
  virtual ~ExpressionNode() = default;

  virtual bson::ValueView evaluate(Evaluation& evaluation) const = 0;
  /// Adds what it reads of the document itself, and not through its operands.
  virtual void add_paths(PathSet& /*paths*/) const {}
  /// Whether it may give another value when its operands give the same.
  virtual bool varies() const { return false; }

  virtual PathParts plain_path() const { return {}; }
  virtual std::optional<bson::ValueView> constant() const { return std::nullopt; }
  std::span<const Expression> operands() const { return operands_; }

 private:
  std::vector<Expression> operands_;
};

inline bson::ValueView Expression::operator()(Evaluation& evaluation) const { return node_->evaluate(evaluation); }

/// Throws Error, with MongoDB's code, if it is invalid or uses an operator that is not supported.
Expression compile_expression(bson::ValueView specification, const Constants& constants);
/// Its value for the empty document.
bson::OwnedValue evaluate_alone(const Expression& expression);

/// Throws Error unless the name can be a field in a pipeline's output.
void check_field_name(std::string_view name);
/// The same for each part of a path.
Path field_path(std::string_view dotted);

}  // namespace docfold::query
