// When combining changes no bit of a result. Workers see operands out of input order, and in batches that depend on the
// threads and the memory, so only what is both associative and commutative may be combined.
//
// Every test here is false for NaN. A caller passes that for an operand that is not a number.
#pragma once

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstdint>
#include <span>

#include "mr/combine/accumulator_kind.h"

namespace docfold::mr {

/// Doubles hold every integer up to 2^53, so two numbers that are each within this limit add up exactly.
inline constexpr double exact_limit = 0x1p52;

inline bool is_exact_integer(double number) {
  return std::abs(number) < exact_limit && static_cast<double>(static_cast<std::int64_t>(number)) == number;
}

/// The sum of their magnitudes, or NaN unless they are all such integers.
inline double exact_magnitude(std::span<const double> numbers) {
  std::uint64_t magnitude = 0;
  for (const double number : numbers) {
    if (!is_exact_integer(number)) return NAN;
    magnitude = std::min(magnitude + static_cast<std::uint64_t>(static_cast<std::int64_t>(std::abs(number))),
                         std::uint64_t{1} << 62);
  }
  return static_cast<double>(magnitude);
}

/// Whether the least or the greatest of such numbers is the same in any order. NaN has no order, and -0 ties with 0.
inline bool is_totally_ordered(double number) { return !std::isnan(number) && !(number == 0 && std::signbit(number)); }

/// Integers can be summed in any order while their magnitudes add up to less than the limit. Mapping and reducing each
/// get one allowance, and the two together stay within 2^53.
class SumAllowance {
 public:
  /// One of `shares` equal parts.
  explicit SumAllowance(unsigned shares = 1) : left_(exact_limit / shares) { assert(shares > 0); }

  bool covers(double number) const { return is_exact_integer(number) && std::abs(number) < left_; }

  /// False if it does not cover the number.
  [[nodiscard]] bool spend(double number) {
    if (!covers(number)) return false;
    left_ -= std::abs(number);
    return true;
  }

 private:
  double left_;
};

/// The reduce side of a fold, for one key. The workers have checked the operands that they combined. This checks the
/// rest: each accumulator's starting value, and the operands from each table's first value.
class ExactnessGuard {
 public:
  /// Whether applying `operand` to an accumulator that holds `current` gives what input order would have.
  [[nodiscard]] bool admits(AccumulatorKind kind, double current, double operand) {
    switch (kind) {
      case AccumulatorKind::Sum:
      case AccumulatorKind::Tally: return allowance_.spend(operand) && allowance_.covers(current);
      case AccumulatorKind::Minimum:
      case AccumulatorKind::Maximum: return is_totally_ordered(current) && is_totally_ordered(operand);
      default: return true;
    }
  }

 private:
  SumAllowance allowance_;
};

}  // namespace docfold::mr
