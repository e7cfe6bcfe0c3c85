#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

/// ECMAScript's dates, for both tiers. A time is milliseconds since 1970, or NaN. Local time follows `TZ`.
namespace docfold::js {

/// No date is further than this from 1970.
inline constexpr double max_time = 8.64e15;

enum class Zone : bool { Utc, Local };

/// Year, month from 0, day from 1, hours, minutes, seconds, milliseconds. Each may overflow into the one before.
using DateFields = std::array<double, 7>;

double make_time(const DateFields& fields, Zone zone);
/// NaN for a time that a Date cannot hold; otherwise its whole part.
double clip_time(double time);
/// Seconds east of UTC at this time.
int local_offset(double time);

/// `Date.parse`: ISO 8601, and the forms that browsers take, such as `Jan 2, 2020 3:04 PM`, `2020/01/02` and RFC 2822.
double parse_date(std::string_view text);
/// `ISODate`: ISO 8601 only, and UTC when there is no zone.
double parse_iso_date(std::string_view text);

enum class DateFormat { Full, DateOnly, TimeOnly, Utc, Plain, PlainDate, PlainTime };

/// `toString`, `toDateString`, `toTimeString` and `toUTCString`; and `toLocaleString` and its kin with no locale.
std::string format_date(double time, DateFormat format);

/// The BSON date for a time. An invalid one is stored as 0, as in MongoDB.
std::int64_t stored_millis(double time);

}  // namespace docfold::js
