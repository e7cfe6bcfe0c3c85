// Comparisons, conditions and variables.
#include <algorithm>

#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

std::weak_ordering order_of(const Call& call) {
  const Value left = call[0];
  const Value right = call[1];
  return bson::compare(left, right);
}

template <bool Settles>
Value all_or_any(const Call& call) {
  return boolean(std::ranges::any_of(call.arguments, [&](const Expression& test) {
                   return test(call.evaluation).is_truthy() == Settles;
                 }) == Settles);
}

Value if_null(const Call& call) {
  const Value value = call[0];
  return value.is_nullish() ? call[1] : value;
}

bson::Options fields_of(std::string_view name, Value operand) {
  if (!operand.is(Type::Document)) fail(ErrorCode::FailedToParse, "{} takes an object", name);
  return {name, operand.as_document()};
}

/// A field that must be there, though it may be null.
Value present(bson::Options& options, Value operand, std::string_view field) {
  const Value value = operand.as_document()[field];
  return value.is_nullish() && value ? value : options.required(field);
}

Expression conditional(ExpressionCompiler& compiler, std::string_view name, Value operand) {
  std::vector<Expression> parts;
  if (operand.is(Type::Document)) {
    bson::Options options = fields_of(name, operand);
    for (const char* field : {"if", "then", "else"})
      parts.push_back(compiler.compile(present(options, operand, field)));
    options.finish(ErrorCode{17083});
  } else if (parts = compiler.arguments(operand); parts.size() != 3) {
    fail(ErrorCode{16020}, "Expression $cond takes exactly 3 arguments");
  }
  return [parts](Evaluation& evaluation) { return parts[parts[0](evaluation).is_truthy() ? 1 : 2](evaluation); };
}

Expression choice(ExpressionCompiler& compiler, std::string_view name, Value operand) {
  bson::Options options = fields_of(name, operand);
  std::vector<std::pair<Expression, Expression>> branches;
  for (const bson::Element& branch : options.array("branches")) {
    bson::Options fields = fields_of("a branch of $switch", branch.value);
    branches.emplace_back(compiler.compile(present(fields, branch.value, "case")),
                          compiler.compile(present(fields, branch.value, "then")));
    fields.finish(ErrorCode{40063});
  }
  if (branches.empty()) fail(ErrorCode{40068}, "$switch requires at least one branch.");
  const Value otherwise = operand.as_document()["default"];
  options.accept({"default"});
  options.finish(ErrorCode{40067});
  return [branches, fallback = otherwise ? compiler.compile(otherwise) : Expression()](Evaluation& evaluation) {
    for (const auto& [test, result] : branches) {
      if (test(evaluation).is_truthy()) return result(evaluation);
    }
    if (!fallback)
      fail(ErrorCode{40066}, "$switch could not find a matching branch for an input, and no default was specified.");
    return fallback(evaluation);
  };
}

Expression let(ExpressionCompiler& compiler, std::string_view name, Value operand) {
  bson::Options options = fields_of(name, operand);
  std::vector<std::string_view> names;
  std::vector<Expression> values;
  options.required("vars");
  for (const bson::Element& variable : options.document("vars")) {
    names.push_back(variable.name);
    values.push_back(compiler.compile(variable.value));
  }
  const Expression body = compiler.with_variables(names, present(options, operand, "in"));
  options.finish(ErrorCode{16875});
  return [values, body](Evaluation& evaluation) {
    std::vector<Value> given;
    for (const Expression& value : values) given.push_back(value(evaluation));
    return evaluate_with(evaluation, given, body);
  };
}

/// `$map` and `$filter`.
Expression each_item(ExpressionCompiler& compiler, std::string_view name, Value operand) {
  bson::Options options = fields_of(name, operand);
  const bool filters = name == "$filter";
  const Expression input = compiler.compile(present(options, operand, "input"));
  const std::string_view variable = options.string("as").value_or("this");
  const Expression body = compiler.with_variables({&variable, 1}, present(options, operand, filters ? "cond" : "in"));
  options.finish(ErrorCode::FailedToParse);
  return [=](Evaluation& evaluation) {
    const Value list = input(evaluation);
    if (list.is_nullish()) return null();
    const bson::View items = Call{evaluation, name}.array(list, filters ? 28651 : 16883);
    return evaluation.make(bson::array([&](bson::Builder& out) {
      for (const bson::Element& item : items) {
        const Value result = evaluate_with(evaluation, {&item.value, 1}, body);
        if (!filters || result.is_truthy()) out.push(filters ? item.value : or_null(result));
        evaluation.check_size();
      }
    }));
  };
}

Expression reduce(ExpressionCompiler& compiler, std::string_view name, Value operand) {
  bson::Options options = fields_of(name, operand);
  const Expression input = compiler.compile(present(options, operand, "input"));
  const Expression initial = compiler.compile(present(options, operand, "initialValue"));
  const Expression body =
      compiler.with_variables(std::array<std::string_view, 2>{"value", "this"}, present(options, operand, "in"));
  options.finish(ErrorCode{40076});
  return [=](Evaluation& evaluation) {
    const Value list = input(evaluation);
    if (list.is_nullish()) return null();
    Value total = initial(evaluation);
    for (const bson::Element& item : Call{evaluation, name}.array(list, 40080))
      total = evaluate_with(evaluation, std::array{total, item.value}, body);
    return total;
  };
}

constexpr Operator operators[] = {
    {"$eq", 2, 2, [](const Call& call) { return boolean(order_of(call) == 0); }},
    {"$ne", 2, 2, [](const Call& call) { return boolean(order_of(call) != 0); }},
    {"$lt", 2, 2, [](const Call& call) { return boolean(order_of(call) < 0); }},
    {"$lte", 2, 2, [](const Call& call) { return boolean(order_of(call) <= 0); }},
    {"$gt", 2, 2, [](const Call& call) { return boolean(order_of(call) > 0); }},
    {"$gte", 2, 2, [](const Call& call) { return boolean(order_of(call) >= 0); }},
    {"$cmp", 2, 2,
     [](const Call& call) {
       const std::weak_ordering order = order_of(call);
       return call.make(order < 0 ? -1 : order > 0 ? 1 : 0);
     }},
    {"$and", 0, Operator::many, all_or_any<false>},
    {"$or", 0, Operator::many, all_or_any<true>},
    {"$not", 1, 1, [](const Call& call) { return boolean(!call[0].is_truthy()); }},
    {"$ifNull", 2, 2, if_null},
    {.name = "$cond", .compile = conditional},
    {.name = "$switch", .compile = choice},
    {.name = "$let", .compile = let},
    {.name = "$map", .compile = each_item},
    {.name = "$filter", .compile = each_item},
    {.name = "$reduce", .compile = reduce},
    {.name = "$literal",
     .compile = [](ExpressionCompiler&, std::string_view, Value operand) -> Expression {
       return [operand](Evaluation&) { return operand; };
     }},
};

}  // namespace

Operators logic_operators() { return operators; }

}  // namespace docfold::query
