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
  std::span<const Expression> arguments;

  std::size_t size() const { return arguments.size(); }
  bool has(std::size_t index) const { return index < size() && arguments[index]; }
  ValueView operator[](std::size_t index) const { return has(index) ? arguments[index](evaluation) : ValueView(); }
  ValueView make(const auto& content) const { return evaluation.make(content); }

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
  /// Instead of all that, for an operator with a syntax of its own.
  Expression (*compile)(ExpressionCompiler&, std::string_view name, ValueView operand) = nullptr;
};

using Operators = std::span<const Operator>;

Operators logic_operators();
Operators arithmetic_operators();
Operators string_operators();
Operators array_operators();
Operators set_operators();
Operators date_operators();
Operators conversion_operators();

/// The milliseconds of a date, a timestamp or an ObjectId. Nothing for other types.
std::optional<std::int64_t> time_of(ValueView value);

class ExpressionCompiler {
 public:
  explicit ExpressionCompiler(const Constants& constants) : constants_(constants) {}

  Expression compile(ValueView specification);
  /// An array's items, or else the one operand.
  std::vector<Expression> arguments(ValueView operand);
  /// Compiles an expression that sees more variables. Whoever runs it pushes their values, in this order, first.
  Expression with_variables(std::span<const std::string_view> names, ValueView specification);

 private:
  Expression constant_named(std::string_view name) const;
  Expression path(std::string_view text) const;
  Expression object(bson::View specification);
  Expression call(const Operator& known, ValueView operand);

  const Constants& constants_;
  std::vector<std::string_view> variables_ = {"ROOT"};
};

/// Runs an expression from `with_variables`.
inline ValueView evaluate_with(Evaluation& evaluation, std::span<const ValueView> values,
                               const Expression& expression) {
  evaluation.variables.insert(evaluation.variables.end(), values.begin(), values.end());
  const ValueView result = expression(evaluation);
  evaluation.variables.resize(evaluation.variables.size() - values.size());
  return result;
}

}  // namespace docfold::query
