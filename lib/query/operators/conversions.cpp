#include <charconv>
#include <cmath>

#include "lib/base/calendar.h"
#include "lib/base/text.h"
#include "lib/bson/json_writer.h"
#include "lib/query/number.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

using bson::Decimal;

// Each of these gives a missing value where there is no such conversion.

std::optional<std::int64_t> to_whole(ValueView value) {
  if (value.is(Type::String)) return parse_integer(value.as_string());
  return value.is(Type::Boolean) ? std::optional<std::int64_t>(value.as_boolean()) : truncated(value);
}

ValueView to_int(const OperatorCall& call, ValueView value) {
  const std::int64_t number = to_whole(value).value_or(INT64_MAX);
  return std::in_range<std::int32_t>(number) ? call.make(static_cast<std::int32_t>(number)) : ValueView();
}

ValueView to_long(const OperatorCall& call, ValueView value) {
  const std::optional<std::int64_t> number = value.is(Type::Date) ? value.as_integer() : to_whole(value);
  return number ? call.make(*number) : ValueView();
}

ValueView to_double(const OperatorCall& call, ValueView value) {
  if (value.is_number()) return call.make(value.to_double());
  if (!value.is(Type::String)) {
    const ValueView whole = to_long(call, value);
    return whole ? call.make(whole.to_double()) : whole;
  }
  const std::string_view text = value.as_string().substr(value.as_string().starts_with('+') ? 1 : 0);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? call.make(number) : ValueView();
}

ValueView to_decimal(const OperatorCall& call, ValueView value) {
  if (value.is(Type::String)) {
    const std::optional<Decimal> parsed = Decimal::parse(value.as_string());
    return parsed ? call.make(*parsed) : ValueView();
  }
  const ValueView number = value.is_number() ? value : to_long(call, value);
  return number ? call.make(Decimal(number)) : number;
}

ValueView to_string(const OperatorCall& call, ValueView value) {
  switch (value.type()) {
    case Type::String: return value;
    case Type::Int32:
    case Type::Int64: return call.make(std::to_string(value.as_integer()));
    case Type::Double: return call.make(fmt::format("{:g}", value.as_double()));
    case Type::Decimal: return call.make(Decimal(value).to_string());
    case Type::Boolean: return call.make(value.as_boolean() ? "true" : "false");
    case Type::Date: return call.make(calendar::format_iso(value.as_integer()));
    case Type::ObjectId: return call.make(to_hex(value.payload()));
    default: return {};
  }
}

ValueView to_date(const OperatorCall& call, ValueView value) {
  std::optional<std::int64_t> millis = value.is_number() && !value.is(Type::Int32) ? truncated(value) : time_of(value);
  if (const auto parsed = value.is(Type::String) ? calendar::parse_iso(value.as_string()) : std::nullopt)
    millis = parsed->millis();
  return millis ? call.make(bson::Date{*millis}) : ValueView();
}

ValueView to_object_id(const OperatorCall& call, ValueView value) {
  if (!value.is(Type::String)) return value.is(Type::ObjectId) ? value : ValueView();
  const std::string bytes = from_hex(value.as_string()).value_or("");
  return bytes.size() == bson::object_id_size ? call.make(ValueView(Type::ObjectId, bytes.data())) : ValueView();
}

ValueView convert(const OperatorCall& call, ValueView value, Type type) {
  switch (type) {
    case Type::Int32: return to_int(call, value);
    case Type::Int64: return to_long(call, value);
    case Type::Double: return to_double(call, value);
    case Type::Decimal: return to_decimal(call, value);
    case Type::String: return to_string(call, value);
    case Type::Date: return to_date(call, value);
    case Type::ObjectId: return to_object_id(call, value);
    case Type::Boolean: return boolean(value.is_truthy());
    default: return {};
  }
}

ValueView convert_or_fail(const OperatorCall& call, ValueView value, Type type) {
  const ValueView converted = value.is_nullish() ? null() : convert(call, value, type);
  if (!converted)
    fail(ErrorCode::ConversionFailure, "cannot convert {} to {}, and there is no onError", bson::describe(value),
         type_name(type));
  return converted;
}

template <Type Wanted>
ValueView shorthand(const OperatorCall& call) {
  return convert_or_fail(call, call[0], Wanted);
}

ValueView general(const OperatorCall& call) {
  const ValueView value = call[0];
  const ValueView target = call[1];
  const std::optional<Type> type = bson::type_named(
      target.is(Type::String) ? target.as_string()
                              : bson::type_name(static_cast<Type>(target.exact_integer().value_or(0))));
  if (!type && !target.is_nullish())
    fail(ErrorCode::BadValue, "$convert does not know the type {}", bson::describe(target));
  if (value.is_nullish() && call.has(3)) return call[3];
  if (!type) return null();
  const ValueView converted = value.is_nullish() ? null() : convert(call, value, *type);
  return converted ? converted : call.has(2) ? call[2] : convert_or_fail(call, value, *type);
}

constexpr Operator operators[] = {
    {"$convert", 2, 4, general, "input to onError onNull"},
    {"$toInt", 1, 1, shorthand<Type::Int32>},
    {"$toLong", 1, 1, shorthand<Type::Int64>},
    {"$toDouble", 1, 1, shorthand<Type::Double>},
    {"$toDecimal", 1, 1, shorthand<Type::Decimal>},
    {"$toString", 1, 1, shorthand<Type::String>},
    {"$toBool", 1, 1, shorthand<Type::Boolean>},
    {"$toDate", 1, 1, shorthand<Type::Date>},
    {"$toObjectId", 1, 1, shorthand<Type::ObjectId>},
    {"$type", 1, 1, [](const OperatorCall& call) { return call.make(bson::type_name(call[0].type())); }},
};

}  // namespace

Operators conversion_operators() { return operators; }

}  // namespace docfold::query
