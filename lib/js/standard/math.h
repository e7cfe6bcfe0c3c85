#pragma once

#include <span>
#include <string_view>

namespace docfold::js {

struct MathFunction {
  std::string_view name;
  double (*compute)(double);
};

/// The functions of `Math` that take one number, for both tiers.
std::span<const MathFunction> math_functions();

double power(double base, double exponent);
/// As `Math.min` and `Math.max`: NaN wins, and -0 is less than 0.
double minimum(double a, double b);
double maximum(double a, double b);

}  // namespace docfold::js
