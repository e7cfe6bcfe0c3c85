// Roots, logarithms and trigonometry. A decimal gives a decimal, and any other number a double.
#include <cmath>
#include <numbers>

#include "lib/query/operators/numeric.h"

namespace docfold::query {
namespace {

using bson::Decimal;
using enum Decimal::Function;

/// The numbers that a function takes, besides NaN.
struct Domain {
  double least = -HUGE_VAL;
  double most = HUGE_VAL;
  bool has_least = true;
  bool has_most = true;

  void check(std::string_view name, ValueView number) const {
    const std::partial_ordering low = compare_number(number, least);
    const std::partial_ordering high = compare_number(number, most);
    if (low < 0 || high > 0 || (low == 0 && !has_least) || (high == 0 && !has_most)) {
      fail(ErrorCode{50989}, "{} needs a number in {}{}, {}{}, not {}", name, has_least ? '[' : '(', least, most,
           has_most ? ']' : ')', number.to_double());
    }
  }
};

constexpr Domain all;
constexpr Domain finite{.has_least = false, .has_most = false};
constexpr Domain positive{.least = 0, .has_least = false};
constexpr Domain from_zero{.least = 0};
constexpr Domain from_one{.least = 1};
constexpr Domain within_one{-1, 1};

template <Decimal::Function OnDecimal, double (*OnDouble)(double), const Domain& Takes>
ValueView real_function(const OperatorCall& call) {
  return on_number(call, 28765, [&](ValueView value) {
    Takes.check(call.name, value);
    return value.is(Type::Decimal) ? call.make(Decimal(value).apply(OnDecimal))
                                   : call.make(OnDouble(value.to_double()));
  });
}

ValueView logarithm(const OperatorCall& call) {
  return on_two_numbers(call, 28756, [&](Buffer& out, ValueView number, ValueView base, Type type) {
    positive.check(call.name, number);
    positive.check(call.name, base);
    if (compare_number(base, 1) == 0) fail(ErrorCode{28759}, "$log's base cannot be 1");
    return type == Type::Decimal ? bson::write(out, Decimal(number).apply(Log) / Decimal(base).apply(Log))
                                 : bson::write(out, std::log(number.to_double()) / std::log(base.to_double()));
  });
}

ValueView angle_of_point(const OperatorCall& call) {
  return on_two_numbers(call, 51044, [](Buffer& out, ValueView y, ValueView x, Type type) {
    return type == Type::Decimal ? bson::write(out, Decimal(y).atan2(Decimal(x)))
                                 : bson::write(out, std::atan2(y.to_double(), x.to_double()));
  });
}

template <bool ToRadians>
ValueView in_other_unit(const OperatorCall& call) {
  constexpr double half_turn = 180;
  return on_number(call, 28765, [&](ValueView angle) {
    if (!angle.is(Type::Decimal))
      return call.make(angle.to_double() * (ToRadians ? std::numbers::pi / half_turn : half_turn / std::numbers::pi));
    const Decimal pi = Decimal::parse("3.141592653589793238462643383279503").value();
    const Decimal degrees(static_cast<std::int64_t>(half_turn));
    return call.make(Decimal(angle) * (ToRadians ? pi / degrees : degrees / pi));
  });
}

ValueView sigmoid(const OperatorCall& call) {
  return on_number(call, 14, [&](ValueView value) {
    const Decimal one(std::int64_t{1});
    return value.is(Type::Decimal) ? call.make(one / (one + (-Decimal(value)).apply(Exp)))
                                   : call.make(1 / (1 + std::exp(-value.to_double())));
  });
}

constexpr Operator operators[] = {
    {"$sqrt", 1, 1, real_function<Sqrt, ::sqrt, from_zero>},
    {"$exp", 1, 1, real_function<Exp, ::exp, all>},
    {"$ln", 1, 1, real_function<Log, ::log, positive>},
    {"$log10", 1, 1, real_function<Log10, ::log10, positive>},
    {"$log", 2, 2, logarithm},
    {"$sigmoid", 1, 1, sigmoid},
    {"$sin", 1, 1, real_function<Sin, ::sin, finite>},
    {"$cos", 1, 1, real_function<Cos, ::cos, finite>},
    {"$tan", 1, 1, real_function<Tan, ::tan, finite>},
    {"$asin", 1, 1, real_function<Asin, ::asin, within_one>},
    {"$acos", 1, 1, real_function<Acos, ::acos, within_one>},
    {"$atan", 1, 1, real_function<Atan, ::atan, all>},
    {"$atan2", 2, 2, angle_of_point},
    {"$sinh", 1, 1, real_function<Sinh, ::sinh, all>},
    {"$cosh", 1, 1, real_function<Cosh, ::cosh, all>},
    {"$tanh", 1, 1, real_function<Tanh, ::tanh, all>},
    {"$asinh", 1, 1, real_function<Asinh, ::asinh, all>},
    {"$acosh", 1, 1, real_function<Acosh, ::acosh, from_one>},
    {"$atanh", 1, 1, real_function<Atanh, ::atanh, within_one>},
    {"$degreesToRadians", 1, 1, in_other_unit<true>},
    {"$radiansToDegrees", 1, 1, in_other_unit<false>},
};

}  // namespace

Operators real_operators() { return operators; }

}  // namespace docfold::query
