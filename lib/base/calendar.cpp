#include "lib/base/calendar.h"

#include <fmt/format.h>

#include <chrono>

#include "lib/base/text.h"

namespace docfold::calendar {
namespace {

// std::chrono's years end at 32767, but the calendar repeats every 400.
constexpr std::int64_t era_years = 400;
constexpr std::int64_t era_days = 146'097;

std::chrono::year_month_day within_era(std::int64_t year, int month, int day) {
  return std::chrono::year(static_cast<int>(year % era_years)) / month / day;
}

class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : rest_(text) {}

  std::optional<IsoTime> read() {
    if (!read_date()) return std::nullopt;
    iso_.has_time = skip('T') || skip('t') || skip(' ');
    if (iso_.has_time && !read_time()) return std::nullopt;
    if (!read_zone() || !rest_.empty() || !is_valid(iso_.time)) return std::nullopt;
    return iso_;
  }

 private:
  bool skip(char c) { return skip_character(rest_, c); }
  bool at_digit() const { return !rest_.empty() && is_digit(rest_[0]); }

  bool digits(int count, int& out) {
    for (out = 0; count > 0 && at_digit(); --count) {
      out = out * 10 + rest_[0] - '0';
      rest_.remove_prefix(1);
    }
    return count == 0;
  }

  /// Two more digits, if they or their separator come next.
  bool optional_part(char separator, int& out) { return !(skip(separator) || at_digit()) || digits(2, out); }

  bool read_date() {
    const bool negative = skip('-');
    int year = 0;
    if (!digits(negative || skip('+') ? 6 : 4, year)) return false;
    iso_.time.year = negative ? -year : year;
    return optional_part('-', iso_.time.month) && optional_part('-', iso_.time.day);
  }

  bool read_time() {
    DateTime& time = iso_.time;
    if (!digits(2, time.hour) || !optional_part(':', time.minute) || !optional_part(':', time.second)) return false;
    if (!skip('.')) return true;
    if (!at_digit()) return false;
    for (int scale = 100; at_digit(); scale /= 10) {
      time.millisecond += (rest_[0] - '0') * scale;
      rest_.remove_prefix(1);
    }
    return true;
  }

  bool read_zone() {
    if (skip('Z') || skip('z')) {
      iso_.offset_minutes = 0;
      return true;
    }
    const bool west = skip('-');
    if (!west && !skip('+')) return true;
    int hours = 0;
    int minutes = 0;
    if (!digits(2, hours) || !optional_part(':', minutes)) return false;
    iso_.offset_minutes = (hours * 60 + minutes) * (west ? -1 : 1);
    return hours < 24 && minutes < 60;
  }

  std::string_view rest_;
  IsoTime iso_;
};

}  // namespace

CivilDate from_days(std::int64_t days) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days % era_days))};
  return {.year = static_cast<int>(date.year()) + days / era_days * era_years,
          .month = static_cast<int>(static_cast<unsigned>(date.month())),
          .day = static_cast<int>(static_cast<unsigned>(date.day()))};
}

std::int64_t to_millis(const DateTime& time) {
  const std::chrono::sys_days month_start = within_era(time.year, time.month, 1);
  const std::int64_t days = month_start.time_since_epoch().count() + time.year / era_years * era_days + time.day - 1;
  return (((days * 24 + time.hour) * 60 + time.minute) * 60 + time.second) * 1000 + time.millisecond;
}

bool is_valid(const DateTime& time) {
  const bool end_of_day = time.hour == 24 && time.minute + time.second + time.millisecond == 0;
  return time.month <= 12 && time.day <= 31 && within_era(time.year, time.month, time.day).ok() &&
         (time.hour < 24 || end_of_day) && time.minute < 60 && time.second < 60;
}

std::optional<IsoTime> parse_iso(std::string_view text) { return IsoReader(text).read(); }

std::string format_iso(std::int64_t millis) {
  const DateTime time = from_millis(millis);
  static constexpr std::string_view fields = "YYYY-MM-DDThh:mm:ss.fffZ";
  std::string text = "0000-00-00T00:00:00.000Z";
  const auto put = [&text](std::size_t last, int number) {
    for (; number > 0; number /= 10) text[last--] = static_cast<char>('0' + number % 10);
  };
  put(fields.rfind('M'), time.month);
  put(fields.rfind('D'), time.day);
  put(fields.rfind('h'), time.hour);
  put(fields.rfind('m'), time.minute);
  put(fields.rfind('s'), time.second);
  put(fields.rfind('f'), time.millisecond);
  if (time.year < 0 || time.year > 9999) return text.replace(0, 4, fmt::format("{:+07}", time.year));
  put(fields.rfind('Y'), static_cast<int>(time.year));
  return text;
}

}  // namespace docfold::calendar
