// The parts of dates, and arithmetic on them.
#include <algorithm>
#include <array>

#include "lib/query/dates/time_unit.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

/// A call's arguments, each evaluated once.
template <std::size_t Count>
struct DateArguments : std::array<ValueView, Count> {
  explicit DateArguments(const OperatorCall& call) {
    for (std::size_t i = 0; i < Count; ++i) {
      (*this)[i] = call[i];
      has_null |= call.has(i) && (*this)[i].is_nullish();
    }
  }

  bool has_null = false;
};

std::int64_t millis_of(const OperatorCall& call, ValueView date) {
  const std::optional<std::int64_t> millis = time_of(date);
  call.require(millis.has_value(), 16006, "a date", date);
  return millis.value_or(0);
}

template <auto Part>
ValueView part(const OperatorCall& call) {
  const DateArguments<2> given(call);
  if (given.has_null) return null();
  return call.make(
      static_cast<std::int32_t>(std::invoke(Part, TimeZone(given[1]).to_local(millis_of(call, given[0])))));
}

int day_of_week(const LocalTime& time) { return time.weekday + 1; }

ValueView iso_year(const OperatorCall& call) {
  const ValueView year = part<&LocalTime::iso_year>(call);
  return year.is_nullish() ? year : call.make(year.as_integer());  // MongoDB gives this one as a long
}

ValueView from_parts(const OperatorCall& call) {
  enum DatePart : std::size_t { Year, Month, Day, IsoYear, IsoWeek, IsoDay, Hour, Minute, Second, Millisecond, Zone };
  const bool iso = call.has(IsoYear);
  if (iso == call.has(Year) || (iso ? call.has(Month) || call.has(Day) : call.has(IsoWeek) || call.has(IsoDay)))
    fail(ErrorCode{40516}, "$dateFromParts needs either 'year' and its parts, or 'isoWeekYear' and its parts");
  const DateArguments<Zone + 1> given(call);
  if (given.has_null) return null();
  std::array<std::int64_t, Zone> parts = {1970, 1, 1, 1970, 1, 1};
  for (std::size_t i = 0; i < Zone; ++i) {
    if (given[i]) parts[i] = call.long_integer(given[i], 40515);
    if (i < Second && !std::in_range<std::int16_t>(parts[i]))
      fail(ErrorCode{31034}, "a part of $dateFromParts is out of range");
  }
  if (parts[iso ? IsoYear : Year] < 1 || parts[iso ? IsoYear : Year] > 9999)
    fail(ErrorCode{40523}, "the year must be from 1 to 9999");
  const std::int64_t month = ((parts[Month] - 1) % 12 + 12) % 12;
  std::int64_t local = iso ? iso_week_date(parts[IsoYear], parts[IsoWeek], parts[IsoDay])
                           : calendar::to_millis({parts[Year] + (parts[Month] - 1 - month) / 12,
                                                  static_cast<int>(month) + 1, static_cast<int>(parts[Day])});
  local += parts[Hour] * hour_millis + parts[Minute] * minute_millis;
  if (__builtin_mul_overflow(parts[Second], second_millis, &parts[Second]) ||
      __builtin_add_overflow(local, parts[Second], &local) ||
      __builtin_add_overflow(local, parts[Millisecond], &local) || local < INT64_MIN / 2 || local > INT64_MAX / 2) {
    fail(ErrorCode::Overflow, "date overflow in $dateFromParts");
  }
  return call.make(bson::Date{TimeZone(given[Zone]).from_local(local)});
}

ValueView to_parts(const OperatorCall& call) {
  const DateArguments<3> given(call);
  if (given.has_null) return null();
  call.require(!given[2] || given[2].is(Type::Boolean), 40521, "true or false as iso8601", given[2]);
  const LocalTime time = TimeZone(given[1]).to_local(millis_of(call, given[0]));
  return call.make(bson::document([&](bson::Builder& out) {
    if (given[2].is_truthy()) {
      out.add("isoWeekYear", static_cast<std::int32_t>(time.iso_year()));
      out.add("isoWeek", time.iso_week()).add("isoDayOfWeek", time.iso_weekday());
    } else {
      out.add("year", static_cast<std::int32_t>(time.year)).add("month", time.month).add("day", time.day);
    }
    out.add("hour", time.hour)
        .add("minute", time.minute)
        .add("second", time.second)
        .add("millisecond", time.millisecond);
  }));
}

