// Compiles an expression into a tree. The nodes are in expression_nodes.h, and the operators in operators/.
#include "lib/query/expression.h"

#include <algorithm>

#include "lib/base/text.h"
#include "lib/query/expression_nodes.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

constexpr std::size_t mebibyte = 1 << 20;
constexpr std::size_t largest_value = 64 * mebibyte;
constexpr std::size_t most_for_one_document = 512 * mebibyte;

/// An operator of the tables, applied to its arguments.
class OperatorNode final : public ExpressionNode {
 public:
  OperatorNode(const Operator& known, std::vector<Expression> arguments, locale::Collation collation)
      : ExpressionNode(std::move(arguments)), operator_(known), collation_(std::move(collation)) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    return operator_.apply({evaluation, operator_.name, operands(), &collation_});
  }

 private:
  const Operator& operator_;
  locale::Collation collation_;
};

const Operator& find_operator(std::string_view name) {
  for (const Operators family :
       {logic_operators(), arithmetic_operators(), string_operators(), array_operators(), date_operators(),
        variable_operators(), accumulating_operators(), conversion_operators(), object_operators(), set_operators(),
        date_text_operators(), pattern_operators(), real_operators(), varying_operators()}) {
    if (const auto found = std::ranges::find(family, name, &Operator::name); found != family.end()) return *found;
  }
  fail(ErrorCode::InvalidPipelineOperator, "Unrecognized or unsupported expression '{}'", name);
}

/// Works a node out now if its operands are known. One that fails is left, since no document may reach it.
template <class NodeType>
Expression folded(const std::vector<Expression>& operands, const auto&... arguments) {
  Expression expression = Expression::of<NodeType>(arguments...);
  if (!std::ranges::all_of(operands, [](const Expression& operand) { return !operand || operand.constant(); }))
    return expression;
  try {
    return Expression::of<ConstantNode>(evaluate_alone(expression));
  } catch (const Error&) {
    return expression;
  }
}

}  // namespace

void Evaluation::check_size() const {
  if (scratch_.size() > largest_value || arena_.used() > most_for_one_document) {
    fail(ErrorCode::ExceededMemoryLimit, "an expression made a value of over {} MiB, or over {} MiB in all",
         largest_value / mebibyte, most_for_one_document / mebibyte);
  }
}

ValueView Evaluation::keep(Type type, std::size_t mark) {
  check_size();
  const ValueView kept(type, arena_.copy(scratch_.view(mark)).data());
  scratch_.truncate(mark);
  return kept;
}

PathSet Expression::paths() const {
  PathSet paths;
  if (!node_) return paths;
  if (node_->varies()) return PathSet::everything();
  node_->add_paths(paths);
  for (const Expression& operand : node_->operands()) paths.add(operand.paths());
  return paths;
}

bool Expression::reads_document() const {
  if (!node_) return false;
  PathSet own;
  node_->add_paths(own);
  return own.is_everything() || !own.branches().empty() ||
         std::ranges::any_of(node_->operands(), &Expression::reads_document);
}

PathParts Expression::plain_path() const { return node_->plain_path(); }

std::optional<ValueView> Expression::constant() const { return node_->constant(); }

bson::OwnedValue evaluate_alone(const Expression& expression) {
  Evaluation evaluation;
  evaluation.start({});
  return bson::OwnedValue(expression(evaluation));
}

void check_field_name(std::string_view name) {
  if (name.empty()) fail(ErrorCode{15998}, "FieldPath field names may not be empty strings.");
  if (name.starts_with('$') && name != "$id" && name != "$ref" && name != "$db") {
    fail(ErrorCode{16410}, "FieldPath field names may not start with '$': {}", name);
  }
  if (name.contains('\0')) fail(ErrorCode{16411}, "FieldPath field names may not contain a NUL.");
  if (name.contains('.')) fail(ErrorCode{16412}, "FieldPath field names may not contain '.': {}", name);
}

Path field_path(std::string_view dotted) {
  Path path(dotted);
  std::ranges::for_each(path.parts(), check_field_name);
  return path;
}

Expression ExpressionCompiler::compile(ValueView specification) {
  if (specification.is(Type::String) && specification.as_string().starts_with('$'))
    return path(specification.as_string());
  if (specification.is(Type::Document)) return object(specification.as_document());
  if (!specification.is(Type::Array)) return Expression::of<ConstantNode>(specification);
  const std::vector<Expression> items = arguments(specification);
  return folded<ArrayNode>(items, items);
}

