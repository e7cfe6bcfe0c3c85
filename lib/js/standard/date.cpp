#include "lib/js/standard/date.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <memory>
#include <optional>

#include "lib/base/calendar.h"
#include "lib/base/text.h"
#include "lib/base/written_date.h"

namespace docfold::js {
namespace {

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
  const std::optional<calendar::WrittenDate> written = calendar::parse_written(text, calendar::DayOrder::MonthFirst);
  return written ? to_time(written->time, Zone::Local) : NAN;
}

double parse_iso_date(std::string_view text) {
  const std::optional<calendar::IsoTime> iso = calendar::parse_iso(text);
  return iso ? to_time(*iso, Zone::Utc) : NAN;
}

std::string format_date(double time, DateFormat format) {
  if (std::isnan(time)) return "Invalid Date";
  const int offset = format == DateFormat::Utc ? 0 : local_offset(time);
  const calendar::DateTime local = calendar::from_millis(static_cast<std::int64_t>(time) + offset * std::int64_t{1000});
  const std::string_view weekday = calendar::weekday_names[local.weekday];
  const std::string_view month = calendar::month_names[local.month - 1];
  const std::string year = fmt::format("{}{:04}", local.year < 0 ? "-" : "", std::abs(local.year));
  std::string clock = fmt::format("{:02}:{:02}:{:02}", local.hour, local.minute, local.second);
  if (format == DateFormat::Plain) return fmt::format("{} {} {:2} {} {}", weekday, month, local.day, clock, local.year);
  if (format == DateFormat::PlainDate) return fmt::format("{:02}/{:02}/{}", local.month, local.day, local.year);
  if (format == DateFormat::PlainTime) return clock;
  if (format == DateFormat::Utc) return fmt::format("{}, {:02} {} {} {} GMT", weekday, local.day, month, year, clock);
  std::string date = fmt::format("{} {} {:02} {}", weekday, month, local.day, year);
  if (format == DateFormat::DateOnly) return date;
  const std::string zoned =
      fmt::format("{} GMT{}{:02}{:02} ({})", clock, offset < 0 ? '-' : '+', std::abs(offset) / 3600,
                  std::abs(offset) / 60 % 60, local_calendar(time).tm_zone);
  return format == DateFormat::TimeOnly ? zoned : date + " " + zoned;
}

std::int64_t stored_millis(double time) { return std::isnan(time) ? 0 : static_cast<std::int64_t>(time); }

}  // namespace docfold::js
