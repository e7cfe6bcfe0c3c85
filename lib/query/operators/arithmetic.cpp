#include <cmath>

#include "lib/query/accumulator.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

using bson::Decimal;
using Rounding = Decimal::Rounding;

ValueView shifted(const OperatorCall& call, std::int64_t millis, ValueView amount, int sign) {
  const double rounded = amount.is_integer() ? 0
                         : sign > 0          ? std::round(amount.to_double())
                                             : std::trunc(amount.to_double());
  const std::optional<std::int64_t> step = amount.is_integer() ? amount.as_integer() : truncated(call.make(rounded));
  if (!step ||
      (sign > 0 ? __builtin_add_overflow(millis, *step, &millis) : __builtin_sub_overflow(millis, *step, &millis))) {
    fail(ErrorCode::Overflow, "date overflow in {}", call.name);
  }
  return call.make(bson::Date{millis});
}

ValueView add_all(const OperatorCall& call) {
  Sum sum;
  ValueView date;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const ValueView value = call[i];
    if (value.is_nullish()) return null();
    call.require(value.is_number() || value.is(Type::Date), 16554, "numbers or a date", value);
    if (value.is(Type::Date) && std::exchange(date, value))
      fail(ErrorCode{16612}, "only one date allowed in an $add expression");
    sum.add(value);
  }
  const ValueView total = call.make([&](Buffer& out) { return sum.write_total(out); });
  return date ? shifted(call, date.as_integer(), total, 1) : total;
}

ValueView multiply_all(const OperatorCall& call) {
  ValueView product(Type::Int32, "\1\0\0\0");
  for (std::size_t i = 0; i < call.size(); ++i) {
    const ValueView value = call[i];
    if (value.is_nullish()) return null();
    call.require(value.is_number(), 16555, "numbers", value);
    product = i == 0 ? value : call.make([&](Buffer& out) { return multiply(out, product, value); });
  }
  return product;
}

ValueView difference(const OperatorCall& call) {
  const ValueView a = call[0];
  const ValueView b = call[1];
  if (a.is_nullish() || b.is_nullish()) return null();
  if (a.is(Type::Date) && b.is(Type::Date)) {
    return call.make(
        [&](Buffer& out) { return subtract(out, ValueView(Type::Int64, a.data()), ValueView(Type::Int64, b.data())); });
  }
  call.require(b.is_number(), a.is(Type::Date) ? 16613 : 16556, "a number to subtract", b);
  if (a.is(Type::Date)) return shifted(call, a.as_integer(), b, -1);
  call.require(a.is_number(), 16556, "a number or a date", a);
  return call.make([&](Buffer& out) { return subtract(out, a, b); });
}

/// Null if either operand is.
ValueView on_two_numbers(const OperatorCall& call, int code, const auto& compute) {
  const ValueView a = call[0];
  const ValueView b = call[1];
  if (a.is_nullish() || b.is_nullish()) return null();
  call.require(a.is_number() && b.is_number(), code, "numbers", a.is_number() ? b : a);
  return call.make([&](Buffer& out) { return compute(out, a, b, wider(a.type(), b.type())); });
}

ValueView quotient(const OperatorCall& call) {
  return on_two_numbers(call, 16609, [](Buffer& out, ValueView a, ValueView b, Type type) {
    if (!b.is_truthy()) fail(ErrorCode{16608}, "can't $divide by zero");
    return type == Type::Decimal ? bson::write(out, Decimal(a) / Decimal(b))
                                 : bson::write(out, a.to_double() / b.to_double());
  });
}

ValueView remainder(const OperatorCall& call) {
  return on_two_numbers(call, 16611, [](Buffer& out, ValueView a, ValueView b, Type type) {
    if (!b.is_truthy()) fail(ErrorCode{16610}, "can't $mod by zero");
    if (type == Type::Decimal) return bson::write(out, Decimal(a) % Decimal(b));
    // A whole double as the divisor leaves an integer an integer.
    const std::optional<std::int64_t> divisor = b.exact_integer();
    if (a.is(Type::Double) || !divisor || (b.is(Type::Double) && !std::in_range<std::int32_t>(*divisor))) {
      return bson::write(out, std::fmod(a.to_double(), b.to_double()));
    }
    return write_integer(out, *divisor == -1 ? 0 : a.as_integer() % *divisor, b.is(Type::Int64) ? b.type() : a.type());
  });
}

std::optional<std::int64_t> integer_power(std::int64_t base, std::int64_t exponent) {
  if (base >= -1 && base <= 1) return exponent == 0 || (base == -1 && exponent % 2 == 0) ? 1 : base;
  std::int64_t result = 1;
  for (std::int64_t step = 0; step < exponent; ++step) {
    if (__builtin_mul_overflow(result, base, &result)) return std::nullopt;
  }
  return exponent < 0 ? std::nullopt : std::optional(result);
}

ValueView power(const OperatorCall& call) {
  return on_two_numbers(call, 28762, [](Buffer& out, ValueView a, ValueView b, Type type) {
    if (!a.is_truthy() && b.to_double() < 0)
      fail(ErrorCode{28764}, "$pow cannot take a base of 0 and a negative exponent");
    if (type == Type::Decimal) return bson::write(out, Decimal(a).pow(Decimal(b)));
    const std::optional<std::int64_t> whole =
        type == Type::Double ? std::nullopt : integer_power(a.as_integer(), b.as_integer());
    return whole ? write_integer(out, *whole, type) : bson::write(out, std::pow(a.to_double(), b.to_double()));
  });
}

