#include "lib/js/standard/date.h"

#include "lib/base/calendar.h"
#include "mr/runtime/builtins/builtins.h"

namespace docfold::mr::runtime {
namespace {

using js::Zone;

/// The first seven are in the order of js::DateFields.
enum Field : std::size_t { Year, Month, Day, Hours, Minutes, Seconds, Milliseconds, Weekday };

[[gnu::always_inline]] inline std::array<double, Weekday + 1> fields_of(double time, Zone zone) {
  const std::int64_t offset = zone == Zone::Local ? js::local_offset(time) * std::int64_t{1000} : 0;
  const calendar::DateTime date = calendar::from_millis(static_cast<std::int64_t>(time) + offset);
  const auto number = [](auto part) { return static_cast<double>(part); };
  return {number(date.year),   number(date.month - 1), number(date.day),         number(date.hour),
          number(date.minute), number(date.second),    number(date.millisecond), number(date.weekday)};
}

template <Field Wanted, Zone In>
JsValue get_field(Machine& /*machine*/, JsValue self, Arguments /*in*/) {
  return JsValue::number(std::isnan(self.as_time()) ? NAN : fields_of(self.as_time(), In)[Wanted]);
}

/// Each setter may also be given the smaller fields, down to the day or the millisecond.
template <Field First, Zone In>
JsValue set_fields(Machine& machine, JsValue self, Arguments in) {
  require(!std::isnan(self.as_time()) && in.size() > 0 && !self.has(JsValue::Frozen));
  js::DateFields fields;
  std::copy_n(fields_of(self.as_time(), In).begin(), fields.size(), fields.begin());
  for (std::size_t i = 0; i < in.size() && First + i <= (First <= Day ? Day : Milliseconds); ++i) {
    fields[First + i] = std::trunc(to_number(machine.arena, in[i]));
  }
  return JsValue::number(self.as_time() = js::make_time(fields, In));
}

template <js::DateFormat Format>
JsValue format(Machine& machine, JsValue self, Arguments /*in*/) {
  return copy_string(machine.arena, js::format_date(self.as_time(), Format));
}

JsValue to_iso(Machine& machine, JsValue self, Arguments /*in*/) {
  require(!std::isnan(self.as_time()));
  return copy_string(machine.arena, calendar::format_iso(js::stored_millis(self.as_time())));
}

JsValue get_time(Machine& /*machine*/, JsValue self, Arguments /*in*/) { return JsValue::number(self.as_time()); }

JsValue set_time(Machine& machine, JsValue self, Arguments in) {
  require(!self.has(JsValue::Frozen));
  return JsValue::number(self.as_time() = js::clip_time(to_number(machine.arena, in[0])));
}

JsValue zone_offset(Machine& /*machine*/, JsValue self, Arguments /*in*/) {
  const int minutes = -js::local_offset(self.as_time()) / 60;
  return std::isnan(self.as_time()) ? JsValue::number(NAN) : JsValue::number(minutes);
}

#define ACCESSORS(name, field)                                                               \
  {"get" name, get_field<field, Zone::Local>}, {"getUTC" name, get_field<field, Zone::Utc>}, \
      {"set" name, set_fields<field, Zone::Local>}, {                                        \
    "setUTC" name, set_fields<field, Zone::Utc>                                              \
  }

constexpr Builtin methods[] = {
    ACCESSORS("FullYear", Year),
    ACCESSORS("Month", Month),
    ACCESSORS("Date", Day),
    ACCESSORS("Hours", Hours),
    ACCESSORS("Minutes", Minutes),
    ACCESSORS("Seconds", Seconds),
    ACCESSORS("Milliseconds", Milliseconds),
    {"getDay", get_field<Weekday, Zone::Local>},
    {"getUTCDay", get_field<Weekday, Zone::Utc>},
    {"getTime", get_time},
    {"valueOf", get_time},
    {"setTime", set_time},
    {"getTimezoneOffset", zone_offset},
    {"toISOString", to_iso},
    {"toJSON", to_iso},
    {"toString", format<js::DateFormat::Full>},
    {"toDateString", format<js::DateFormat::DateOnly>},
    {"toTimeString", format<js::DateFormat::TimeOnly>},
    {"toUTCString", format<js::DateFormat::Utc>},
};

#undef ACCESSORS

double from_fields(Machine& machine, Arguments in, Zone zone) {
  require(in.size() >= 2);
  js::DateFields fields = {0, 0, 1};
  for (std::size_t i = 0; i < std::min(in.size(), fields.size()); ++i)
    fields[i] = std::trunc(to_number(machine.arena, in[i]));
  if (fields[Year] >= 0 && fields[Year] <= 99) fields[Year] += 1900;
  return js::make_time(fields, zone);
}

double parse(Machine& machine, JsValue text) {
  require(!to_text(machine.arena, text).contains('\0'));
  return js::parse_date(to_text(machine.arena, text));
}

JsValue construct(Machine& machine, JsValue /*self*/, Arguments in) {
  if (in.size() != 1) return JsValue::date(machine.arena.make<double>(from_fields(machine, in, Zone::Local)));
  const JsValue given = in[0].is(Tag::Date) ? in[0] : to_primitive(machine.arena, in[0]);
  return JsValue::date(machine.arena.make<double>(
      given.is(Tag::String) ? parse(machine, given) : js::clip_time(to_number(machine.arena, given))));
}

constexpr Builtin functions[] = {
    {"new Date", construct},
    {"Date.UTC",
     [](Machine& machine, JsValue, Arguments in) { return JsValue::number(from_fields(machine, in, Zone::Utc)); }},
    {"Date.parse", [](Machine& machine, JsValue, Arguments in) { return JsValue::number(parse(machine, in[0])); }},
};

}  // namespace

Builtins date_methods() { return methods; }
Builtins date_functions() { return functions; }

}  // namespace docfold::mr::runtime
