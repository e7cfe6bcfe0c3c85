// Comparisons, conditions and variables.
#include <algorithm>

#include "lib/query/expression_nodes.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

std::weak_ordering order_of(const OperatorCall& call) {
  const ValueView left = call[0];
  const ValueView right = call[1];
  return bson::compare(left, right);
}

template <bool Settles>
ValueView all_or_any(const OperatorCall& call) {
  return boolean(std::ranges::any_of(call.arguments, [&](const Expression& test) {
                   return test(call.evaluation).is_truthy() == Settles;
                 }) == Settles);
}

ValueView if_null(const OperatorCall& call) {
  const ValueView value = call[0];
  return value.is_nullish() ? call[1] : value;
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

class LetNode final : public ExpressionNode {
 public:
  /// The variables' values, and then the body.
  explicit LetNode(std::vector<Expression> parts) : ExpressionNode(std::move(parts)) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    std::vector<ValueView> given;
    for (const Expression& value : values()) given.push_back(value(evaluation));
    return evaluate_with(evaluation, given, body());
  }

 private:
  std::span<const Expression> values() const { return operands().first(operands().size() - 1); }
  const Expression& body() const { return operands().back(); }
};

/// `$map` and `$filter`.
class EachItemNode final : public ExpressionNode {
 public:
  EachItemNode(std::string_view name, Expression input, Expression body)
      : ExpressionNode({std::move(input), std::move(body)}), name_(name), filters_(name == "$filter") {}

  ValueView evaluate(Evaluation& evaluation) const override {
    const ValueView list = input()(evaluation);
    if (list.is_nullish()) return null();
    const bson::View items = OperatorCall{evaluation, name_}.array(list, filters_ ? 28651 : 16883);
    return evaluation.make(bson::array([&](bson::Builder& out) {
      for (const bson::Element& item : items) {
        const ValueView result = evaluate_with(evaluation, {&item.value, 1}, body());
        if (!filters_ || result.is_truthy()) out.push(filters_ ? item.value : or_null(result));
        evaluation.check_size();
      }
    }));
  }

 private:
  const Expression& input() const { return operands()[0]; }
  const Expression& body() const { return operands()[1]; }

  std::string_view name_;
  bool filters_;
};

class ReduceNode final : public ExpressionNode {
 public:
  ReduceNode(Expression input, Expression initial, Expression body)
      : ExpressionNode({std::move(input), std::move(initial), std::move(body)}) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    const ValueView list = input()(evaluation);
    if (list.is_nullish()) return null();
    ValueView total = initial()(evaluation);
    for (const bson::Element& item : OperatorCall{evaluation, "$reduce"}.array(list, 40080))
      total = evaluate_with(evaluation, std::array{total, item.value}, body());
    return total;
  }

 private:
  const Expression& input() const { return operands()[0]; }
  const Expression& initial() const { return operands()[1]; }
  const Expression& body() const { return operands()[2]; }
};

bson::Options fields_of(std::string_view name, ValueView operand) {
  if (!operand.is(Type::Document)) fail(ErrorCode::FailedToParse, "{} takes an object", name);
  return {name, operand.as_document()};
}

/// A field that must be there, though it may be null.
ValueView present(bson::Options& options, ValueView operand, std::string_view field) {
  const ValueView value = operand.as_document()[field];
  return value.is_nullish() && value ? value : options.required(field);
}

Expression conditional(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  std::vector<Expression> parts;
  if (operand.is(Type::Document)) {
    bson::Options options = fields_of(name, operand);
    for (const char* field : {"if", "then", "else"})
      parts.push_back(compiler.compile(present(options, operand, field)));
    options.finish(ErrorCode{17083});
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
    for (const char* field : {"case", "then"}) parts.push_back(compiler.compile(present(fields, branch.value, field)));
    fields.finish(ErrorCode{40063});
  }
  if (parts.empty()) fail(ErrorCode{40068}, "$switch requires at least one branch.");
  const ValueView otherwise = operand.as_document()["default"];
  options.accept({"default"});
  options.finish(ErrorCode{40067});
  if (otherwise) parts.push_back(compiler.compile(otherwise));
  return Expression::of<SwitchNode>(std::move(parts));
}

Expression let(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options options = fields_of(name, operand);
  std::vector<std::string_view> names;
  std::vector<Expression> parts;
  options.required("vars");
  for (const bson::Element& variable : options.document("vars")) {
    names.push_back(variable.name);
    parts.push_back(compiler.compile(variable.value));
  }
  parts.push_back(compiler.with_variables(names, present(options, operand, "in")));
  options.finish(ErrorCode{16875});
  return Expression::of<LetNode>(std::move(parts));
}

Expression each_item(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options options = fields_of(name, operand);
  const bool filters = name == "$filter";
  const Expression input = compiler.compile(present(options, operand, "input"));
  const std::string_view variable = options.string("as").value_or("this");
  const Expression body = compiler.with_variables({&variable, 1}, present(options, operand, filters ? "cond" : "in"));
  options.finish(ErrorCode::FailedToParse);
  return Expression::of<EachItemNode>(name, input, body);
}

Expression reduce(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options options = fields_of(name, operand);
  const Expression input = compiler.compile(present(options, operand, "input"));
  const Expression initial = compiler.compile(present(options, operand, "initialValue"));
  const Expression body =
      compiler.with_variables(std::array<std::string_view, 2>{"value", "this"}, present(options, operand, "in"));
  options.finish(ErrorCode{40076});
  return Expression::of<ReduceNode>(input, initial, body);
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
    {"$ifNull", 2, 2, if_null},
    {.name = "$cond", .compile = conditional},
    {.name = "$switch", .compile = choice},
    {.name = "$let", .compile = let},
    {.name = "$map", .compile = each_item},
    {.name = "$filter", .compile = each_item},
    {.name = "$reduce", .compile = reduce},
    {.name = "$literal", .compile = literal},
};

}  // namespace

Operators logic_operators() { return operators; }

}  // namespace docfold::query
