#pragma once

#include <span>

#include "lib/base/fail.h"
#include "lib/bson/key.h"
#include "lib/bson/options.h"
#include "lib/query/expression.h"

/// The operators of aggregation expressions, a file for each family.
namespace docfold::query {

using bson::Type;
using bson::ValueView;

inline ValueView null() { return ValueView(Type::Null); }
inline ValueView or_null(ValueView value) { return value ? value : null(); }
inline ValueView boolean(bool truth) { return ValueView(Type::Boolean, truth ? "\1" : "\0"); }

/// One application of an operator. Each argument is evaluated when it is asked for.
struct OperatorCall {
  Evaluation& evaluation;
  std::string_view name;
  std::span<const Expression> arguments = {};
  const locale::Collation* collation = nullptr;

  std::size_t size() const { return arguments.size(); }
  bool has(std::size_t index) const { return index < size() && arguments[index]; }
  ValueView operator[](std::size_t index) const { return has(index) ? arguments[index](evaluation) : ValueView(); }
  ValueView make(const auto& content) const { return evaluation.make(content); }

  ValueView make_array(std::span<const ValueView> items) const {
    return make(bson::array([&](bson::Builder& out) {
      for (const ValueView item : items) {
        out.push(item);
        evaluation.check_size();
      }
    }));
  }

  /// Throws Error, with this code, unless `holds`.
  void require(bool holds, int code, std::string_view wanted, ValueView given) const {
    if (!holds) fail(static_cast<ErrorCode>(code), "{} needs {}, not {}", name, wanted, type_name(given.type()));
  }
  bson::View array(ValueView given, int code) const {
    require(given.is(Type::Array), code, "an array", given);
    return given.as_document();
  }
  std::string_view string(ValueView given, int code) const {
    require(given.is(Type::String), code, "a string", given);
    return given.as_string();
  }
  std::int64_t long_integer(ValueView given, int code) const {
    const std::optional<std::int64_t> number = given.exact_integer();
    require(number.has_value(), code, "a whole number of 64 bits", given);
    return number.value_or(0);
  }
  std::int32_t integer(ValueView given, int code) const {
    const std::int64_t number = given.exact_integer().value_or(INT64_MAX);
    require(std::in_range<std::int32_t>(number), code, "a whole number of 32 bits", given);
    return static_cast<std::int32_t>(number);
  }
};

class ExpressionCompiler;

struct Operator {
  static constexpr std::size_t many = SIZE_MAX;

  std::string_view name;
  std::size_t fewest = 0;
  std::size_t most = many;
  ValueView (*apply)(const OperatorCall&) = nullptr;
  /// For an operator that takes an object: its fields, with spaces between, as the order of the arguments. The first
  /// `fewest` are required.
  std::string_view fields = {};
  /// Throws Error if the arguments are wrong whatever the document.
  void (*check)(std::string_view name, std::span<const Expression> arguments) = nullptr;
  /// Instead of all that, for an operator with a syntax of its own.
  Expression (*compile)(ExpressionCompiler&, std::string_view name, ValueView operand) = nullptr;
};

using Operators = std::span<const Operator>;

Operators accumulating_operators();
Operators arithmetic_operators();
Operators array_operators();
Operators conversion_operators();
Operators date_operators();
Operators date_text_operators();
Operators logic_operators();
Operators object_operators();
Operators pattern_operators();
Operators real_operators();
Operators set_operators();
Operators string_operators();
Operators variable_operators();
Operators varying_operators();

/// The fields of an operand that has to be an object.
inline bson::Options fields_of(std::string_view name, ValueView operand) {
  if (!operand.is(Type::Document)) fail(ErrorCode::FailedToParse, "{} takes an object", name);
  return {name, operand.as_document()};
}
inline void finish(const bson::Options& fields) {
  fields.finish(ErrorCode::FailedToParse, bson::Options::Nulls::Count);
}

/// The source of a function in JavaScript. Throws Error if the value is not that.
std::string_view script_source(std::string_view name, ValueView value);
/// Throws Error if the fields lack `lang: "js"`, or JavaScript is not allowed here.
const ScriptCompiler& script_compiler(std::string_view name, bson::Options& fields, const Constants& constants);

class ExpressionCompiler {
 public:
  explicit ExpressionCompiler(const Constants& constants) : constants_(constants) {}

  const Constants& constants() const { return constants_; }
  Expression compile(ValueView specification);
  /// An array's items, or else the one operand.
  std::vector<Expression> arguments(ValueView operand);
  /// Applies an operator, which has to outlive the expression.
  Expression call(const Operator& known, ValueView operand);
  Expression call(const Operator& known, const std::vector<Expression>& given) const;
  /// Compiles an expression that sees more variables. Whoever runs it pushes their values, in this order, first.
  Expression with_variables(std::span<const std::string_view> names, ValueView specification);

 private:
  Expression constant_named(std::string_view name) const;
  Expression variable(std::string_view name, std::vector<std::string> parts) const;
  Expression path(std::string_view text) const;
  Expression object(bson::View specification);

  const Constants& constants_;
  std::vector<std::string_view> variables_ = {"ROOT"};
};

/// Runs an expression from `with_variables`.
inline ValueView evaluate_with(Evaluation& evaluation, std::span<const ValueView> values,
                               const Expression& expression) {
  evaluation.variables.append_range(values);
  const ValueView result = expression(evaluation);
  evaluation.variables.resize(evaluation.variables.size() - values.size());
  return result;
}

}  // namespace docfold::query