template <int Sign>
ValueView shift(const OperatorCall& call) {
  enum Argument : std::size_t { Start, Unit, Amount, Zone };
  const DateArguments<Zone + 1> given(call);
  if (given.has_null) return null();
  const std::int64_t amount = call.long_integer(given[Amount], 5166405);
  if (Sign < 0 && amount == INT64_MIN) fail(ErrorCode{6045000}, "the amount of $dateSubtract is out of range");
  return call.make(
      bson::Date{TimeUnit(given[Unit]).add(millis_of(call, given[Start]), amount * Sign, TimeZone(given[Zone]))});
}

/// Nothing if it is a week whose start is null.
std::optional<TimeUnit> unit_of(const OperatorCall& call, ValueView name, std::size_t week_start) {
  TimeUnit unit(name);
  if (!unit.is_week() || !call.has(week_start)) return unit;
  const ValueView day = call[week_start];
  if (day.is_nullish()) return std::nullopt;
  unit.start_weeks_on(day);
  return unit;
}

ValueView difference(const OperatorCall& call) {
  enum Argument : std::size_t { From, To, Unit, Zone, WeekStart };
  const DateArguments<WeekStart> given(call);
  const std::optional<TimeUnit> unit = given.has_null ? std::nullopt : unit_of(call, given[Unit], WeekStart);
  if (!unit) return null();
  return call.make(unit->difference(millis_of(call, given[From]), millis_of(call, given[To]), TimeZone(given[Zone])));
}

ValueView truncate(const OperatorCall& call) {
  enum Argument : std::size_t { Time, Unit, BinSize, Zone, WeekStart };
  const DateArguments<WeekStart> given(call);
  const std::optional<TimeUnit> unit = given.has_null ? std::nullopt : unit_of(call, given[Unit], WeekStart);
  if (!unit) return null();
  const std::int64_t bin_size = given[BinSize] ? call.long_integer(given[BinSize], 5439017) : 1;
  if (bin_size < 1) fail(ErrorCode{5439018}, "the binSize of $dateTrunc must be above 0");
  return call.make(bson::Date{unit->truncate(millis_of(call, given[Time]), bin_size, TimeZone(given[Zone]))});
}

template <bool Seconds>
ValueView timestamp_part(const OperatorCall& call) {
  const ValueView value = call[0];
  if (value.is_nullish()) return null();
  call.require(value.is(Type::Timestamp), 5687301, "a timestamp", value);
  return call.make(std::int64_t{load<std::uint32_t>(value.data() + (Seconds ? sizeof(std::uint32_t) : 0))});
}

constexpr std::string_view date_and_zone = "date timezone";

constexpr Operator operators[] = {
    {"$year", 1, 1, part<&LocalTime::year>, date_and_zone},
    {"$month", 1, 1, part<&LocalTime::month>, date_and_zone},
    {"$dayOfMonth", 1, 1, part<&LocalTime::day>, date_and_zone},
    {"$hour", 1, 1, part<&LocalTime::hour>, date_and_zone},
    {"$minute", 1, 1, part<&LocalTime::minute>, date_and_zone},
    {"$second", 1, 1, part<&LocalTime::second>, date_and_zone},
    {"$millisecond", 1, 1, part<&LocalTime::millisecond>, date_and_zone},
    {"$dayOfWeek", 1, 1, part<day_of_week>, date_and_zone},
    {"$dayOfYear", 1, 1, part<&LocalTime::day_of_year>, date_and_zone},
    {"$week", 1, 1, part<&LocalTime::week>, date_and_zone},
    {"$isoDayOfWeek", 1, 1, part<&LocalTime::iso_weekday>, date_and_zone},
    {"$isoWeek", 1, 1, part<&LocalTime::iso_week>, date_and_zone},
    {"$isoWeekYear", 1, 1, iso_year, date_and_zone},
    {"$dateToParts", 1, 3, to_parts, "date timezone iso8601"},
    {"$dateFromParts", 0, 11, from_parts,
     "year month day isoWeekYear isoWeek isoDayOfWeek hour minute second millisecond timezone"},
    {"$dateAdd", 3, 4, shift<1>, "startDate unit amount timezone"},
    {"$dateSubtract", 3, 4, shift<-1>, "startDate unit amount timezone"},
    {"$dateDiff", 3, 5, difference, "startDate endDate unit timezone startOfWeek"},
    {"$dateTrunc", 2, 5, truncate, "date unit binSize timezone startOfWeek"},
    {"$tsSecond", 1, 1, timestamp_part<true>},
    {"$tsIncrement", 1, 1, timestamp_part<false>},
};

}  // namespace

Operators date_operators() { return operators; }

}  // namespace docfold::query
