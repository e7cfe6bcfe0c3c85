#include <cctz/time_zone.h>

#include <algorithm>

#include "lib/base/calendar.h"
#include "lib/base/text.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

using calendar::DateTime;

constexpr std::int64_t second_millis = 1000;
constexpr std::int64_t minute_millis = 60 * second_millis;

/// UTC, an offset such as "+02:00", or a name such as "Europe/Oslo".
class Zone {
 public:
  Zone(const OperatorCall& call, ValueView given) {
    if (!given) return;
    const std::string_view name = call.string(given, 40517);
    if (name == "UTC" || name == "GMT") return;
    const bool is_offset = name.starts_with('+') || name.starts_with('-');
    if (const auto parsed = is_offset ? calendar::parse_iso(fmt::format("1970-01-01T00:00{}", name)) : std::nullopt) {
      fixed_ = -parsed->millis();
      return;
    }
    // The library would open a name that looks like a path.
    const bool plain = !name.empty() && is_letter(name[0]) && name.find_first_of(".:") == std::string_view::npos &&
                       name != "localtime";
    if (!plain || !cctz::load_time_zone(std::string(name), &named_.emplace()))
      fail(ErrorCode{40485}, "unrecognized time zone identifier: \"{}\"", name);
  }

  /// In milliseconds.
  std::int64_t offset_at(std::int64_t millis) const {
    if (!named_) return fixed_;
    return named_
               ->lookup(cctz::time_point<cctz::seconds>(
                   std::chrono::floor<cctz::seconds>(std::chrono::milliseconds(millis))))
               .offset *
           second_millis;
  }

  std::int64_t from_local(std::int64_t local) const {
    if (!named_) return local - fixed_;
    const DateTime time = calendar::from_millis(local);
    const cctz::civil_second civil(time.year, time.month, time.day, time.hour, time.minute, time.second);
    return named_->lookup(civil).pre.time_since_epoch().count() * second_millis + time.millisecond;
  }

 private:
  std::int64_t fixed_ = 0;
  std::optional<cctz::time_zone> named_;
};

struct LocalTime : DateTime {
  std::int64_t offset;

  int day_of_year() const {
    return static_cast<int>((calendar::to_millis({year, month, day}) - calendar::to_millis({year})) /
                            calendar::day_millis) +
           1;
  }
  int week() const { return (day_of_year() + 6 - weekday) / 7; }
  int iso_weekday() const { return weekday == 0 ? 7 : weekday; }
  /// An ISO week belongs to the year of its Thursday.
  LocalTime thursday() const {
    return {calendar::from_millis(calendar::to_millis({year, month, day + 4 - iso_weekday()})), offset};
  }
  int iso_week() const { return (thursday().day_of_year() + 6) / 7; }
};

/// Nothing if the date, or a zone that is given, is null.
std::optional<LocalTime> local_time(const OperatorCall& call, ValueView date, std::size_t zone_argument) {
  const ValueView zone = call[zone_argument];
  if (date.is_nullish() || (call.has(zone_argument) && zone.is_nullish())) return std::nullopt;
  const std::optional<std::int64_t> millis = time_of(date);
  call.require(millis.has_value(), 16006, "a date", date);
  const std::int64_t time = std::clamp(millis.value_or(0), INT64_MIN / 2, INT64_MAX / 2);
  const std::int64_t offset = Zone(call, zone).offset_at(time);
  return LocalTime{calendar::from_millis(time + offset), offset};
}

template <auto Part>
ValueView part(const OperatorCall& call) {
  const std::optional<LocalTime> time = local_time(call, call[0], 1);
  return time ? call.make(static_cast<std::int32_t>(std::invoke(Part, *time))) : null();
}

