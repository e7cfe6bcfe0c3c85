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

DateTime from_millis(std::int64_t millis);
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