std::vector<Expression> ExpressionCompiler::arguments(ValueView operand) {
  if (!operand.is(Type::Array)) return {compile(operand)};
  std::vector<Expression> list;
  for (const bson::Element& item : operand.as_document()) list.push_back(compile(item.value));
  return list;
}

Expression ExpressionCompiler::with_variables(std::span<const std::string_view> names, ValueView specification) {
  for (const std::string_view name : names) {
    check_variable_name(name);
    variables_.push_back(name);
  }
  Expression compiled = compile(specification);
  variables_.resize(variables_.size() - names.size());
  return compiled;
}

Expression ExpressionCompiler::constant_named(std::string_view name) const {
  if (const auto found = constants_.named.find(name); found != constants_.named.end())
    return Expression::of<ConstantNode>(found->second);
  if (name == "REMOVE") return Expression::of<ConstantNode>(ValueView());
  if (name != "NOW") fail(ErrorCode{17276}, "Use of undefined variable: {}", name);
  return Expression::of<ConstantNode>(bson::make_value(constants_.now()));
}

Expression ExpressionCompiler::variable(std::string_view name, std::vector<std::string> parts) const {
  const auto innermost = std::find(variables_.rbegin(), variables_.rend(), name);
  if (innermost == variables_.rend() && name == "CURRENT") return variable("ROOT", std::move(parts));
  if (innermost == variables_.rend()) {
    const Expression start = constant_named(name);
    return parts.empty() ? start : folded<ConstantPathNode>({}, start, parts);
  }
  if (name == "ROOT" && parts.empty() && constants_.has_text_score) return Expression::of<RootWithoutScoreNode>();
  return Expression::of<VariablePathNode>(static_cast<std::size_t>(variables_.rend() - innermost - 1),
                                          std::move(parts));
}

Expression ExpressionCompiler::path(std::string_view text) const {
  if (text == "$") fail(ErrorCode{16872}, "'$' by itself is not a valid FieldPath");
  if (!text.starts_with("$$")) return variable("CURRENT", field_path(text.substr(1)).parts());
  const std::size_t dot = text.find('.');
  return variable(text.substr(0, dot).substr(2), dot == std::string_view::npos
                                                     ? std::vector<std::string>()
                                                     : field_path(text.substr(dot + 1)).parts());
}

Expression ExpressionCompiler::object(bson::View specification) {
  if (const auto [name, operand] = specification.front(); name.starts_with('$')) {
    if (specification.count() > 1)
      fail(ErrorCode{15983},
           "an object representing an expression must have exactly one field, and this has {} and more", name);
    const Operator& known = find_operator(name);
    return known.compile != nullptr ? known.compile(*this, name, operand) : call(known, operand);
  }
  std::vector<std::string_view> names;
  std::vector<Expression> values;
  for (const auto& [name, value] : specification) {
    check_field_name(name);
    names.push_back(name);
    values.push_back(compile(value));
  }
  return folded<ObjectNode>(values, names, values);
}

Expression ExpressionCompiler::call(const Operator& known, ValueView operand) {
  std::vector<Expression> given;
  if (!known.fields.empty() && operand.is(Type::Document) && !operand.as_document().front().name.starts_with('$')) {
    bson::Options options(known.name, operand.as_document());
    for (const std::string_view field : words_of(known.fields)) {
      const ValueView value = operand.as_document()[field];
      if (!value && given.size() < known.fewest) options.required(field);
      options.accept({field});
      given.push_back(value ? compile(value) : Expression());
    }
    options.finish(ErrorCode::FailedToParse, bson::Options::Nulls::Count);
  } else if (known.fields.empty() || (known.fewest == 1 && known.most == 1)) {
    // Where there are fields, `{$year: "$at"}` is short for `{$year: {date: "$at"}}`.
    given = arguments(operand);
  } else {
    fail(ErrorCode::FailedToParse, "{} takes an object with the fields: {}", known.name, known.fields);
  }
  if (given.size() < known.fewest || (given.size() > known.most && (known.fields.empty() || operand.is(Type::Array)))) {
    fail(ErrorCode{known.fewest == known.most ? 16020 : 28667}, "Expression {} cannot take {} arguments", known.name,
         given.size());
  }
  return call(known, given);
}

Expression ExpressionCompiler::call(const Operator& known, const std::vector<Expression>& given) const {
  if (known.check != nullptr) known.check(known.name, given);
  return folded<OperatorNode>(given, known, given, constants_.collation);
}

Expression compile_expression(ValueView specification, const Constants& constants) {
  return ExpressionCompiler(constants).compile(specification);
}

}  // namespace docfold::query