std::string format_part(const LocalTime& time, char letter) {
  const std::int64_t minutes = time.offset / minute_millis;
  switch (letter) {
    case 'Y': return fmt::format("{:04}", time.year);
    case 'm': return fmt::format("{:02}", time.month);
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
    case 'G': return fmt::format("{:04}", time.thursday().year);
    case 'z':
      return fmt::format("{}{:02}{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60, std::abs(minutes) % 60);
    case 'Z': return std::to_string(minutes);
    case '%': return "%";
    default: fail(ErrorCode{letter == '\0' ? 18535 : 18536}, "a date format has a % that no known letter follows");
  }
}

ValueView to_string(const OperatorCall& call) {
  const ValueView date = call[0];
  const ValueView given = call[1];
  const std::optional<LocalTime> time = local_time(call, date, 2);
  if (!time || (call.has(1) && given.is_nullish())) return date.is_nullish() && call.has(3) ? call[3] : null();
  const std::string_view format = given ? call.string(given, 18533) : "%Y-%m-%dT%H:%M:%S.%LZ";
  std::string text;
  for (std::size_t at = 0; at < format.size(); ++at) {
    if (format[at] != '%') {
      text += format[at];
      continue;
    }
    ++at;
    text += format_part(*time, at < format.size() ? format[at] : '\0');
  }
  return call.make(text);
}

/// Rewrites text that follows a format as ISO 8601. Empty if it does not follow it.
std::string as_iso(std::string_view text, std::string_view format) {
  std::map<char, std::string> parts = {{'H', "00"}, {'M', "00"}, {'S', "00"}, {'L', "0"},
                                       {'z', ""},   {'Y', "?"},  {'m', "?"},  {'d', "?"}};
  for (std::size_t at = 0; at < format.size(); ++at) {
    const bool is_escape = format[at] == '%' && at + 1 < format.size();
    if (is_escape) ++at;
    const bool is_field = is_escape && format[at] != '%';
    if (!is_field && !text.starts_with(format[at])) return "";
    if (is_field && !parts.contains(format[at]))
      fail(ErrorCode{18536}, "$dateFromString does not support %{} in a format", format[at]);
    const std::size_t width = format[at] == 'Y' ? 4 : format[at] == 'L' ? 3 : format[at] == 'z' ? 6 : 2;
    const std::size_t size = !is_field
                                 ? 1
                                 : std::min({text.find_first_not_of(format[at] == 'z' ? "+-:0123456789" : "0123456789"),
                                             text.size(), width});
    if (size == 0) return "";
    if (is_field) parts[format[at]] = (width == 2 && size == 1 ? "0" : "") + std::string(text.substr(0, size));
    text.remove_prefix(size);
  }
  return text.empty() ? fmt::format("{}-{}-{}T{}:{}:{}.{}{}", parts['Y'], parts['m'], parts['d'], parts['H'],
                                    parts['M'], parts['S'], parts['L'], parts['z'])
                      : "";
}

ValueView from_string(const OperatorCall& call) {
  const ValueView text = call[0];
  const ValueView format = call[1];
  const ValueView zone = call[2];
  if (text.is_nullish()) return call.has(3) ? call[3] : null();
  if ((call.has(1) && format.is_nullish()) || (call.has(2) && zone.is_nullish())) return null();
  const std::optional<calendar::IsoTime> parsed =
      !text.is(Type::String) ? std::nullopt
                             : calendar::parse_iso(format ? as_iso(text.as_string(), call.string(format, 40684))
                                                          : std::string(text.as_string()));
  if (parsed && !(parsed->offset_minutes && zone))
    return call.make(bson::Date{Zone(call, zone).from_local(parsed->millis())});
  if (call.has(4)) return call[4];
  fail(ErrorCode::ConversionFailure,
       "$dateFromString needs a string in ISO 8601 or in the given format, with a time zone in at most one place");
}

ValueView from_parts(const OperatorCall& call) {
  enum DatePart : std::size_t {
    Year,
    Month,
    Day,
    IsoYear,
    IsoWeek,
    IsoDay,
    Hour,
    Minute,
    Second,
    Millisecond,
    TimeZone
  };
  const bool iso = call.has(IsoYear);
  if (iso == call.has(Year) || (iso ? call.has(Month) || call.has(Day) : call.has(IsoWeek) || call.has(IsoDay))) {
    fail(ErrorCode{40516}, "$dateFromParts needs either 'year' and its parts, or 'isoWeekYear' and its parts");
  }
  std::array<std::int64_t, TimeZone> parts = {1970, 1, 1, 1970, 1, 1};
  for (std::size_t i = 0; i <= TimeZone; ++i) {
    if (call.has(i) && call[i].is_nullish()) return null();
    if (call.has(i) && i != TimeZone) parts[i] = call.integer(call[i], 40515);
  }
  if (parts[iso ? IsoYear : Year] < 0 || parts[iso ? IsoYear : Year] > 9999)
    fail(ErrorCode{40523}, "the year must be from 0 to 9999");
  if (std::abs(parts[Month]) > INT16_MAX || std::abs(parts[IsoWeek]) > INT16_MAX)
    fail(ErrorCode{31034}, "the month or the week is out of range");
  const std::int64_t month = ((parts[Month] - 1) % 12 + 12) % 12;
  std::int64_t millis =
      calendar::to_millis({parts[Year] + (parts[Month] - 1 - month) / 12, static_cast<int>(month) + 1}) +
      (parts[Day] - 1) * calendar::day_millis;
  if (iso) {  // 4 January is always in the first week
    millis = calendar::to_millis({parts[IsoYear], 1, 4});
    millis += ((parts[IsoWeek] - 1) * 7 + parts[IsoDay] - LocalTime{calendar::from_millis(millis), 0}.iso_weekday()) *
              calendar::day_millis;
  }
  millis += ((parts[Hour] * 60 + parts[Minute]) * 60 + parts[Second]) * second_millis + parts[Millisecond];
  return call.make(bson::Date{Zone(call, call[TimeZone]).from_local(millis)});
}

ValueView to_parts(const OperatorCall& call) {
  const std::optional<LocalTime> found = local_time(call, call[0], 1);
  if (!found) return null();
  return call.make(bson::document([time = *found, iso = call[2].is_truthy()](bson::Builder& out) {
    out.add(iso ? "isoWeekYear" : "year", static_cast<std::int32_t>(iso ? time.thursday().year : time.year));
    if (iso) {
      out.add("isoWeek", time.iso_week()).add("isoDayOfWeek", time.iso_weekday());
    } else {
      out.add("month", time.month).add("day", time.day);
    }
    out.add("hour", time.hour)
        .add("minute", time.minute)
        .add("second", time.second)
        .add("millisecond", time.millisecond);
  }));
}

int day_of_week(const LocalTime& time) { return time.weekday + 1; }
std::int64_t iso_year(const LocalTime& time) { return time.thursday().year; }

constexpr std::string_view date_and_zone = "date timezone";

constexpr Operator operators[] = {
    {"$year", 1, 1, part<&DateTime::year>, date_and_zone},
    {"$month", 1, 1, part<&DateTime::month>, date_and_zone},
    {"$dayOfMonth", 1, 1, part<&DateTime::day>, date_and_zone},
    {"$hour", 1, 1, part<&DateTime::hour>, date_and_zone},
    {"$minute", 1, 1, part<&DateTime::minute>, date_and_zone},
    {"$second", 1, 1, part<&DateTime::second>, date_and_zone},
    {"$millisecond", 1, 1, part<&DateTime::millisecond>, date_and_zone},
    {"$dayOfWeek", 1, 1, part<day_of_week>, date_and_zone},
    {"$dayOfYear", 1, 1, part<&LocalTime::day_of_year>, date_and_zone},
    {"$week", 1, 1, part<&LocalTime::week>, date_and_zone},
    {"$isoDayOfWeek", 1, 1, part<&LocalTime::iso_weekday>, date_and_zone},
    {"$isoWeek", 1, 1, part<&LocalTime::iso_week>, date_and_zone},
    {"$isoWeekYear", 1, 1, part<iso_year>, date_and_zone},
    {"$dateToString", 1, 4, to_string, "date format timezone onNull"},
    {"$dateFromString", 1, 5, from_string, "dateString format timezone onNull onError"},
    {"$dateToParts", 1, 3, to_parts, "date timezone iso8601"},
    {"$dateFromParts", 0, 11, from_parts,
     "year month day isoWeekYear isoWeek isoDayOfWeek hour minute second millisecond timezone"},
};

}  // namespace

std::optional<std::int64_t> time_of(ValueView value) {
  if (value.is(Type::Date)) return value.as_integer();
  if (value.is(Type::Timestamp)) return load<std::uint32_t>(value.data() + 4) * second_millis;
  if (value.is(Type::ObjectId)) return __builtin_bswap32(load<std::uint32_t>(value.data())) * second_millis;
  return std::nullopt;
}

Operators date_operators() { return operators; }

}  // namespace docfold::query
