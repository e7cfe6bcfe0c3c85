#pragma once

#include "lib/query/expression.h"

/// The nodes of an expression that are not operators.
namespace docfold::query {

/// `$$ROOT` is the first of an Evaluation's variables.
inline constexpr std::size_t root_slot = 0;

class ConstantNode final : public ExpressionNode {
 public:
  /// Borrows the value.
  explicit ConstantNode(bson::ValueView value) : value_(value) {}

  bson::ValueView evaluate(Evaluation& /*evaluation*/) const override { return value_; }

 private:
  bson::ValueView value_;
};

/// `$$NOW`. Its value is made in the evaluation, and so may outlive the expression.
class NowNode final : public ExpressionNode {
 public:
  explicit NowNode(bson::Date now) : now_(now) {}

  bson::ValueView evaluate(Evaluation& evaluation) const override { return evaluation.make(now_); }

 private:
  bson::Date now_;
};

/// `$a.b`, `$$name` or `$$name.a.b`. Arrays on the way give arrays of what their items have.
class VariablePathNode final : public ExpressionNode {
 public:
  VariablePathNode(std::size_t slot, std::vector<std::string> parts) : slot_(slot), parts_(std::move(parts)) {}

  bson::ValueView evaluate(Evaluation& evaluation) const override;
  void add_paths(PathSet& paths) const override;
  PathParts plain_path() const override { return slot_ == root_slot ? PathParts(parts_) : PathParts(); }

 private:
  std::size_t slot_;
  std::vector<std::string> parts_;
};

/// The same from a variable that was fixed before compiling.
class ConstantPathNode final : public ExpressionNode {
 public:
  ConstantPathNode(Expression start, std::vector<std::string> parts)
      : ExpressionNode({std::move(start)}), parts_(std::move(parts)) {}

  bson::ValueView evaluate(Evaluation& evaluation) const override;

 private:
  std::vector<std::string> parts_;
};

class ArrayNode final : public ExpressionNode {
 public:
  explicit ArrayNode(std::vector<Expression> items) : ExpressionNode(std::move(items)) {}

  bson::ValueView evaluate(Evaluation& evaluation) const override;
};

class ObjectNode final : public ExpressionNode {
 public:
  ObjectNode(std::vector<std::string_view> names, std::vector<Expression> values)
      : ExpressionNode(std::move(values)), names_(std::move(names)) {}

  bson::ValueView evaluate(Evaluation& evaluation) const override;

 private:
  std::vector<std::string_view> names_;
};

}  // namespace docfold::query
