#include "lib/query/dates/time_unit.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/json_writer.h"

namespace docfold::query {
namespace {

__extension__ using Wide = __int128;
using calendar::day_millis;

constexpr std::int64_t first_year = 2000;
constexpr std::int64_t first_of_2000 = 10'957;
constexpr int saturday = 6;
constexpr std::string_view day_names[] = {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"};

Wide floor_divide(Wide number, Wide divisor) { return number / divisor - (number % divisor < 0 ? 1 : 0); }

std::int64_t narrowed(Wide number, std::int64_t margin = 0) {
  if (number < INT64_MIN + margin || number > INT64_MAX - margin)
    fail(ErrorCode{5166406}, "the result is beyond all dates");
  return static_cast<std::int64_t>(number);
}

std::int64_t at_local(Wide local, const TimeZone& zone) { return zone.from_local(narrowed(local, 7 * day_millis)); }

/// As if in UTC.
std::int64_t month_start(Wide months_since_2000) {
  constexpr std::int64_t longest_month = 31 * day_millis;
  narrowed(months_since_2000 * longest_month);
  const Wide years = floor_divide(months_since_2000, 12);
  return calendar::to_millis(
      {first_year + static_cast<std::int64_t>(years), static_cast<int>(months_since_2000 - years * 12) + 1});
}

std::int64_t time_of_day(const LocalTime& time) {
  return time.hour * hour_millis + time.minute * minute_millis + time.second * second_millis + time.millisecond;
}

}  // namespace

TimeUnit::TimeUnit(bson::ValueView name) {
  struct NamedUnit {
    std::string_view name;
    Kind kind;
    std::int64_t size;
  };
  constexpr NamedUnit units[] = {{"millisecond", Kind::Millis, 1},
                                 {"second", Kind::Millis, second_millis},
                                 {"minute", Kind::Millis, minute_millis},
                                 {"hour", Kind::Millis, hour_millis},
                                 {"day", Kind::Days, 1},
                                 {"week", Kind::Days, 7},
                                 {"month", Kind::Months, 1},
                                 {"quarter", Kind::Months, 3},
                                 {"year", Kind::Months, 12}};
  const auto* found = std::ranges::find(units, name.is(bson::Type::String) ? name.as_string() : "", &NamedUnit::name);
  if (found == std::end(units))
    fail(ErrorCode::FailedToParse, "{} is not a unit of time, such as \"day\"", bson::describe(name));
  kind_ = found->kind;
  size_ = found->size;
}

void TimeUnit::start_weeks_on(bson::ValueView day) {
  const std::string name = day.is(bson::Type::String) ? ascii_lower_case(day.as_string()) : "";
  const auto* found =
      std::ranges::find_if(day_names, [&](std::string_view full) { return name == full || name == full.substr(0, 3); });
  if (found == std::end(day_names)) fail(ErrorCode{5439016}, "{} is not a day of the week", bson::describe(day));
  first_weekday_ = static_cast<int>(found - day_names);
}

std::optional<std::int64_t> TimeUnit::millis() const {
  if (kind_ == Kind::Months) return std::nullopt;
  return kind_ == Kind::Days ? size_ * day_millis : size_;
}

std::int64_t TimeUnit::first_day() const {
  return first_of_2000 + (is_week() ? (first_weekday_ + 7 - saturday) % 7 : 0);
}

Wide TimeUnit::position(std::int64_t time, const TimeZone& zone) const {
  if (kind_ == Kind::Millis) return Wide{time} - zone.from_local(first_of_2000 * day_millis);
  const LocalTime local = zone.to_local(time);
  return kind_ == Kind::Days ? local.days() - first_day() : (local.year - first_year) * 12 + local.month - 1;
}

std::int64_t TimeUnit::add(std::int64_t time, std::int64_t amount, const TimeZone& zone) const {
  const Wide steps = Wide{amount} * size_;
  if (kind_ == Kind::Millis || amount == 0) return narrowed(time + steps);
  const LocalTime local = zone.to_local(time);
  if (kind_ == Kind::Days) return at_local((local.days() + steps) * day_millis + time_of_day(local), zone);
  const Wide month = position(time, zone) + steps;
  const std::int64_t day =
      std::min(month_start(month) + (local.day - 1) * day_millis, month_start(month + 1) - day_millis);
  return at_local(day + time_of_day(local), zone);
}

std::int64_t TimeUnit::difference(std::int64_t from, std::int64_t to, const TimeZone& zone) const {
  return narrowed(floor_divide(position(to, zone), size_) - floor_divide(position(from, zone), size_));
}

std::int64_t TimeUnit::truncate(std::int64_t time, std::int64_t bin_size, const TimeZone& zone) const {
  const Wide width = narrowed(Wide{bin_size} * size_);
  const Wide at = position(time, zone);
  const Wide start = floor_divide(at, width) * width;
  if (kind_ == Kind::Millis) return narrowed(time - (at - start));
  return at_local(kind_ == Kind::Days ? (first_day() + start) * day_millis : Wide{month_start(start)}, zone);
}

}  // namespace docfold::query
