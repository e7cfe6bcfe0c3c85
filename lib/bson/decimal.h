#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/bson/value.h"

namespace docfold::bson {

/// An IEEE 754 decimal128, laid out as in BSON. Arithmetic rounds half to even.
class Decimal {
 public:
  enum class Rounding { Nearest, Down, Up, TowardZero };
  enum class Function { Sqrt, Exp, Log, Log10, Sin, Cos, Tan, Asin, Acos, Atan, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh };

  /// A finite, non-zero magnitude as `digits` × 10^`exponent`, with exactly 34 digits.
  struct Normalized {
    int exponent;
    std::uint64_t high_digits;
    std::uint64_t low_digits;
  };

  Decimal() : Decimal(std::int64_t{0}) {}
  explicit Decimal(std::int64_t integer);
  /// From any number. A double keeps 15 digits, as in MongoDB, so that 0.1 stays 0.1.
  explicit Decimal(ValueView number);
  static Decimal from_double(double number);
  /// From a double with all the digits that fit.
  static Decimal nearest_to(double number);
  /// Nothing unless the text is a decimal128 exactly.
  static std::optional<Decimal> parse(std::string_view text);
  /// Rounds digits that do not fit. Nothing unless the text is a number within range.
  static std::optional<Decimal> parse_rounding(std::string_view text);

  std::string to_string() const;
  double to_double(Rounding rounding = Rounding::Nearest) const;
  /// Nothing if it is not finite or passes 64 bits.
  std::optional<std::int64_t> truncate() const;
  Normalized normalized() const;
  /// To `places` digits after the point; before it when negative.
  Decimal round(int places, Rounding rounding) const;

  bool is_nan() const;
  bool is_negative() const { return (high_ >> 63) != 0; }

  Decimal operator-() const { return {low_, high_ ^ (std::uint64_t{1} << 63)}; }
  friend Decimal operator+(Decimal a, Decimal b);
  friend Decimal operator-(Decimal a, Decimal b);
  friend Decimal operator*(Decimal a, Decimal b);
  friend Decimal operator/(Decimal a, Decimal b);
  friend Decimal operator%(Decimal a, Decimal b);
  friend bool operator==(Decimal a, Decimal b);

  Decimal pow(Decimal exponent) const;
  Decimal atan2(Decimal x) const;
  Decimal apply(Function function) const;

 private:
  Decimal(std::uint64_t low, std::uint64_t high) : low_(low), high_(high) {}

  std::uint64_t low_;
  std::uint64_t high_;
};

}  // namespace docfold::bson
