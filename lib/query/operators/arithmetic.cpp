// Arithmetic that keeps whole numbers whole where it can.
#include <cmath>

#include "lib/query/operators/numeric.h"

namespace docfold::query {
namespace {

using bson::Decimal;
using Rounding = Decimal::Rounding;

/// A fraction of a millisecond is rounded.
ValueView shifted(const OperatorCall& call, std::int64_t millis, ValueView amount, int sign) {
  if (amount.is(Type::Decimal)) amount = call.make(Decimal(amount).round(0, Rounding::Nearest));
  if (amount.is(Type::Double)) amount = call.make(std::round(amount.as_double()));
  const std::optional<std::int64_t> step = truncated(amount);
  if (!step ||
      (sign > 0 ? __builtin_add_overflow(millis, *step, &millis) : __builtin_sub_overflow(millis, *step, &millis))) {
    fail(ErrorCode::Overflow, "date overflow in {}", call.name);
  }
  return call.make(bson::Date{millis});
}

ValueView add_all(const OperatorCall& call) {
  ValueView total(Type::Int32, "\0\0\0");
  for (std::size_t i = 0; i < call.size(); ++i) {
    const ValueView value = call[i];
    if (value.is_nullish()) return null();
    call.require(value.is_number() || value.is(Type::Date), 16554, "numbers or a date", value);
    if (value.is(Type::Date) && total.is(Type::Date))
      fail(ErrorCode{16612}, "only one date allowed in an $add expression");
    if (i == 0) {
      total = value;
    } else if (value.is(Type::Date) || total.is(Type::Date)) {
      total = total.is(Type::Date) ? shifted(call, total.as_integer(), value, 1)
                                   : shifted(call, value.as_integer(), total, 1);
    } else {
      total = call.make([&](Buffer& out) { return add(out, total, value); });
    }
  }
  return total;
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

ValueView quotient(const OperatorCall& call) {
  return on_two_numbers(call, 16609, [](Buffer& out, ValueView a, ValueView b, Type /*type*/) {
    if (!b.is_truthy()) fail(ErrorCode{16608}, "can't $divide by zero");
    return divide(out, a, b);
  });
}

ValueView remainder(const OperatorCall& call) {
  return on_two_numbers(call, 16611, [](Buffer& out, ValueView a, ValueView b, Type type) {
    if (!b.is_truthy()) fail(ErrorCode{16610}, "can't $mod by zero");
    if (type == Type::Decimal) return bson::write(out, Decimal(a) % Decimal(b));
    if (type == Type::Double) return bson::write(out, std::fmod(a.to_double(), b.to_double()));
    return write_integer(out, b.as_integer() == -1 ? 0 : a.as_integer() % b.as_integer(), type);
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
    if (!a.is_truthy() && compare_number(b, 0) < 0)
      fail(ErrorCode{28764}, "$pow cannot take a base of 0 and a negative exponent");
    if (type == Type::Decimal) return bson::write(out, Decimal(a).pow(Decimal(b)));
    const std::optional<std::int64_t> whole =
        type == Type::Double ? std::nullopt : integer_power(a.as_integer(), b.as_integer());
    return whole ? write_integer(out, *whole, type) : bson::write(out, std::pow(a.to_double(), b.to_double()));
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

/// `Operation` is such as std::bit_and, and `Identity` is what it gives for no operands.
template <class Operation, int Identity>
ValueView bitwise(const OperatorCall& call) {
  std::int64_t bits = Identity;
  Type type = Type::Int32;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const ValueView value = call[i];
    if (value.is_nullish()) return null();
    call.require(value.is_integer(), 14, "an int or a long", value);
    bits = Operation()(bits, value.as_integer());
    type = wider(type, value.type());
  }
  return call.make([&](Buffer& out) { return write_integer(out, bits, type); });
}

constexpr Operator operators[] = {
    {"$add", 0, Operator::many, add_all},
    {"$multiply", 0, Operator::many, multiply_all},
    {"$subtract", 2, 2, difference},
    {"$divide", 2, 2, quotient},
    {"$mod", 2, 2, remainder},
    {"$pow", 2, 2, power},
    {"$abs", 1, 1, absolute},
    {"$ceil", 1, 1, rounded<Rounding::Up>},
    {"$floor", 1, 1, rounded<Rounding::Down>},
    {"$round", 1, 2, rounded<Rounding::Nearest>},
    {"$trunc", 1, 2, rounded<Rounding::TowardZero>},
    {"$bitAnd", 0, Operator::many, bitwise<std::bit_and<>, -1>},
    {"$bitOr", 0, Operator::many, bitwise<std::bit_or<>, 0>},
    {"$bitXor", 0, Operator::many, bitwise<std::bit_xor<>, 0>},
    {"$bitNot", 1, 1, bitwise<std::bit_xor<>, -1>},
};

}  // namespace

Operators arithmetic_operators() { return operators; }

}  // namespace docfold::query
