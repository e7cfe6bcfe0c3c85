#include "lib/bson/decimal.h"

// The settings that libbidgcc000 was built with: arguments by value, and no global state.
#define DECIMAL_CALL_BY_REFERENCE 0
#define DECIMAL_GLOBAL_ROUNDING 0
#define DECIMAL_GLOBAL_EXCEPTION_FLAGS 0
#include <bid_conf.h>
#include <bid_functions.h>
#include <bson/bson.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

namespace docfold::bson {
namespace {

__extension__ using Digits = unsigned __int128;

constexpr int exponent_bias = 6176;
constexpr int coefficient_high_bits = 49;

/// Intel's library reports inexact results and overflow here. The results themselves say all that we need.
thread_local _IDEC_flags ignored_flags;

BID_UINT128 bits(Decimal decimal) { return std::bit_cast<BID_UINT128>(decimal); }
Decimal decimal(BID_UINT128 bits) { return std::bit_cast<Decimal>(bits); }

_IDEC_round mode(Decimal::Rounding rounding) {
  constexpr std::array modes = {BID_ROUNDING_TO_NEAREST, BID_ROUNDING_DOWN, BID_ROUNDING_UP, BID_ROUNDING_TO_ZERO};
  return modes[static_cast<std::size_t>(rounding)];
}

Decimal rounded(auto operation, auto... operands) {
  return decimal(operation(bits(operands)..., BID_ROUNDING_TO_NEAREST, &ignored_flags));
}

}  // namespace

Decimal::Decimal(std::int64_t integer) {
  const BID_UINT128 converted = bid128_from_int64(integer);
  low_ = converted.w[0];
  high_ = converted.w[1];
}

Decimal::Decimal(ValueView number)
    : Decimal(number.is(Type::Decimal)  ? load<Decimal>(number.data())
              : number.is(Type::Double) ? from_double(number.as_double())
                                        : Decimal(number.as_integer())) {}

Decimal Decimal::from_double(double number) {
  if (!std::isfinite(number) || number == 0) return nearest_to(number);
  return parse(fmt::format("{:.14e}", number)).value_or(Decimal());
}

Decimal Decimal::nearest_to(double number) {
  return decimal(binary64_to_bid128(number, BID_ROUNDING_TO_NEAREST, &ignored_flags));
}

std::optional<Decimal> Decimal::parse(std::string_view text) {
  bson_decimal128_t parsed;
  const std::string terminated(text);
  if (terminated.contains('\0') || !bson_decimal128_from_string(terminated.c_str(), &parsed)) {
    return std::nullopt;
  }
  return Decimal(parsed.low, parsed.high);
}

std::optional<Decimal> Decimal::parse_rounding(std::string_view text) {
  if (const std::optional<Decimal> exact = parse(text)) return exact;
  // The library takes whatever follows a number for part of it.
  double ignored = 0;
  const std::string_view magnitude = text.substr(text.starts_with('+') ? 1 : 0);
  if (std::from_chars(magnitude.begin(), magnitude.end(), ignored).ptr != text.end() || text.empty())
    return std::nullopt;
  std::string terminated(text);
  _IDEC_flags flags = 0;
  const Decimal result = decimal(bid128_from_string(terminated.data(), BID_ROUNDING_TO_ZERO, &flags));
  const bool is_out_of_range = (flags & (BID_OVERFLOW_EXCEPTION | BID_UNDERFLOW_EXCEPTION)) != 0;
  return result.is_nan() || is_out_of_range ? std::nullopt : std::optional(result);
}

std::string Decimal::to_string() const {
  const bson_decimal128_t value{.low = low_, .high = high_};
  std::array<char, BSON_DECIMAL128_STRING> text{};
  bson_decimal128_to_string(&value, text.data());
  return text.data();
}

double Decimal::to_double(Rounding rounding) const {
  return bid128_to_binary64(bits(*this), mode(rounding), &ignored_flags);
}

std::optional<std::int64_t> Decimal::truncate() const {
  _IDEC_flags flags = 0;
  const std::int64_t whole = bid128_to_int64_int(bits(*this), &flags);
  return (flags & BID_INVALID_EXCEPTION) != 0 ? std::nullopt : std::optional(whole);
}

Decimal::Normalized Decimal::normalized() const {
  constexpr Digits smallest_of_34 = Digits{1'000'000'000'000'000'000} * 1'000'000'000'000'000;
  int exponent = static_cast<int>(high_ >> coefficient_high_bits & 0x3FFF) - exponent_bias;
  Digits digits = Digits{high_ & ((std::uint64_t{1} << coefficient_high_bits) - 1)} << 64 | low_;
  for (; digits != 0 && digits < smallest_of_34; digits *= 10) --exponent;
  return {exponent, static_cast<std::uint64_t>(digits >> 64), static_cast<std::uint64_t>(digits)};
}

Decimal Decimal::round(int places, Rounding rounding) const {
  const Decimal unit(1, static_cast<std::uint64_t>(exponent_bias - places) << coefficient_high_bits);
  const Decimal result = decimal(bid128_quantize(bits(*this), bits(unit), mode(rounding), &ignored_flags));
  return result.is_nan() ? *this : result;
}

bool Decimal::is_nan() const { return bid128_isNaN(bits(*this)) != 0; }

Decimal operator+(Decimal a, Decimal b) { return rounded(bid128_add, a, b); }
Decimal operator-(Decimal a, Decimal b) { return rounded(bid128_sub, a, b); }
Decimal operator*(Decimal a, Decimal b) { return rounded(bid128_mul, a, b); }
Decimal operator/(Decimal a, Decimal b) { return rounded(bid128_div, a, b); }
Decimal operator%(Decimal a, Decimal b) { return decimal(bid128_fmod(bits(a), bits(b), &ignored_flags)); }
bool operator==(Decimal a, Decimal b) { return bid128_quiet_equal(bits(a), bits(b), &ignored_flags) != 0; }

Decimal Decimal::pow(Decimal exponent) const { return rounded(bid128_pow, *this, exponent); }
Decimal Decimal::atan2(Decimal x) const { return rounded(bid128_atan2, *this, x); }

Decimal Decimal::apply(Function function) const {
  constexpr std::array functions = {bid128_sqrt, bid128_exp,   bid128_log,   bid128_log10, bid128_sin,  bid128_cos,
                                    bid128_tan,  bid128_asin,  bid128_acos,  bid128_atan,  bid128_sinh, bid128_cosh,
                                    bid128_tanh, bid128_asinh, bid128_acosh, bid128_atanh};
  return rounded(functions[static_cast<std::size_t>(function)], *this);
}

}  // namespace docfold::bson
