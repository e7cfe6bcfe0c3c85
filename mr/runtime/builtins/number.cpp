// Number and Math.
#include "lib/js/standard/number.h"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <numbers>

#include "lib/js/standard/math.h"
#include "mr/runtime/builtins/builtins.h"

namespace docfold::mr::runtime {
namespace {

constexpr double max_safe_integer = 0x1p53 - 1;
constexpr std::size_t most_math_functions = 32;

int digits_argument(Machine& machine, JsValue given, int fewest, int most) {
  const double digits = to_integer(machine.arena, given);
  require(digits >= fewest && digits <= most);
  return static_cast<int>(digits);
}

JsValue in_radix(Machine& machine, JsValue self, Arguments in) {
  const int radix = in[0].is(Tag::Undefined) ? 10 : digits_argument(machine, in[0], 2, 36);
  if (radix == 10) return to_string(machine.arena, self);
  const double number = self.as_number();
  require(std::abs(number) <= max_safe_integer && number == std::trunc(number));
  std::array<char, 64> digits;
  return copy_string(
      machine.arena,
      {digits.data(), std::to_chars(digits.begin(), digits.end(), static_cast<std::int64_t>(number), radix).ptr});
}

constexpr Builtin methods[] = {
    {"toString", in_radix},
    {"valueOf", [](Machine&, JsValue self, Arguments) { return self; }},
    {"toFixed",
     [](Machine& machine, JsValue self, Arguments in) {
       return copy_string(machine.arena,
                          js::to_fixed(self.as_number(), digits_argument(machine, in[0], 0, js::most_digits)));
     }},
    {"toPrecision",
     [](Machine& machine, JsValue self, Arguments in) {
       return copy_string(machine.arena,
                          js::to_precision(self.as_number(), digits_argument(machine, in[0], 1, js::most_digits)));
     }},
};

template <std::size_t Number>
JsValue math(Machine& machine, JsValue /*self*/, Arguments in) {
  return JsValue::number(js::math_functions()[Number].compute(to_number(machine.arena, in[0])));
}

template <double (*Pick)(double, double), int Start>
JsValue extreme(Machine& machine, JsValue /*self*/, Arguments in) {
  double best = Start * HUGE_VAL;
  for (const JsValue& argument : in) best = Pick(best, to_number(machine.arena, argument));
  return JsValue::number(best);
}

JsValue parse_int(Machine& machine, JsValue /*self*/, Arguments in) {
  return JsValue::number(js::parse_int(to_text(machine.arena, in[0]), js::to_int32(to_number(machine.arena, in[1]))));
}

JsValue parse_float(Machine& machine, JsValue /*self*/, Arguments in) {
  return JsValue::number(js::parse_float(to_text(machine.arena, in[0])));
}

bool is_nan(double number) { return std::isnan(number); }
bool is_finite(double number) { return std::isfinite(number); }
bool is_integer(double number) { return std::isfinite(number) && number == std::trunc(number); }

template <bool (*Holds)(double), bool Converts>
JsValue test(Machine& machine, JsValue /*self*/, Arguments in) {
  return JsValue::boolean((Converts || in[0].is(Tag::Number)) && Holds(to_number(machine.arena, in[0])));
}

constexpr Builtin own_functions[] = {
    {"Math.min", extreme<js::minimum, 1>},
    {"Math.max", extreme<js::maximum, -1>},
    {"parseInt", parse_int},
    {"Number.parseInt", parse_int},
    {"parseFloat", parse_float},
    {"Number.parseFloat", parse_float},
    {"isNaN", test<is_nan, true>},
    {"isFinite", test<is_finite, true>},
    {"Number.isNaN", test<is_nan, false>},
    {"Number.isFinite", test<is_finite, false>},
    {"Number.isInteger", test<is_integer, false>},
    {"isNumber", [](Machine&, JsValue, Arguments in) { return JsValue::boolean(in[0].is(Tag::Number)); }},
    {"Boolean", [](Machine&, JsValue, Arguments in) { return JsValue::boolean(is_truthy(in[0])); }},
    {"Number", [](Machine& machine, JsValue,
                  Arguments in) { return JsValue::number(in.size() == 0 ? 0 : to_number(machine.arena, in[0])); }},
    {"Math.pow",
     [](Machine& machine, JsValue, Arguments in) {
       return JsValue::number(js::power(to_number(machine.arena, in[0]), to_number(machine.arena, in[1])));
     }},
    {"Math.atan2",
     [](Machine& machine, JsValue, Arguments in) {
       return JsValue::number(std::atan2(to_number(machine.arena, in[0]), to_number(machine.arena, in[1])));
     }},
};

constexpr std::pair<std::string_view, double> constants[] = {
    {"NaN", NAN},
    {"Infinity", HUGE_VAL},
    {"Math.PI", std::numbers::pi},
    {"Math.E", std::numbers::e},
    {"Math.LN2", std::numbers::ln2},
    {"Math.LN10", std::numbers::ln10},
    {"Math.LOG2E", std::numbers::log2e},
    {"Math.LOG10E", std::numbers::log10e},
    {"Math.SQRT2", std::numbers::sqrt2},
    {"Number.NaN", NAN},
    {"Number.EPSILON", DBL_EPSILON},
    {"Number.MAX_VALUE", DBL_MAX},
    {"Number.MIN_VALUE", DBL_TRUE_MIN},
    {"Number.MAX_SAFE_INTEGER", max_safe_integer},
    {"Number.MIN_SAFE_INTEGER", -max_safe_integer},
    {"Number.POSITIVE_INFINITY", HUGE_VAL},
    {"Number.NEGATIVE_INFINITY", -HUGE_VAL},
};

}  // namespace

Builtins number_methods() { return methods; }

Builtins number_functions() {
  static std::deque<std::string> paths;
  static const std::vector<Builtin> all = []<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
    const std::array<Native, sizeof...(Numbers)> natives = {math<Numbers>...};
    std::vector<Builtin> list(std::begin(own_functions), std::end(own_functions));
    for (const js::MathFunction& function : js::math_functions()) {
      const Native native = natives.at(paths.size());
      list.push_back({paths.emplace_back("Math." + std::string(function.name)), native});
    }
    return list;
  }(std::make_index_sequence<most_math_functions>());
  return all;
}

std::optional<double> find_constant(std::string_view path) {
  const auto* found = std::ranges::find(constants, path, &std::pair<std::string_view, double>::first);
  return found != std::end(constants) ? std::optional(found->second) : std::nullopt;
}

}  // namespace docfold::mr::runtime
