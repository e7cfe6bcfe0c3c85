#include "lib/js/standard/math.h"

#include <cmath>

namespace docfold::js {
namespace {

double round_half_up(double number) {
  const double below = std::floor(number);
  return std::copysign(number - below >= 0.5 ? below + 1 : below, number);
}

#define FROM_CMATH(name) {#name, [](double x) { return std::name(x); }}

constexpr MathFunction functions[] = {
    FROM_CMATH(abs),
    FROM_CMATH(floor),
    FROM_CMATH(ceil),
    FROM_CMATH(trunc),
    FROM_CMATH(sqrt),
    FROM_CMATH(cbrt),
    FROM_CMATH(exp),
    FROM_CMATH(expm1),
    FROM_CMATH(log),
    FROM_CMATH(log2),
    FROM_CMATH(log10),
    FROM_CMATH(log1p),
    FROM_CMATH(sin),
    FROM_CMATH(cos),
    FROM_CMATH(tan),
    FROM_CMATH(asin),
    FROM_CMATH(acos),
    FROM_CMATH(atan),
    FROM_CMATH(sinh),
    FROM_CMATH(cosh),
    FROM_CMATH(tanh),
    FROM_CMATH(asinh),
    FROM_CMATH(acosh),
    FROM_CMATH(atanh),
    {"round", round_half_up},
    {"fround", [](double x) -> double { return static_cast<float>(x); }},
    {"sign", [](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); }},
};

#undef FROM_CMATH

}  // namespace

std::span<const MathFunction> math_functions() { return functions; }

double power(double base, double exponent) {
  return std::isnan(exponent) || (std::abs(base) == 1 && std::isinf(exponent)) ? NAN : std::pow(base, exponent);
}

double minimum(double a, double b) { return std::isnan(a) || a < b || (a == b && std::signbit(a)) ? a : b; }
double maximum(double a, double b) { return -minimum(-a, -b); }

}  // namespace docfold::js
