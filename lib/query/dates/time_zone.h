#pragma once

#include <cctz/time_zone.h>

#include "lib/base/calendar.h"
#include "lib/bson/value.h"

namespace docfold::query {

inline constexpr std::int64_t second_millis = 1000;
inline constexpr std::int64_t minute_millis = 60 * second_millis;
inline constexpr std::int64_t hour_millis = 60 * minute_millis;

/// What the clock and the calendar show somewhere.
struct LocalTime : calendar::DateTime {
  /// Milliseconds east of UTC.
  std::int64_t offset = 0;

  /// Days since 1970.
  std::int64_t days() const;
  int day_of_year() const;
  int week() const { return (day_of_year() + 6 - weekday) / 7; }
  int iso_weekday() const { return weekday == 0 ? 7 : weekday; }
  int iso_week() const { return (thursday().day_of_year() + 6) / 7; }
  std::int64_t iso_year() const { return thursday().year; }

 private:
  /// An ISO week belongs to the year of its Thursday.
  LocalTime thursday() const;
};

/// The start of a day of ISO 8601's weeks, as if in UTC. The week and the day may overflow.
std::int64_t iso_week_date(std::int64_t year, std::int64_t week, std::int64_t weekday);

/// UTC, an offset such as "+02:00", or a name such as "Europe/Oslo".
class TimeZone {
 public:
  /// A missing value is UTC. Throws Error if the value names no zone.
  explicit TimeZone(bson::ValueView given = {});

  LocalTime to_local(std::int64_t millis) const;
  /// `local` counts milliseconds as if the zone were UTC. A time that a clock change skips or repeats is read with the
  /// offset from before the change.
  std::int64_t from_local(std::int64_t local) const;

 private:
  std::int64_t fixed_ = 0;
  std::optional<cctz::time_zone> named_;
};

/// In milliseconds, from "+02", "+0200" or "+02:00". Nothing for other text.
std::optional<std::int64_t> parse_offset(std::string_view text);

/// The milliseconds of a date, a timestamp or an ObjectId. Nothing for other types.
std::optional<std::int64_t> time_of(bson::ValueView value);

}  // namespace docfold::query
