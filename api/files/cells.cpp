#include "api/files/cells.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "lib/base/calendar.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/js/standard/unicode.h"

namespace docfold::api {
namespace {

using bson::Type;

constexpr std::size_t most_double_digits = 17;

std::string with_point(std::string_view text, char decimal_mark) {
  std::string number(js::trim_end(js::trim_start(text)));
  // Swapped, so that a point in a file with decimal commas makes no number.
  if (decimal_mark == ',')
    std::ranges::transform(number, number.begin(), [](char c) { return c == ',' ? '.' : c == '.' ? ',' : c; });
  return number;
}

std::optional<double> parse_double(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

template <class Parsed>
Type write_parsed(Buffer& out, const std::optional<Parsed>& parsed, std::string_view text, std::string_view type) {
  if (!parsed) fail(ErrorCode::FailedToParse, "\"{}\" is not {}", abbreviate(text), type);
  return bson::write(out, *parsed);
}

Type read_int32(std::string_view text, char /*decimal_mark*/, Buffer& out) {
  const std::int64_t number = parse_integer(with_point(text, '.')).value_or(INT64_MAX);
  return write_parsed(
      out, std::in_range<std::int32_t>(number) ? std::optional(static_cast<std::int32_t>(number)) : std::nullopt, text,
      "an int32");
}

Type read_boolean(std::string_view text, char /*decimal_mark*/, Buffer& out) {
  std::string word = with_point(text, '.');
  std::ranges::transform(word, word.begin(), ascii_lower);
  const bool truth = word == "true" || word == "1";
  return write_parsed(out, truth || word == "false" || word == "0" ? std::optional(truth) : std::nullopt, text,
                      "true or false");
}

Type read_date(std::string_view text, char /*decimal_mark*/, Buffer& out) {
  const std::optional<calendar::IsoTime> time = calendar::parse_iso(with_point(text, '.'));
  return write_parsed(out, time ? std::optional(bson::Date{time->millis()}) : std::nullopt, text, "an ISO 8601 date");
}

constexpr std::pair<std::string_view, CellReader> readers[] = {
    {".auto()", read_any_cell},
    {".string()", [](std::string_view text, char, Buffer& out) { return bson::write(out, text); }},
    {".int32()", read_int32},
    {".int64()", [](std::string_view text, char,
                    Buffer& out) { return write_parsed(out, parse_integer(with_point(text, '.')), text, "an int64"); }},
    {".double()",
     [](std::string_view text, char mark, Buffer& out) {
       return write_parsed(out, parse_double(with_point(text, mark)), text, "a number");
     }},
    {".decimal()",
     [](std::string_view text, char mark, Buffer& out) {
       return write_parsed(out, bson::Decimal::parse(with_point(text, mark)), text, "a decimal");
     }},
    {".boolean()", read_boolean},
    {".date()", read_date},
};

}  // namespace

Type read_any_cell(std::string_view text, char decimal_mark, Buffer& out) {
  if (text.empty() || text.size() > 40 || is_letter(text[0])) return bson::write(out, text);
  const std::string number = with_point(text, decimal_mark);
  const std::string_view digits = std::string_view(number).substr(number.starts_with('-') ? 1 : 0);
  if (digits.empty() || !(is_digit(digits[0]) || digits[0] == '.') ||
      (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])))
    return bson::write(out, text);
  if (const std::optional<std::int64_t> whole = parse_integer(number)) {
    return std::in_range<std::int32_t>(*whole) ? bson::write(out, static_cast<std::int32_t>(*whole))
                                               : bson::write(out, *whole);
  }
  // "12E3" is more likely a code than a number, so an exponent needs a point or a sign.
  const std::string_view mantissa = digits.substr(0, digits.find_first_of("eE"));
  const std::string_view significant = mantissa.substr(std::min(mantissa.find_first_not_of("0."), mantissa.size()));
  const bool is_fraction = digits.find_first_of(".+-") != std::string_view::npos && !digits.ends_with('.') &&
                           std::cmp_less_equal(std::ranges::count_if(significant, is_digit), most_double_digits);
  const std::optional<double> fraction = is_fraction ? parse_double(number) : std::nullopt;
  return fraction ? bson::write(out, *fraction) : bson::write(out, text);
}

CellReader take_cell_type(std::string& name) {
  for (const auto& [suffix, reader] : readers) {
    if (!name.ends_with(suffix)) continue;
    name.resize(name.size() - suffix.size());
    return reader;
  }
  fail(ErrorCode::FailedToParse,
       "the column \"{}\" must end in .auto(), .string(), .int32(), .int64(), .double(), .decimal(), .boolean() or "
       ".date()",
       name);
}

bool has_decimal_comma(std::string_view text) {
  const std::size_t comma = text.find(',');
  return comma != std::string_view::npos && comma > 0 && comma + 1 < text.size() && is_digit(text[comma - 1]) &&
         text.find_first_not_of("-.0123456789") == comma &&
         text.find_first_not_of("0123456789", comma + 1) == std::string_view::npos;
}

}  // namespace docfold::api
