#include "mr/runtime/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "lib/js/standard/math.h"
#include "lib/js/standard/number.h"

namespace docfold::mr::runtime {
namespace {

using js::Operator;

double remainder(double a, double b) {
  constexpr double exact = 0x1p53;
  if (a > 0 && a < exact && b >= 1 && b < exact) {  // fmod is slow, and operands are mostly whole
    const auto whole_a = static_cast<std::int64_t>(a);
    const auto whole_b = static_cast<std::int64_t>(b);
    if (static_cast<double>(whole_a) == a && static_cast<double>(whole_b) == b)
      return static_cast<double>(whole_a % whole_b);
  }
  return std::fmod(a, b);
}

std::uint32_t bits(double number) { return static_cast<std::uint32_t>(js::to_int32(number)); }
double as_signed(std::uint32_t bits) { return static_cast<std::int32_t>(bits); }

constexpr std::pair<Operator, NumberOperator> rarer_operators[] = {
    {Operator::Remainder, remainder},
    {Operator::Power, js::power},
    {Operator::BitAnd, [](double a, double b) { return as_signed(bits(a) & bits(b)); }},
    {Operator::BitOr, [](double a, double b) { return as_signed(bits(a) | bits(b)); }},
    {Operator::BitXor, [](double a, double b) { return as_signed(bits(a) ^ bits(b)); }},
    {Operator::ShiftLeft, [](double a, double b) { return as_signed(bits(a) << (bits(b) & 31)); }},
    {Operator::ShiftRight, [](double a, double b) -> double { return js::to_int32(a) >> (bits(b) & 31); }},
    {Operator::ShiftRightUnsigned, [](double a, double b) -> double { return bits(a) >> (bits(b) & 31); }},
};

}  // namespace

NumberOperator rarer_operator(Operator op) {
  return std::ranges::find(rarer_operators, op, &std::pair<Operator, NumberOperator>::first)->second;
}

}  // namespace docfold::mr::runtime
