#pragma once

#include "lib/query/dates/time_zone.h"

namespace docfold::query {

/// From "millisecond" to "year". Days and longer units follow the calendar of a zone, and shorter ones the clock of
/// UTC. Arithmetic throws Error if its result is not a date.
class TimeUnit {
 public:
  /// Throws Error unless the value names one. Weeks start on Sunday.
  explicit TimeUnit(bson::ValueView name);
  bool is_week() const { return kind_ == Kind::Days && size_ > 1; }
  /// Takes a name such as "monday" or "Mon". Throws Error for any other value.
  void start_weeks_on(bson::ValueView day);

  /// Nothing for a month or more. A day counts as 24 hours.
  std::optional<std::int64_t> millis() const;

  /// A day of the month that the new month lacks becomes its last.
  std::int64_t add(std::int64_t time, std::int64_t amount, const TimeZone& zone) const;
  /// How many starts of a unit lie after `from`, up to `to`.
  std::int64_t difference(std::int64_t from, std::int64_t to, const TimeZone& zone) const;
  /// The start of the bin of so many units that holds the time. Bins count from the year 2000.
  std::int64_t truncate(std::int64_t time, std::int64_t bin_size, const TimeZone& zone) const;

 private:
  enum class Kind { Millis, Days, Months };
  __extension__ using Wide = __int128;

  /// The milliseconds, days or months from the first unit of 2000 to a time.
  Wide position(std::int64_t time, const TimeZone& zone) const;
  std::int64_t first_day() const;

  Kind kind_ = Kind::Millis;
  std::int64_t size_ = 1;
  int first_weekday_ = 0;
};

}  // namespace docfold::query
