#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// ECMAScript's conversions between numbers and text. Both tiers use these, so they cannot disagree.
namespace docfold::js {

std::string number_to_string(double number);
inline constexpr int most_digits = 100;
/// `digits` is from 0 to that.
std::string to_fixed(double number, int digits);
/// `digits` is from 1.
std::string to_precision(double number, int digits);
/// `digits` is from 0, or -1 for as many as it takes.
std::string to_exponential(double number, int digits);

/// `Number(text)`
double string_to_number(std::string_view text);
double parse_float(std::string_view text);
/// A radix of 0 means 10, or 16 after "0x".
double parse_int(std::string_view text, int radix);

std::int32_t to_int32(double number);
/// The number without its fraction. NaN gives 0.
double to_integer(double number);

/// The number that a property name stands for, if the name is an array index. Such names enumerate first.
std::optional<std::uint32_t> array_index(std::string_view name);

}  // namespace docfold::js
