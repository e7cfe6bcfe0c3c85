#include "lib/query/dates/time_zone.h"

#include <algorithm>
#include <bit>

#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::query {
namespace {

using bson::Type;

/// The calendar repeats after this many years, which are whole weeks.
constexpr std::int64_t era_years = 400;
constexpr std::int64_t era_days = 146'097;

std::int64_t days_since_1970(std::int64_t year, int month, int day) {
  return calendar::to_millis({year % era_years, month, day}) / calendar::day_millis + year / era_years * era_days;
}

cctz::time_zone load_zone(std::string_view name) {
  // Loading takes a lock, and a pipeline asks for one zone over and over.
  thread_local std::pair<std::string, cctz::time_zone> last("UTC", cctz::utc_time_zone());
  if (name == last.first) return last.second;
  // The library would open a name that looks like a path.
  const bool is_plain = !name.empty() && is_letter(name[0]) && name != "localtime" &&
                        name.find_first_of(std::string_view(".:\0", 3)) == std::string_view::npos;
  cctz::time_zone zone;
  if (!is_plain || !cctz::load_time_zone(std::string(name), &zone))
    fail(ErrorCode{40485}, "unrecognized time zone identifier: \"{}\"", abbreviate(name));
  last = {std::string(name), zone};
  return zone;
}

}  // namespace

std::int64_t LocalTime::days() const { return days_since_1970(year, month, day); }

int LocalTime::day_of_year() const { return static_cast<int>(days() - days_since_1970(year, 1, 1)) + 1; }

LocalTime LocalTime::thursday() const {
  const calendar::CivilDate date = calendar::from_days(days() + 4 - iso_weekday());
  return {{date.year, date.month, date.day}};
}

std::int64_t iso_week_date(std::int64_t year, std::int64_t week, std::int64_t weekday) {
  const std::int64_t in_first_week = calendar::to_millis({year, 1, 4});
  const int its_weekday = LocalTime{calendar::from_millis(in_first_week)}.iso_weekday();
  return in_first_week + ((week - 1) * 7 + weekday - its_weekday) * calendar::day_millis;
}

TimeZone::TimeZone(bson::ValueView given) {
  if (!given) return;
  if (!given.is(Type::String)) fail(ErrorCode{40517}, "a time zone must be a string, not {}", type_name(given.type()));
  const std::string_view name = given.as_string();
  if (name == "UTC" || name == "GMT") return;
  if (const std::optional<std::int64_t> offset = parse_offset(name)) {
    fixed_ = *offset;
  } else {
    named_ = load_zone(name);
  }
}

LocalTime TimeZone::to_local(std::int64_t millis) const {
  const cctz::time_point<cctz::seconds> moment(std::chrono::floor<cctz::seconds>(std::chrono::milliseconds(millis)));
  const std::int64_t offset = named_ ? named_->lookup(moment).offset * second_millis : fixed_;
  std::int64_t local = 0;
  return {calendar::from_millis(__builtin_add_overflow(millis, offset, &local) ? millis : local), offset};
}

std::int64_t TimeZone::from_local(std::int64_t local) const {
  if (!named_) return local - fixed_;
  const calendar::DateTime time = calendar::from_millis(local);
  const cctz::civil_second civil(time.year, time.month, time.day, time.hour, time.minute, time.second);
  return named_->lookup(civil).pre.time_since_epoch().count() * second_millis + time.millisecond;
}

std::optional<std::int64_t> parse_offset(std::string_view text) {
  const bool is_west = skip_character(text, '-');
  if (!is_west && !skip_character(text, '+')) return std::nullopt;
  std::string digits(text);
  if (digits.size() == 5 && digits[2] == ':') digits.erase(2, 1);
  if (digits.size() == 2) digits += "00";
  if (digits.size() != 4 || !std::ranges::all_of(digits, is_digit)) return std::nullopt;
  const std::int64_t number = parse_integer(digits).value_or(0);
  return (number / 100 * hour_millis + number % 100 * minute_millis) * (is_west ? -1 : 1);
}

std::optional<std::int64_t> time_of(bson::ValueView value) {
  if (value.is(Type::Date)) return value.as_integer();
  if (value.is(Type::Timestamp)) return load<std::uint32_t>(value.data() + 4) * second_millis;
  if (value.is(Type::ObjectId)) return std::byteswap(load<std::uint32_t>(value.data())) * second_millis;
  return std::nullopt;
}

}  // namespace docfold::query
