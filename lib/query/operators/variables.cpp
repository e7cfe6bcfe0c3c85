// The operators that give their body a variable.
#include <array>

#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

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
  EachItemNode(std::string_view name, Expression input, Expression body, Expression limit)
      : ExpressionNode({std::move(input), std::move(body), std::move(limit)}),
        name_(name),
        filters_(name == "$filter") {}

  ValueView evaluate(Evaluation& evaluation) const override {
    const OperatorCall call{evaluation, name_, operands()};
    const ValueView list = call[Input];
    if (list.is_nullish()) return null();
    const bson::View items = call.array(list, filters_ ? 28651 : 16883);
    const ValueView limit = call[Limit];
    const std::int64_t most = limit.is_nullish() ? INT64_MAX : call.integer(limit, 327391);
    if (most < 1) fail(ErrorCode{327392}, "the limit of $filter must be above 0");
    return evaluation.make(bson::array([&](bson::Builder& out) {
      for (const bson::Element& item : items) {
        if (out.count() == most) return;
        const ValueView result = evaluate_with(evaluation, {&item.value, 1}, operands()[Body]);
        if (!filters_ || result.is_truthy()) out.push(filters_ ? item.value : or_null(result));
        evaluation.check_size();
      }
    }));
  }

 private:
  enum Operand : std::size_t { Input, Body, Limit };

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

Expression let(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options options = fields_of(name, operand);
  std::vector<std::string_view> names;
  std::vector<Expression> parts;
  options.required("vars");
  for (const bson::Element& variable : options.document("vars")) {
    names.push_back(variable.name);
    parts.push_back(compiler.compile(variable.value));
  }
  parts.push_back(compiler.with_variables(names, options.present("in")));
  finish(options);
  return Expression::of<LetNode>(std::move(parts));
}

Expression each_item(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options options = fields_of(name, operand);
  const bool filters = name == "$filter";
  const Expression input = compiler.compile(options.present("input"));
  const std::string_view variable = options.exact("as") ? options.required_string("as") : "this";
  const Expression body = compiler.with_variables({&variable, 1}, options.present(filters ? "cond" : "in"));
  const ValueView limit = filters ? options.value("limit") : ValueView();
  finish(options);
  return Expression::of<EachItemNode>(name, input, body, limit ? compiler.compile(limit) : Expression());
}

Expression reduce(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options options = fields_of(name, operand);
  const Expression input = compiler.compile(options.present("input"));
  const Expression initial = compiler.compile(options.present("initialValue"));
  const Expression body =
      compiler.with_variables(std::array<std::string_view, 2>{"value", "this"}, options.present("in"));
  finish(options);
  return Expression::of<ReduceNode>(input, initial, body);
}

constexpr Operator operators[] = {
    {.name = "$let", .compile = let},
    {.name = "$map", .compile = each_item},
    {.name = "$filter", .compile = each_item},
    {.name = "$reduce", .compile = reduce},
};

}  // namespace

Operators variable_operators() { return operators; }

}  // namespace docfold::query
