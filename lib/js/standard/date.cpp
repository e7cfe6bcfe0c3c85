#include "lib/js/standard/date.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "lib/base/calendar.h"
#include "lib/base/text.h"

namespace docfold::js {
namespace {

constexpr std::string_view month_names[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                            "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
constexpr std::string_view weekday_names[] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};
constexpr std::pair<std::string_view, int> zone_hours[] = {{"z", 0},    {"ut", 0},   {"utc", 0},  {"gmt", 0},
                                                           {"est", -5}, {"edt", -4}, {"cst", -6}, {"cdt", -5},
                                                           {"mst", -7}, {"mdt", -6}, {"pst", -8}, {"pdt", -7}};

std::tm local_calendar(double time) {
  const auto seconds = static_cast<std::time_t>(std::floor(time / 1000));
  std::tm local{};
  localtime_r(&seconds, &local);
  return local;
}

/// A local time that a clock change skips or repeats is read with the offset from before the change.
double local_to_utc(double local) {
  const double before = local_offset(local - calendar::day_millis) * 1000.0;
  const double after = local_offset(local + calendar::day_millis) * 1000.0;
  const bool use_after = before != after && local_offset(local - before) * 1000.0 != before &&
                         local_offset(local - after) * 1000.0 == after;
  return local - (use_after ? after : before);
}

double to_time(const calendar::IsoTime& parsed, Zone if_no_zone) {
  const auto millis = static_cast<double>(parsed.millis());
  return clip_time(parsed.offset_minutes || if_no_zone == Zone::Utc ? millis : local_to_utc(millis));
}

/// Reads dates as people write them: words and numbers, in the orders that browsers accept.
class LooseDateReader {
 public:
  explicit LooseDateReader(std::string_view text) : rest_(text.substr(0, text.find('('))) {}

  double read() {
    while (!rest_.empty()) {
      if (!(is_letter(rest_[0]) ? word() : is_digit(rest_[0]) ? date_or_time() : punctuation())) return NAN;
    }
    return arrange() && calendar::is_valid(parsed_.time) ? to_time(parsed_, Zone::Local) : NAN;
  }

 private:
  struct Number {
    int value = 0;
    int digits = 0;
  };

  bool skip(char c) { return skip_character(rest_, c); }

  Number number() {
    Number read;
    for (; !rest_.empty() && is_digit(rest_[0]) && read.digits < std::numeric_limits<int>::digits10; ++read.digits) {
      read.value = read.value * 10 + rest_[0] - '0';
      rest_.remove_prefix(1);
    }
    return read;
  }

  bool word() {
    std::string lower;
    for (; !rest_.empty() && is_letter(rest_[0]); rest_.remove_prefix(1)) lower += ascii_lower(rest_[0]);
    const auto starts_word = [&](std::string_view name) {
      return lower.size() >= 3 && ascii_lower(name[0]) == lower[0] && name.substr(1) == lower.substr(1, 2);
    };
    if (const auto* month = std::ranges::find_if(month_names, starts_word); month != std::end(month_names)) {
      named_month_ = static_cast<int>(month - month_names) + 1;
      return true;
    }
    if (lower == "am" || lower == "pm") {
      const int hour = std::exchange(parsed_.time.hour, parsed_.time.hour % 12 + (lower == "pm" ? 12 : 0));
      return parsed_.has_time && hour <= 12;
    }
    for (const auto& [name, hours] : zone_hours) {
      if (name != lower) continue;
      parsed_.offset_minutes = hours * 60;
      return true;
    }
    return lower == "t" || std::ranges::any_of(weekday_names, starts_word);
  }

  bool date_or_time() {
    const Number first = number();
    if (!skip(':')) {
      numbers_.push_back(first);
      return numbers_.size() <= 3;
    }
    parsed_.time.hour = first.value;
    parsed_.time.minute = number().value;
    if (skip(':')) parsed_.time.second = number().value;
    if (skip('.')) {
      const Number fraction = number();
      parsed_.time.millisecond =
          static_cast<int>(fraction.value * std::int64_t{1000} / std::llround(std::pow(10, fraction.digits)));
    }
    return !std::exchange(parsed_.has_time, true);
  }

  bool punctuation() {
    const char mark = rest_[0];
    rest_.remove_prefix(1);
    if ((mark != '+' && mark != '-') || !(parsed_.has_time || parsed_.offset_minutes)) {
      return std::string_view(" ,/.-\t").find(mark) != std::string_view::npos;
    }
    const Number zone = number();
    const int minutes =
        zone.digits > 2 ? zone.value / 100 * 60 + zone.value % 100 : zone.value * 60 + (skip(':') ? number().value : 0);
    parsed_.offset_minutes = mark == '-' ? -minutes : minutes;
    return zone.digits > 0 && minutes < 24 * 60;
  }

