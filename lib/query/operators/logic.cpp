// Comparisons and conditions.
#include <algorithm>

#include "lib/query/expression_nodes.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

std::weak_ordering order_of(const OperatorCall& call) {
  const ValueView left = call[0];
  const ValueView right = call[1];
  return call.collation->compare(left, right);
}

template <bool Settles>
ValueView all_or_any(const OperatorCall& call) {
  return boolean(std::ranges::any_of(call.arguments, [&](const Expression& test) {
                   return test(call.evaluation).is_truthy() == Settles;
                 }) == Settles);
}

ValueView if_null(const OperatorCall& call) {
  for (std::size_t i = 0; i + 1 < call.size(); ++i) {
    if (const ValueView value = call[i]; !value.is_nullish()) return value;
  }
  return call[call.size() - 1];
}

class CondNode final : public ExpressionNode {
 public:
  /// The test, and the results if it is true and if it is false.
  explicit CondNode(std::vector<Expression> parts) : ExpressionNode(std::move(parts)) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    return test()(evaluation).is_truthy() ? if_true()(evaluation) : if_false()(evaluation);
  }

 private:
  const Expression& test() const { return operands()[0]; }
  const Expression& if_true() const { return operands()[1]; }
  const Expression& if_false() const { return operands()[2]; }
};

class SwitchNode final : public ExpressionNode {
 public:
  /// Each branch's test and result, and then the default if there is one.
  explicit SwitchNode(std::vector<Expression> parts) : ExpressionNode(std::move(parts)) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    std::span<const Expression> rest = operands();
    for (; rest.size() >= 2; rest = rest.subspan(2)) {
      if (rest[0](evaluation).is_truthy()) return rest[1](evaluation);
    }
    if (rest.empty())
      fail(ErrorCode{40066}, "$switch could not find a matching branch for an input, and no default was specified.");
    return rest.front()(evaluation);
  }
};

Expression conditional(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  std::vector<Expression> parts;
  if (operand.is(Type::Document)) {
    bson::Options options = fields_of(name, operand);
    for (const char* field : {"if", "then", "else"}) parts.push_back(compiler.compile(options.present(field)));
    finish(options);
  } else if (parts = compiler.arguments(operand); parts.size() != 3) {
    fail(ErrorCode{16020}, "Expression $cond takes exactly 3 arguments");
  }
  return Expression::of<CondNode>(std::move(parts));
}

Expression choice(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options options = fields_of(name, operand);
  std::vector<Expression> parts;
  for (const bson::Element& branch : options.array("branches")) {
    bson::Options fields = fields_of("a branch of $switch", branch.value);
    for (const char* field : {"case", "then"}) parts.push_back(compiler.compile(fields.present(field)));
    finish(fields);
  }
  if (parts.empty()) fail(ErrorCode{40068}, "$switch requires at least one branch.");
  const ValueView otherwise = options.exact("default");
  finish(options);
  if (otherwise) parts.push_back(compiler.compile(otherwise));
  return Expression::of<SwitchNode>(std::move(parts));
}

Expression literal(ExpressionCompiler& /*compiler*/, std::string_view /*name*/, ValueView operand) {
  return Expression::of<ConstantNode>(operand);
}

constexpr Operator operators[] = {
    {"$eq", 2, 2, [](const OperatorCall& call) { return boolean(order_of(call) == 0); }},
    {"$ne", 2, 2, [](const OperatorCall& call) { return boolean(order_of(call) != 0); }},
    {"$lt", 2, 2, [](const OperatorCall& call) { return boolean(order_of(call) < 0); }},
    {"$lte", 2, 2, [](const OperatorCall& call) { return boolean(order_of(call) <= 0); }},
    {"$gt", 2, 2, [](const OperatorCall& call) { return boolean(order_of(call) > 0); }},
    {"$gte", 2, 2, [](const OperatorCall& call) { return boolean(order_of(call) >= 0); }},
    {"$cmp", 2, 2,
     [](const OperatorCall& call) {
       const std::weak_ordering order = order_of(call);
       return call.make(order < 0 ? -1 : order > 0 ? 1 : 0);
     }},
    {"$and", 0, Operator::many, all_or_any<false>},
    {"$or", 0, Operator::many, all_or_any<true>},
    {"$not", 1, 1, [](const OperatorCall& call) { return boolean(!call[0].is_truthy()); }},
    {"$ifNull", 2, Operator::many, if_null},
    {.name = "$cond", .compile = conditional},
    {.name = "$switch", .compile = choice},
    {.name = "$literal", .compile = literal},
    {.name = "$const", .compile = literal},
};

}  // namespace

Operators logic_operators() { return operators; }

}  // namespace docfold::query
