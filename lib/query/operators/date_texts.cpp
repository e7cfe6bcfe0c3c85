// Dates to and from text.
#include "lib/base/written_date.h"
#include "lib/bson/json_writer.h"
#include "lib/query/dates/date_format.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

enum Argument : std::size_t { Input, Format, Zone, OnNull, OnError };

/// Both are checked even if the input is null.
struct FormatAndZone {
  FormatAndZone(const OperatorCall& call, FormatUse use) : format(call[Format]), zone_name(call[Zone]) {
    if (!format.is_nullish()) check_date_format(call.string(format, 18533), use);
    if (!zone_name.is_nullish()) zone = TimeZone(zone_name);
    has_null = (call.has(Format) && format.is_nullish()) || (call.has(Zone) && zone_name.is_nullish());
  }

  ValueView format;
  ValueView zone_name;
  TimeZone zone;
  bool has_null;
};

ValueView to_string(const OperatorCall& call) {
  const ValueView date = call[Input];
  const FormatAndZone how(call, FormatUse::Writing);
  if (date.is_nullish()) return call.has(OnNull) ? call[OnNull] : null();
  if (how.has_null) return null();
  const std::optional<std::int64_t> millis = time_of(date);
  call.require(millis.has_value(), 16006, "a date", date);
  const bool is_utc = !how.zone_name || how.zone_name.as_string() == "UTC";
  const std::string_view usual = is_utc ? "%Y-%m-%dT%H:%M:%S.%LZ" : "%Y-%m-%dT%H:%M:%S.%L";
  return call.make(write_date(how.zone.to_local(millis.value_or(0)), how.format ? how.format.as_string() : usual));
}

ValueView from_string(const OperatorCall& call) {
  const ValueView text = call[Input];
  const FormatAndZone how(call, FormatUse::Reading);
  if (text.is_nullish()) return call.has(OnNull) ? call[OnNull] : null();
  if (text.is(Type::String)) {
    if (how.has_null) return null();
    const std::optional<calendar::IsoTime> parsed =
        how.format ? read_date(text.as_string(), how.format.as_string()) : calendar::parse_everyday(text.as_string());
    if (parsed && !(parsed->offset_minutes && how.zone_name))
      return call.make(bson::Date{how.zone.from_local(parsed->millis())});
  }
  if (call.has(OnError)) return call[OnError];
  fail(ErrorCode::ConversionFailure,
       "$dateFromString cannot read {}: it needs a whole date{}, with a time zone in at most one place",
       bson::describe(text), how.format ? " in the given format" : "");
}

constexpr Operator operators[] = {
    {"$dateToString", 1, 4, to_string, "date format timezone onNull"},
    {"$dateFromString", 1, 5, from_string, "dateString format timezone onNull onError"},
};

}  // namespace

Operators date_text_operators() { return operators; }

}  // namespace docfold::query
