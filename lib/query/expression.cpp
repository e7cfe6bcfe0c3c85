// Compiles an expression into a tree. The nodes are in expression_nodes.h, and the operators in operators/.
#include "lib/query/expression.h"

#include <algorithm>
#include <chrono>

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
  OperatorNode(const Operator& known, std::vector<Expression> arguments)
      : ExpressionNode(std::move(arguments)), operator_(known) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    return operator_.apply({evaluation, operator_.name, operands()});
  }

 private:
  const Operator& operator_;
};

const Operator& find_operator(std::string_view name) {
  for (const Operators family : {logic_operators(), arithmetic_operators(), string_operators(), array_operators(),
                                 set_operators(), date_operators(), conversion_operators()}) {
    if (const auto found = std::ranges::find(family, name, &Operator::name); found != family.end()) return *found;
  }
  fail(ErrorCode::InvalidPipelineOperator, "Unrecognized or unsupported expression '{}'", name);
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
  node_->add_paths(paths);
  for (const Expression& operand : node_->operands()) paths.add(operand.paths());
  return paths;
}

PathParts Expression::plain_path() const { return node_->plain_path(); }

Clock stopped_clock() {
  const bson::Date now{std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1)};
  return [now] { return now; };
}

void check_field_name(std::string_view name) {
  if (name.empty()) fail(ErrorCode{15998}, "FieldPath field names may not be empty strings.");
  if (name.starts_with('$') && name != "$id" && name != "$ref" && name != "$db") {
    fail(ErrorCode{16410}, "FieldPath field names may not start with '$': {}", name);
  }
  if (name.find('.') != std::string_view::npos)
    fail(ErrorCode{16412}, "FieldPath field names may not contain '.': {}", name);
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
  return Expression::of<ArrayNode>(arguments(specification));
}

std::vector<Expression> ExpressionCompiler::arguments(ValueView operand) {
  if (!operand.is(Type::Array)) return {compile(operand)};
  std::vector<Expression> list;
  for (const bson::Element& item : operand.as_document()) list.push_back(compile(item.value));
  return list;
}

Expression ExpressionCompiler::with_variables(std::span<const std::string_view> names, ValueView specification) {
  for (const std::string_view name : names) {
    if (name.empty() || !((name[0] >= 'a' && name[0] <= 'z') || name[0] < 0) ||
        name.find_first_of(".$ -") != std::string_view::npos) {
      fail(ErrorCode{16867}, "'{}' is not a valid name for a variable: start it with a lowercase letter", name);
    }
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
  return Expression::of<NowNode>(constants_.now());
}

Expression ExpressionCompiler::path(std::string_view text) const {
  if (text == "$") fail(ErrorCode{16872}, "'$' by itself is not a valid FieldPath");
  if (!text.starts_with("$$")) return Expression::of<VariablePathNode>(root_slot, field_path(text.substr(1)).parts());

  const Path whole(text.substr(2));
  const std::string name = whole[0] == "CURRENT" ? "ROOT" : whole[0];
  const auto innermost = std::find(variables_.rbegin(), variables_.rend(), name);
  const Expression constant = innermost == variables_.rend() ? constant_named(name) : Expression();
  const std::vector<std::string> parts(whole.parts().begin() + 1, whole.parts().end());
  std::ranges::for_each(parts, check_field_name);
  if (constant) return Expression::of<ConstantPathNode>(constant, parts);
  return Expression::of<VariablePathNode>(static_cast<std::size_t>(variables_.rend() - innermost - 1), parts);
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
  return Expression::of<ObjectNode>(std::move(names), std::move(values));
}

Expression ExpressionCompiler::call(const Operator& known, ValueView operand) {
  std::vector<Expression> given;
  if (!known.fields.empty() && operand.is(Type::Document) && !operand.as_document().front().name.starts_with('$')) {
    bson::Options options(known.name, operand.as_document());
    for (std::string_view rest = known.fields; !rest.empty();
         rest.remove_prefix(std::min(rest.find(' '), rest.size() - 1) + 1)) {
      const std::string_view field = rest.substr(0, rest.find(' '));
      const ValueView value = operand.as_document()[field];
      if (!value && given.size() < known.fewest) options.required(field);
      options.accept({field});
      given.push_back(value ? compile(value) : Expression());
    }
    options.finish(ErrorCode::FailedToParse);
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
  return Expression::of<OperatorNode>(known, std::move(given));
}

Expression compile_expression(ValueView specification, const Constants& constants) {
  return ExpressionCompiler(constants).compile(specification);
}

}  // namespace docfold::query
