#include "lib/js/standard/number.h"

#include <double-conversion/double-conversion.h>

#include <array>
#include <charconv>
#include <cmath>

#include "lib/base/text.h"
#include "lib/js/standard/unicode.h"

namespace docfold::js {
namespace {

using double_conversion::DoubleToStringConverter;
using double_conversion::StringBuilder;
using double_conversion::StringToDoubleConverter;

std::string format(const auto& convert) {
  std::array<char, 128> text;
  StringBuilder builder(text.data(), text.size());
  convert(DoubleToStringConverter::EcmaScriptConverter(), &builder);
  return builder.Finalize();
}

double parse_decimal(std::string_view text, int flags, double if_empty) {
  const StringToDoubleConverter converter(flags, if_empty, NAN, "Infinity", nullptr);
  int used = 0;
  return converter.StringToDouble(text.data(), static_cast<int>(text.size()), &used);
}

int digit_value(char c) { return is_digit(c) ? c - '0' : is_letter(c) ? ascii_lower(c) - 'a' + 10 : 36; }

std::string_view leading_digits(std::string_view text, int radix) {
  std::size_t count = 0;
  while (count < text.size() && digit_value(text[count]) < radix) ++count;
  return text.substr(0, count);
}

double digits_to_number(std::string_view digits, int radix) {
  if (digits.empty()) return NAN;
  if (radix == 10 && digits.size() > 15) return parse_decimal(digits, 0, NAN);
  long double number = 0;
  for (const char digit : digits) number = number * radix + digit_value(digit);
  return static_cast<double>(number);
}

/// Zero unless the text starts with 0x, 0o or 0b.
int prefix_radix(std::string_view text) {
  if (text.size() < 2 || text[0] != '0') return 0;
  const char letter = ascii_lower(text[1]);
  return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

}  // namespace

std::string number_to_string(double number) {
  if (std::abs(number) < 0x1p53 && number == std::trunc(number))
    return std::to_string(static_cast<std::int64_t>(number));
  return format([&](const auto& converter, StringBuilder* out) { converter.ToShortest(number, out); });
}

std::string to_fixed(double number, int digits) {
  if (!(std::abs(number) < 1e21)) return number_to_string(number);
  return format([&](const auto& converter, StringBuilder* out) { converter.ToFixed(number, digits, out); });
}

std::string to_precision(double number, int digits) {
  return format([&](const auto& converter, StringBuilder* out) { converter.ToPrecision(number, digits, out); });
}

std::string to_exponential(double number, int digits) {
  return format([&](const auto& converter, StringBuilder* out) { converter.ToExponential(number, digits, out); });
}

double string_to_number(std::string_view text) {
  text = trim_end(trim_start(text));
  const int radix = prefix_radix(text);
  if (radix == 0) return parse_decimal(text, 0, 0);
  text.remove_prefix(2);
  return leading_digits(text, radix) == text ? digits_to_number(text, radix) : NAN;
}

double parse_float(std::string_view text) {
  return parse_decimal(trim_start(text), StringToDoubleConverter::ALLOW_TRAILING_JUNK, NAN);
}

double parse_int(std::string_view text, int radix) {
  if (radix < 0 || radix == 1 || radix > 36) return NAN;
  text = trim_start(text);
  const double sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if ((radix == 0 || radix == 16) && prefix_radix(text) == 16) {
    text.remove_prefix(2);
    radix = 16;
  }
  if (radix == 0) radix = 10;
  return sign * digits_to_number(leading_digits(text, radix), radix);
}

std::int32_t to_int32(double number) {
  if (!(std::abs(number) < 0x1p62)) number = std::isfinite(number) ? std::fmod(number, 0x1p32) : 0;
  return static_cast<std::int32_t>(static_cast<std::int64_t>(number));
}

double to_integer(double number) { return std::isnan(number) ? 0 : std::trunc(number); }

std::optional<std::uint32_t> array_index(std::string_view name) {
  if (name.empty() || !is_digit(name[0]) || (name[0] == '0' && name.size() > 1)) return std::nullopt;
  std::uint32_t index = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), index);
  if (error != std::errc() || end != name.end() || index == UINT32_MAX) return std::nullopt;
  return index;
}

}  // namespace docfold::js
