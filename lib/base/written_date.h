#pragma once

#include "lib/base/calendar.h"

/// Dates as people write them: `Jan 2, 2020 3:04 PM`, `2020/01/02`, RFC 2822 and the like.
namespace docfold::calendar {

inline constexpr std::string_view month_names[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                                   "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
inline constexpr std::string_view weekday_names[] = {"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"};

/// How to read three numbers of which the first is too short to be surely a year.
enum class DayOrder { MonthFirst, DayFirst, YearFirst };

struct WrittenDate {
  IsoTime time;
  bool depends_on_order = false;
};

/// Takes words and numbers, in the arrangements that browsers accept. Gives nothing for a date that does not exist.
std::optional<WrittenDate> parse_written(std::string_view text, DayOrder order);

/// What MongoDB reads as a date: ISO 8601, and written dates with a few more spellings than browsers take. Numbers
/// with slashes between have the month first, and those with dots or hyphens the day.
std::optional<IsoTime> parse_everyday(std::string_view text);

/// Minutes east of UTC, for the abbreviations of RFC 2822, such as "utc" and "pdt".
std::optional<int> zone_offset(std::string_view lower_case_name);

}  // namespace docfold::calendar
