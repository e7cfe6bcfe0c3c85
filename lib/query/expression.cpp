// Literals, paths and variables. The operators are in operators/.
#include "lib/query/expression.h"

#include <algorithm>
#include <chrono>

#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

constexpr std::size_t largest_value = 64 << 20;
constexpr std::size_t most_for_one_document = 512 << 20;

/// Arrays on the way give arrays of what their items have.
Value follow(Evaluation& evaluation, Value value, std::span<const std::string> rest) {
  for (; !rest.empty() && value.is(Type::Document); rest = rest.subspan(1)) value = value.as_document()[rest[0]];
  if (rest.empty()) return value;
  if (!value.is(Type::Array)) return {};
  return evaluation.make(bson::array([&](bson::Builder& found) {
    for (const bson::Element& item : value.as_document()) {
      if (item.value.is(Type::Document)) found.push(follow(evaluation, item.value, rest));
    }
  }));
}

Expression constant(Value value) {
  return [value](Evaluation&) { return value; };
}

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
         largest_value >> 20, most_for_one_document >> 20);
  }
}

Value Evaluation::keep(Type type, std::size_t mark) {
  check_size();
  const Value kept(type, arena_.copy(scratch_.view(mark)).data());
  scratch_.truncate(mark);
  return kept;
}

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

Expression ExpressionCompiler::compile(Value specification) {
  if (specification.is(Type::String) && specification.as_string().starts_with('$'))
    return path(specification.as_string());
  if (specification.is(Type::Document)) return object(specification.as_document());
  if (!specification.is(Type::Array)) return constant(specification);
  return [items = arguments(specification)](Evaluation& evaluation) {
    return evaluation.make(bson::array([&](bson::Builder& out) {
      for (const Expression& item : items) out.push(or_null(item(evaluation)));
    }));
  };
}

std::vector<Expression> ExpressionCompiler::arguments(Value operand) {
  if (!operand.is(Type::Array)) return {compile(operand)};
  std::vector<Expression> list;
  for (const bson::Element& item : operand.as_document()) list.push_back(compile(item.value));
  return list;
}

Expression ExpressionCompiler::with_variables(std::span<const std::string_view> names, Value specification) {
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

Expression ExpressionCompiler::variable(std::string_view name) const {
  if (name == "CURRENT") name = "ROOT";
  if (const auto found = std::find(variables_.rbegin(), variables_.rend(), name); found != variables_.rend()) {
    return [slot = static_cast<std::size_t>(variables_.rend() - found - 1)](Evaluation& evaluation) {
      return evaluation.variables[slot];
    };
  }
  if (const auto found = constants_.named.find(name); found != constants_.named.end()) return constant(found->second);
  if (name == "REMOVE") return constant({});
  if (name != "NOW") fail(ErrorCode{17276}, "Use of undefined variable: {}", name);
  return [now = constants_.now()](Evaluation& evaluation) { return evaluation.make(now); };
}

Expression ExpressionCompiler::path(std::string_view text) const {
  if (text == "$") fail(ErrorCode{16872}, "'$' by itself is not a valid FieldPath");
  const bool from_variable = text.starts_with("$$");
  std::vector<std::string> parts = Path(text.substr(from_variable ? 2 : 1)).parts();
  if (!from_variable) {
    std::ranges::for_each(parts, check_field_name);
    return [parts](Evaluation& evaluation) { return follow(evaluation, evaluation.variables[0], parts); };
  }
  const Expression start = variable(parts.front());
  parts.erase(parts.begin());
  std::ranges::for_each(parts, check_field_name);
  return [start, parts](Evaluation& evaluation) { return follow(evaluation, start(evaluation), parts); };
}

Expression ExpressionCompiler::object(bson::View specification) {
  if (const auto [name, operand] = specification.front(); name.starts_with('$')) {
    if (specification.count() > 1)
      fail(ErrorCode{15983},
           "an object representing an expression must have exactly one field, and this has {} and more", name);
    const Operator& known = find_operator(name);
    return known.compile != nullptr ? known.compile(*this, name, operand) : call(known, operand);
  }
  std::vector<std::pair<std::string_view, Expression>> fields;
  for (const auto& [name, value] : specification) {
    check_field_name(name);
    fields.emplace_back(name, compile(value));
  }
  return [fields](Evaluation& evaluation) {
    return evaluation.make(bson::document([&](bson::Builder& out) {
      for (const auto& [name, value] : fields) out.add(name, value(evaluation));
    }));
  };
}

Expression ExpressionCompiler::call(const Operator& known, Value operand) {
  std::vector<Expression> given;
  if (!known.fields.empty() && operand.is(Type::Document) && !operand.as_document().front().name.starts_with('$')) {
    bson::Options options(known.name, operand.as_document());
    for (std::string_view rest = known.fields; !rest.empty();
         rest.remove_prefix(std::min(rest.find(' '), rest.size() - 1) + 1)) {
      const std::string_view field = rest.substr(0, rest.find(' '));
      const Value value = operand.as_document()[field];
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
  return [&known, given](Evaluation& evaluation) { return known.apply({evaluation, known.name, given}); };
}

Expression compile_expression(Value specification, const Constants& constants) {
  return ExpressionCompiler(constants).compile(specification);
}

}  // namespace docfold::query