  /// The year is first if it has more than two digits, and else last. A numeric month comes before the day.
  bool arrange() {
    if (numbers_.empty() || numbers_.size() > (named_month_ != 0 ? 2 : 3)) return false;
    if (numbers_[0].digits > 2) {
      std::ranges::rotate(numbers_, numbers_.begin() + 1);
    } else if (numbers_.size() < (named_month_ != 0 ? 2 : 3)) {
      return false;
    }
    const Number year = numbers_.back();
    numbers_.pop_back();
    if (named_month_ != 0) numbers_.insert(numbers_.begin(), Number{named_month_});
    numbers_.resize(2, Number{1});
    parsed_.time.year = year.value + (year.digits > 2 ? 0 : year.value < 50 ? 2000 : 1900);
    parsed_.time.month = numbers_[0].value;
    parsed_.time.day = numbers_[1].value;
    return year.digits <= 6;
  }

  std::string_view rest_;
  calendar::IsoTime parsed_;
  std::vector<Number> numbers_;
  int named_month_ = 0;
};

}  // namespace

double make_time(const DateFields& fields, Zone zone) {
  if (!std::ranges::all_of(fields, [](double field) { return std::isfinite(field); })) return NAN;
  DateFields whole;
  std::ranges::transform(fields, whole.begin(), [](double field) { return std::trunc(field); });
  const auto [year, month, day, hours, minutes, seconds, millis] = whole;
  const double full_year = year + std::floor(month / 12);
  if (std::abs(full_year) > 1e6 || std::abs(month) > 1e9) return NAN;
  const std::int64_t month_start = calendar::to_millis(
      {.year = static_cast<std::int64_t>(full_year), .month = (static_cast<int>(month) % 12 + 12) % 12 + 1});
  const double time = static_cast<double>(month_start) + (day - 1) * calendar::day_millis +
                      (hours * 3'600'000 + minutes * 60'000 + seconds * 1000 + millis);
  return clip_time(zone == Zone::Local ? local_to_utc(time) : time);
}

double clip_time(double time) { return std::abs(time) <= max_time ? std::trunc(time) + 0.0 : NAN; }

int local_offset(double time) {
  if (!(std::abs(time) <= 2 * max_time)) return 0;
  // localtime_r takes a process-wide lock, so each thread remembers the days on which the offset does not change.
  struct Day {
    std::int64_t number = INT64_MIN;
    int offset = 0;
  };
  constexpr std::size_t remembered_days = 4096;
  thread_local std::unique_ptr<Day[]> days = std::make_unique<Day[]>(remembered_days);
  const std::int64_t number = calendar::day_of(static_cast<std::int64_t>(time));
  Day& day = days[static_cast<std::size_t>(number) % remembered_days];
  if (day.number == number) return day.offset;
  const auto start = static_cast<double>(number * calendar::day_millis);
  const auto offset_at = [](double when) { return static_cast<int>(local_calendar(when).tm_gmtoff); };
  const int offset = offset_at(time);
  if (offset == offset_at(start) && offset == offset_at(start + calendar::day_millis - 1)) day = {number, offset};
  return offset;
}

double parse_date(std::string_view text) {
  const std::optional<calendar::IsoTime> iso = calendar::parse_iso(text);
  const bool compact = text.size() > 4 && is_digit(text[0]) && text[4] != '-';
  if (iso && !compact) return to_time(*iso, iso->has_time ? Zone::Local : Zone::Utc);
  return LooseDateReader(text).read();
}

double parse_iso_date(std::string_view text) {
  const std::optional<calendar::IsoTime> iso = calendar::parse_iso(text);
  return iso ? to_time(*iso, Zone::Utc) : NAN;
}

std::string format_date(double time, DateFormat format) {
  if (std::isnan(time)) return "Invalid Date";
  const int offset = format == DateFormat::Utc ? 0 : local_offset(time);
  const calendar::DateTime local = calendar::from_millis(static_cast<std::int64_t>(time) + offset * std::int64_t{1000});
  const std::string_view weekday = weekday_names[local.weekday];
  const std::string_view month = month_names[local.month - 1];
  const std::string year = fmt::format("{}{:04}", local.year < 0 ? "-" : "", std::abs(local.year));
  const std::string clock = fmt::format("{:02}:{:02}:{:02} GMT", local.hour, local.minute, local.second);
  if (format == DateFormat::Utc) return fmt::format("{}, {:02} {} {} {}", weekday, local.day, month, year, clock);
  std::string date = fmt::format("{} {} {:02} {}", weekday, month, local.day, year);
  if (format == DateFormat::DateOnly) return date;
  const std::string zoned = fmt::format("{}{}{:02}{:02} ({})", clock, offset < 0 ? '-' : '+', std::abs(offset) / 3600,
                                        std::abs(offset) / 60 % 60, local_calendar(time).tm_zone);
  return format == DateFormat::TimeOnly ? zoned : date + " " + zoned;
}

std::int64_t stored_millis(double time) { return std::isnan(time) ? 0 : static_cast<std::int64_t>(time); }

}  // namespace docfold::js
