// `$convert`, and its shorthands. Each conversion gives a missing value where it cannot be made.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "lib/base/text.h"
#include "lib/base/written_date.h"
#include "lib/bson/json_writer.h"
#include "lib/query/dates/time_zone.h"
#include "lib/query/number.h"
#include "lib/query/operators/binary_conversions.h"

namespace docfold::query {
namespace {

using bson::Decimal;

/// A number may start with a plus sign.
std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && text.find_first_of("+-", 1) != 1 ? text.substr(1) : text;
}

std::optional<std::int64_t> to_whole(ValueView value) {
  if (value.is(Type::String)) return parse_integer(without_plus(value.as_string()));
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
  if (value.is_number()) {
    const double number = value.to_double();
    const bool is_out_of_range = (std::isinf(number) || number == 0) && compare_number(value, number) != 0;
    return is_out_of_range ? ValueView() : call.make(number);
  }
  if (!value.is(Type::String)) {
    const ValueView whole = to_long(call, value);
    return whole ? call.make(whole.to_double()) : whole;
  }
  const std::string_view text = without_plus(value.as_string());
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? call.make(number) : ValueView();
}

ValueView to_decimal(const OperatorCall& call, ValueView value) {
  if (value.is(Type::String)) {
    const std::optional<Decimal> parsed = Decimal::parse_rounding(value.as_string());
    return parsed ? call.make(*parsed) : ValueView();
  }
  const ValueView number = value.is_number() ? value : to_long(call, value);
  return number ? call.make(Decimal(number)) : number;
}

std::string double_text(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  return fmt::format("{}", number);
}

ValueView to_string(const OperatorCall& call, ValueView value) {
  switch (value.type()) {
    case Type::String: return value;
    case Type::Int32:
    case Type::Int64: return call.make(std::to_string(value.as_integer()));
    case Type::Double: return call.make(double_text(value.as_double()));
    case Type::Decimal: return call.make(Decimal(value).to_string());
    case Type::Boolean: return call.make(value.as_boolean() ? "true" : "false");
    case Type::Date: {
      const std::string text = calendar::format_iso(value.as_integer());
      return is_digit(text[0]) ? call.make(text) : ValueView();
    }
    case Type::ObjectId: return call.make(to_hex(value.payload()));
    default: return {};
  }
}

ValueView to_date(const OperatorCall& call, ValueView value) {
  std::optional<std::int64_t> millis = value.is_number() && !value.is(Type::Int32) ? truncated(value) : time_of(value);
  if (const auto parsed = value.is(Type::String) ? calendar::parse_everyday(value.as_string()) : std::nullopt)
    millis = parsed->millis();
  return millis ? call.make(bson::Date{*millis}) : ValueView();
}

ValueView to_object_id(const OperatorCall& call, ValueView value) {
  if (!value.is(Type::String)) return value.is(Type::ObjectId) ? value : ValueView();
  const std::string bytes = from_hex(value.as_string()).value_or("");
  return bytes.size() == bson::object_id_size ? call.make(ValueView(Type::ObjectId, bytes.data())) : ValueView();
}

ValueView convert(const OperatorCall& call, ValueView value, Type type, const BinaryForm& form) {
  if (value.is_nullish()) return null();
  if (type == Type::Boolean) return boolean(value.is_truthy());
  if (type == Type::Binary) return to_binary(call, value, form);
  if (value.is(Type::Binary)) return from_binary(call, value, type, form);
  switch (type) {
    case Type::Int32: return to_int(call, value);
    case Type::Int64: return to_long(call, value);
    case Type::Double: return to_double(call, value);
    case Type::Decimal: return to_decimal(call, value);
    case Type::String: return to_string(call, value);
    case Type::Date: return to_date(call, value);
    case Type::ObjectId: return to_object_id(call, value);
    default: return {};
  }
}

[[noreturn]] void fail_conversion(ValueView value, Type type) {
  fail(ErrorCode::ConversionFailure, "cannot convert {} to {}, and there is no onError", bson::describe(value),
       type_name(type));
}

template <Type Wanted>
ValueView shorthand(const OperatorCall& call) {
  const BinaryForm form =
      Wanted == Type::Binary ? BinaryForm{bson::uuid_subtype, BinaryText::Uuid} : BinaryForm{0, BinaryText::Auto};
  const ValueView value = call[0];
  const ValueView converted = convert(call, value, Wanted, form);
  if (!converted) fail_conversion(value, Wanted);
  return converted;
}

/// Nothing for null.
std::optional<Type> target_type(ValueView given) {
  if (given.is_nullish()) return std::nullopt;
  const std::int64_t number = given.exact_integer().value_or(0);
  const std::optional<Type> type = bson::type_named(
      given.is(Type::String) ? given.as_string()
                             : bson::type_name(static_cast<Type>(number >= -1 && number <= INT8_MAX ? number : 0)));
  if (!type) fail(ErrorCode::BadValue, "$convert does not know the type {}", bson::describe(given));
  return type;
}

ValueView general(const OperatorCall& call) {
  enum Argument : std::size_t { Input, To, OnError, OnNull, Format, ByteOrder };
  const ValueView value = call[Input];
  const ValueView to = call[To];
  const bool has_subtype = to.is(Type::Document);
  if (has_subtype && !to.as_document()["type"])
    fail(ErrorCode::FailedToParse, "an object as $convert's 'to' needs a type");
  const std::optional<Type> type = target_type(has_subtype ? to.as_document()["type"] : to);
  const ValueView subtype = has_subtype && type == Type::Binary ? to.as_document()["subtype"] : ValueView();
  const BinaryForm form = BinaryForm::parse(subtype, call[Format], call[ByteOrder]);
  if (value.is_nullish() && call.has(OnNull)) return call[OnNull];
  if (!type) return null();
  if (const ValueView converted = convert(call, value, *type, form)) return converted;
  if (!call.has(OnError)) fail_conversion(value, *type);
  return call[OnError];
}

constexpr Operator operators[] = {
    {"$convert", 2, 6, general, "input to onError onNull format byteOrder"},
    {"$toInt", 1, 1, shorthand<Type::Int32>},
    {"$toLong", 1, 1, shorthand<Type::Int64>},
    {"$toDouble", 1, 1, shorthand<Type::Double>},
    {"$toDecimal", 1, 1, shorthand<Type::Decimal>},
    {"$toString", 1, 1, shorthand<Type::String>},
    {"$toBool", 1, 1, shorthand<Type::Boolean>},
    {"$toDate", 1, 1, shorthand<Type::Date>},
    {"$toObjectId", 1, 1, shorthand<Type::ObjectId>},
    {"$toUUID", 1, 1, shorthand<Type::Binary>},
    {"$type", 1, 1, [](const OperatorCall& call) { return call.make(bson::type_name(call[0].type())); }},
    {"$isNumber", 1, 1, [](const OperatorCall& call) { return boolean(call[0].is_number()); }},
};

}  // namespace

Operators conversion_operators() { return operators; }

}  // namespace docfold::query
