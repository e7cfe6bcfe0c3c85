#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The proleptic Gregorian calendar over milliseconds since 1970, for BSON, pipelines and both JavaScript tiers.
namespace docfold::calendar {

inline constexpr std::int64_t day_millis = 86'400'000;

struct DateTime {
  std::int64_t year = 1970;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int millisecond = 0;
  /// Sunday is 0. `to_millis` ignores it.
  int weekday = 4;
};

struct CivilDate {
  std::int64_t year;
  int month;
  int day;
};

/// Days since 1970.
inline std::int64_t day_of(std::int64_t millis) { return millis / day_millis - (millis % day_millis < 0 ? 1 : 0); }
/// From those.
[[gnu::const]] CivilDate from_days(std::int64_t days);

/// It is inline so that a caller pays only for the fields that it uses.
[[gnu::always_inline]] inline DateTime from_millis(std::int64_t millis) {
  const std::int64_t days = day_of(millis);
  const auto in_day = static_cast<int>((millis % day_millis + day_millis) % day_millis);
  const CivilDate date = from_days(days);
  return {.year = date.year,
          .month = date.month,
          .day = date.day,
          .hour = in_day / 3'600'000,
          .minute = in_day / 60'000 % 60,
          .second = in_day / 1000 % 60,
          .millisecond = in_day % 1000,
          .weekday = static_cast<int>((days % 7 + 11) % 7)};
}

/// The month must be 1 to 12. Smaller units may overflow into larger ones.
std::int64_t to_millis(const DateTime& time);
bool is_valid(const DateTime& time);

struct IsoTime {
  DateTime time;
  bool has_time = false;
  std::optional<int> offset_minutes;

  /// A time with no zone counts as UTC.
  std::int64_t millis() const { return to_millis(time) - offset_minutes.value_or(0) * std::int64_t{60'000}; }
};

/// Reads `2020-01-02T03:04:05.678+02:00`, with or without separators, seconds, time or zone.
/// Gives nothing for a date that does not exist.
std::optional<IsoTime> parse_iso(std::string_view text);

/// `2020-01-02T03:04:05.678Z`. A year past 9999 or before 0 has a sign and six digits.
std::string format_iso(std::int64_t millis);

}  // namespace docfold::calendar
