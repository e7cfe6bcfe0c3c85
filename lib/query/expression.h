#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "lib/base/arena.h"
#include "lib/bson/builder.h"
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
  /// What it reads of the document.
  PathSet paths() const;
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

  virtual PathParts plain_path() const { return {}; }
  std::span<const Expression> operands() const { return operands_; }

 private:
  std::vector<Expression> operands_;
};

inline bson::ValueView Expression::operator()(Evaluation& evaluation) const { return node_->evaluate(evaluation); }

/// Gives `$$NOW` to an expression that is being compiled, or throws Error where that is not allowed.
using Clock = std::function<bson::Date()>;
/// Always gives the time of this call.
Clock stopped_clock();

/// The variables that are fixed before an expression is compiled. All the expressions of one operation are compiled
/// with copies of one of these, and so agree on the time.
struct Constants {
  /// Those of an enclosing `$lookup` or `$merge`, by name. The values are borrowed.
  std::map<std::string, bson::ValueView, std::less<>> named = {};
  Clock now = stopped_clock();
};

/// Throws Error, with MongoDB's code, if it is invalid or uses an operator that is not supported.
Expression compile_expression(bson::ValueView specification, const Constants& constants);

/// Throws Error unless the name can be a field in a pipeline's output.
void check_field_name(std::string_view name);
/// The same for each part of a path.
Path field_path(std::string_view dotted);

}  // namespace docfold::query
