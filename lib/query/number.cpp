#include "lib/query/number.h"

#include <cmath>

#include "lib/bson/key.h"

namespace docfold::query {
namespace {

using bson::Decimal;
using bson::Type;
using bson::ValueView;

int width(Type type) { return type == Type::Int32 ? 0 : type == Type::Int64 ? 1 : type == Type::Double ? 2 : 3; }

Type combine(Buffer& out, ValueView a, ValueView b, auto operation, auto overflows) {
  const Type type = wider(a.type(), b.type());
  if (type == Type::Decimal) return bson::write(out, operation(Decimal(a), Decimal(b)));
  if (std::int64_t result = 0; type != Type::Double && !overflows(a.as_integer(), b.as_integer(), &result))
    return write_integer(out, result, type);
  return bson::write(out, operation(a.to_double(), b.to_double()));
}

/// Neumaier's step: `lost` collects what rounding takes from `total`.
void add_compensated(double& total, double& lost, double number) {
  const double next = total + number;
  if (std::isfinite(next))
    lost += std::abs(total) >= std::abs(number) ? (total - next) + number : (number - next) + total;
  total = next;
}

}  // namespace

Type wider(Type a, Type b) { return width(a) >= width(b) ? a : b; }

Type add(Buffer& out, ValueView a, ValueView b) {
  return combine(out, a, b, std::plus(),
                 [](auto x, auto y, auto* result) { return __builtin_add_overflow(x, y, result); });
}

Type subtract(Buffer& out, ValueView a, ValueView b) {
  return combine(out, a, b, std::minus(),
                 [](auto x, auto y, auto* result) { return __builtin_sub_overflow(x, y, result); });
}

Type multiply(Buffer& out, ValueView a, ValueView b) {
  return combine(out, a, b, std::multiplies(),
                 [](auto x, auto y, auto* result) { return __builtin_mul_overflow(x, y, result); });
}

Type divide(Buffer& out, ValueView a, ValueView b) {
  return wider(a.type(), b.type()) == Type::Decimal ? bson::write(out, Decimal(a) / Decimal(b))
                                                    : bson::write(out, a.to_double() / b.to_double());
}

Type write_integer(Buffer& out, std::int64_t number, Type type) {
  return type == Type::Int32 && std::in_range<std::int32_t>(number)
             ? bson::write(out, static_cast<std::int32_t>(number))
             : bson::write(out, number);
}

std::optional<std::int64_t> truncated(ValueView number) {
  if (number.is(Type::Decimal)) return Decimal(number).truncate();
  if (!number.is(Type::Double)) return number.exact_integer();
  const double whole = std::trunc(number.as_double());
  return ValueView(Type::Double, reinterpret_cast<const char*>(&whole)).exact_integer();
}

std::partial_ordering compare_number(ValueView number, double other) {
  const double nearest = number.to_double();
  if (nearest != other || !number.is(Type::Decimal)) return nearest <=> other;
  return bson::compare(number, ValueView(Type::Double, reinterpret_cast<const char*>(&other)));
}

void Sum::add(ValueView value) {
  if (!value.is_number()) return;
  type_ = wider(type_, value.type());
  ++count_;
  if (value.is(Type::Decimal)) {
    decimals_ = decimals_ + Decimal(value);
  } else if (const std::optional<std::int64_t> whole = value.exact_integer()) {
    whole_ += *whole;
  } else {
    add_compensated(fractions_, lost_, value.as_double());
  }
}

void Sum::subtract(ValueView number) {
  --count_;
  if (number.is(Type::Decimal)) {
    decimals_ = decimals_ - Decimal(number);
  } else if (const std::optional<std::int64_t> whole = number.exact_integer()) {
    whole_ -= *whole;
  } else {
    add_compensated(fractions_, lost_, -number.as_double());
  }
}

void Sum::add_whole(double total, Type type) {
  type_ = wider(type_, type);
  whole_ += static_cast<std::int64_t>(total);
}

double Sum::as_double() const {
  double total = fractions_;
  double lost = lost_;
  const auto high = static_cast<double>(whole_);
  add_compensated(total, lost, high);
  return total + (lost + static_cast<double>(whole_ - static_cast<Wide>(high)));
}

Decimal Sum::as_decimal() const {
  constexpr std::int64_t step = 1'000'000'000'000'000'000;
  const Decimal whole = Decimal(static_cast<std::int64_t>(whole_ / step)) * Decimal(step) +
                        Decimal(static_cast<std::int64_t>(whole_ % step));
  return decimals_ +
         (fractions_ == 0 && lost_ == 0 ? whole : whole + Decimal::nearest_to(fractions_) + Decimal::nearest_to(lost_));
}

Type Sum::write_total(Buffer& out) const {
  if (type_ == Type::Decimal) return bson::write(out, as_decimal());
  if (type_ == Type::Double || whole_ != static_cast<std::int64_t>(whole_)) return bson::write(out, as_double());
  return write_integer(out, static_cast<std::int64_t>(whole_), type_);
}

Type Sum::write_mean(Buffer& out) const {
  if (count_ == 0) return Type::Null;
  return type_ == Type::Decimal ? bson::write(out, as_decimal() / Decimal(static_cast<std::int64_t>(count_)))
                                : bson::write(out, as_double() / count_);
}

}  // namespace docfold::query
