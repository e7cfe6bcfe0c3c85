#include "lib/query/dates/date_format.h"

#include <algorithm>
#include <map>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::query {
namespace {

constexpr std::string_view full_month_names[] = {"January", "February", "March",     "April",   "May",      "June",
                                                 "July",    "August",   "September", "October", "November", "December"};
constexpr std::size_t short_name_size = 3;

std::string four_digit_year(std::int64_t year) {
  if (year < 0 || year > 9999)
    fail(ErrorCode{18537}, "a date can be text only from the year 0 to 9999, not in {}", year);
  return fmt::format("{:04}", year);
}

std::string format_part(const LocalTime& time, char letter) {
  const std::int64_t minutes = time.offset / minute_millis;
  switch (letter) {
    case 'Y': return four_digit_year(time.year);
    case 'm': return fmt::format("{:02}", time.month);
    case 'b': return std::string(full_month_names[time.month - 1].substr(0, short_name_size));
    case 'B': return std::string(full_month_names[time.month - 1]);
    case 'd': return fmt::format("{:02}", time.day);
    case 'H': return fmt::format("{:02}", time.hour);
    case 'M': return fmt::format("{:02}", time.minute);
    case 'S': return fmt::format("{:02}", time.second);
    case 'L': return fmt::format("{:03}", time.millisecond);
    case 'j': return fmt::format("{:03}", time.day_of_year());
    case 'w': return std::to_string(time.weekday + 1);
    case 'u': return std::to_string(time.iso_weekday());
    case 'U': return fmt::format("{:02}", time.week());
    case 'V': return fmt::format("{:02}", time.iso_week());
    case 'G': return four_digit_year(time.iso_year());
    case 'z':
      return fmt::format("{}{:02}{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60);
    case 'Z': return std::to_string(minutes);
    default: return "%";
  }
}

class FormattedDateReader {
 public:
  explicit FormattedDateReader(std::string_view text) : rest_(text) {}

  std::optional<calendar::IsoTime> read(std::string_view format) {
    for (std::size_t at = 0; at < format.size(); ++at) {
      const bool follows_percent = format[at] == '%';
      if (follows_percent) ++at;
      const bool is_field = follows_percent && format[at] != '%';
      if (!(is_field ? read_field(format[at]) : skip_character(rest_, format[at]))) return std::nullopt;
    }
    calendar::IsoTime time{.time = {part('Y'), part('m'), part('d'), part('H'), part('M'), part('S'), part('L')}};
    if (parts_.contains('Z')) time.offset_minutes = part('Z');
    if (!rest_.empty() || !settle_day(time.time) || !calendar::is_valid(time.time) || time.time.hour > 23)
      return std::nullopt;
    return time;
  }

 private:
  int part(char letter, int otherwise = 0) const { return parts_.contains(letter) ? parts_.at(letter) : otherwise; }

  std::string_view take(std::string_view allowed, std::size_t most) {
    const std::string_view taken = rest_.substr(0, std::min(rest_.find_first_not_of(allowed), most));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool read_field(char letter) {
    if (letter == 'b' || letter == 'B') return read_month_name();
    if (letter == 'z') return read_zone();
    const bool is_negative = letter == 'Z' && !skip_character(rest_, '+') && skip_character(rest_, '-');
    const std::size_t width = std::string_view("YGZ").contains(letter) ? 4 : letter == 'L' || letter == 'j' ? 3 : 2;
    std::string digits(take("0123456789", width));
    if (digits.empty()) return false;
    if (letter == 'L') digits.resize(width, '0');
    parts_[letter] = static_cast<int>(parse_integer(digits).value_or(0)) * (is_negative ? -1 : 1);
    return true;
  }

  bool read_month_name() {
    const auto letters = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_letter) - rest_.begin());
    const std::string word = ascii_lower_case(rest_.substr(0, letters));
    rest_.remove_prefix(letters);
    const auto* found = std::ranges::find_if(full_month_names, [&](std::string_view name) {
      return word == ascii_lower_case(name) || word == ascii_lower_case(name.substr(0, short_name_size));
    });
    parts_['m'] = static_cast<int>(found - full_month_names) + 1;
    return found != std::end(full_month_names);
  }

  bool read_zone() {
    const std::optional<std::int64_t> offset =
        skip_character(rest_, 'Z') ? 0 : parse_offset(take("+-:0123456789", sizeof "+00:00" - 1));
    parts_['Z'] = static_cast<int>(offset.value_or(0) / minute_millis);
    return offset.has_value();
  }

  /// A day is given by its month, by its number in the year, or by its ISO week, and in only one of those ways.
  bool settle_day(calendar::DateTime& time) const {
    const bool by_week = parts_.contains('G') || parts_.contains('V') || parts_.contains('u');
    if (by_week == parts_.contains('Y') || (by_week && (!parts_.contains('G') || parts_.contains('m')))) return false;
    if (!by_week && !parts_.contains('j')) return true;
    if (part('V', 1) < 1 || part('V') > 53 || part('u', 1) < 1 || part('u') > 7) return false;
    // As in MongoDB, this format counts a year's days from 0.
    const calendar::DateTime day = calendar::from_millis(by_week ? iso_week_date(part('G'), part('V', 1), part('u', 1))
                                                                 : calendar::to_millis({time.year, 1, 1 + part('j')}));
    const bool stays_in_year = by_week || day.year == time.year;
    time.year = day.year;
    time.month = day.month;
    time.day = day.day;
    return stays_in_year;
  }

  std::string_view rest_;
  std::map<char, int> parts_;
};

}  // namespace

void check_date_format(std::string_view format, FormatUse use) {
  const std::string_view letters = use == FormatUse::Writing ? "YmbBdHMSLjuVGzZ%wU" : "YmbBdHMSLjuVGzZ%";
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 2)) {
    if (at + 1 == format.size() || !letters.contains(format[at + 1]))
      fail(ErrorCode{18536}, "in the date format \"{}\", each % must come before one of {}", abbreviate(format),
           letters);
  }
}

std::string write_date(const LocalTime& time, std::string_view format) {
  std::string text;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] == '%') {
      text += format_part(time, format[++at]);
    } else {
      text += format[at];
    }
  }
  return text;
}

std::optional<calendar::IsoTime> read_date(std::string_view text, std::string_view format) {
  return FormattedDateReader(text).read(format);
}

}  // namespace docfold::query
