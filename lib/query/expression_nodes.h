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
  explicit ConstantNode(SharedValue value) : owner_(std::move(value)), value_(owner_->get()) {}
  explicit ConstantNode(bson::OwnedValue value)
      : ConstantNode(std::make_shared<const bson::OwnedValue>(std::move(value))) {}

  bson::ValueView evaluate(Evaluation& /*evaluation*/) const override { return value_; }
  std::optional<bson::ValueView> constant() const override { return value_; }

 private:
  SharedValue owner_;
  bson::ValueView value_;
};

/// `$$ROOT`, where documents carry a score.
class RootWithoutScoreNode final : public ExpressionNode {
 public:
  bson::ValueView evaluate(Evaluation& evaluation) const override;
  void add_paths(PathSet& paths) const override { paths = PathSet::everything(); }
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