ValueView logarithm(const OperatorCall& call) {
  return on_two_numbers(call, 28756, [](Buffer& out, ValueView a, ValueView b, Type type) {
    if (a.to_double() <= 0) fail(ErrorCode{28758}, "$log's argument must be a positive number");
    if (b.to_double() <= 0 || b.to_double() == 1)
      fail(ErrorCode{28759}, "$log's base must be a positive number not equal to 1");
    return type == Type::Decimal ? bson::write(out, Decimal(a).log() / Decimal(b).log())
                                 : bson::write(out, std::log(a.to_double()) / std::log(b.to_double()));
  });
}

ValueView on_number(const OperatorCall& call, int code, const auto& compute) {
  const ValueView value = call[0];
  if (value.is_nullish()) return null();
  call.require(value.is_number(), code, "a number", value);
  return compute(value);
}

/// `out_of_domain` is the code for a negative argument, and with `Positive` for zero too; 0 if any will do.
template <Decimal (Decimal::*OnDecimal)() const, double (*OnDouble)(double), int OutOfDomain, bool Positive>
ValueView real_function(const OperatorCall& call) {
  return on_number(call, 28765, [&](ValueView value) {
    if (OutOfDomain != 0 && (Positive ? value.to_double() <= 0 : value.to_double() < 0)) {
      fail(ErrorCode{OutOfDomain}, "{}'s argument must be {}", call.name,
           Positive ? "a positive number" : "greater than or equal to 0");
    }
    return value.is(Type::Decimal) ? call.make((Decimal(value).*OnDecimal)()) : call.make(OnDouble(value.to_double()));
  });
}

ValueView absolute(const OperatorCall& call) {
  return on_number(call, 28765, [&](ValueView value) {
    if (value.is(Type::Decimal)) return Decimal(value).is_negative() ? call.make(-Decimal(value)) : value;
    if (value.is(Type::Double)) return call.make(std::abs(value.as_double()));
    if (value.as_integer() == INT64_MIN) fail(ErrorCode{28680}, "can't take $abs of long long min");
    return call.make([&](Buffer& out) { return write_integer(out, std::abs(value.as_integer()), value.type()); });
  });
}

template <Rounding How>
ValueView rounded(const OperatorCall& call) {
  return on_number(call, How == Rounding::Up || How == Rounding::Down ? 28765 : 51081, [&](ValueView value) {
    const ValueView given = call[1];
    if (call.size() > 1 && given.is_nullish()) return null();
    const int places = given ? call.integer(given, 51082) : 0;
    if (places < -20 || places > 100) fail(ErrorCode{51083}, "{} takes from -20 to 100 places", call.name);
    if (value.is_integer() && places >= 0) return value;
    if (value.is(Type::Double) && places == 0) {
      const double number = value.as_double();
      return call.make(How == Rounding::Up        ? std::ceil(number)
                       : How == Rounding::Down    ? std::floor(number)
                       : How == Rounding::Nearest ? std::nearbyint(number)
                                                  : std::trunc(number));
    }
    const Decimal result =
        (value.is(Type::Double) ? Decimal::nearest_to(value.as_double()) : Decimal(value)).round(places, How);
    if (!value.is_integer()) return value.is(Type::Double) ? call.make(result.to_double()) : call.make(result);
    const std::optional<std::int64_t> whole = result.truncate();
    if (!whole) fail(ErrorCode{51080}, "{} overflowed a long", call.name);
    return call.make([&, number = *whole](Buffer& out) { return write_integer(out, number, value.type()); });
  });
}

/// An accumulator over the arguments, or over the items of the only one.
ValueView accumulate(const OperatorCall& call) {
  Accumulator accumulator(Accumulator::named(call.name).value());
  for (std::size_t i = 0; i < call.size(); ++i) {
    const ValueView value = call[i];
    const bool spreads = call.size() == 1 && value.is(Type::Array);
    for (const bson::Element& item : spreads ? value.as_document() : bson::View()) accumulator.add(item.value);
    if (!spreads) accumulator.add(value);
  }
  return call.make([&](Buffer& out) { return accumulator.finish(out); });
}

constexpr Operator operators[] = {
    {"$add", 0, Operator::many, add_all},
    {"$multiply", 0, Operator::many, multiply_all},
    {"$subtract", 2, 2, difference},
    {"$divide", 2, 2, quotient},
    {"$mod", 2, 2, remainder},
    {"$pow", 2, 2, power},
    {"$log", 2, 2, logarithm},
    {"$abs", 1, 1, absolute},
    {"$ceil", 1, 1, rounded<Rounding::Up>},
    {"$floor", 1, 1, rounded<Rounding::Down>},
    {"$round", 1, 2, rounded<Rounding::Nearest>},
    {"$trunc", 1, 2, rounded<Rounding::TowardZero>},
    {"$sqrt", 1, 1, real_function<&Decimal::sqrt, ::sqrt, 28714, false>},
    {"$exp", 1, 1, real_function<&Decimal::exp, ::exp, 0, false>},
    {"$ln", 1, 1, real_function<&Decimal::log, ::log, 28766, true>},
    {"$log10", 1, 1, real_function<&Decimal::log10, ::log10, 28761, true>},
    {"$sum", 0, Operator::many, accumulate},
    {"$avg", 0, Operator::many, accumulate},
    {"$min", 0, Operator::many, accumulate},
    {"$max", 0, Operator::many, accumulate},
    {"$stdDevPop", 0, Operator::many, accumulate},
    {"$stdDevSamp", 0, Operator::many, accumulate},
    {"$mergeObjects", 0, Operator::many, accumulate},
};

}  // namespace

Operators arithmetic_operators() { return operators; }

}  // namespace docfold::query
