#include "lib/js/standard/bson_library.h"

#include <fmt/format.h>
#include <md5.h>

#include <bit>
#include <chrono>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/random.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/key.h"
#include "lib/js/standard/date.h"
#include "lib/js/standard/number.h"

namespace docfold::js {
namespace {

using bson::Decimal;
using bson::Type;
using bson::ValueView;
using bson::write;
using Arguments = BsonArguments;

constexpr std::uint8_t md5_subtype = 5;

[[noreturn]] void reject(std::string_view function, ValueView given, std::string_view wanted) {
  fail(ErrorCode::BadValue, "{} needs {}, not {}", function, wanted, given ? bson::describe(given) : "nothing");
}

std::string_view text_of(std::string_view function, ValueView given) {
  if (!given.is(Type::String)) reject(function, given, "a string");
  return given.as_string();
}

std::string hex_bytes(std::string_view function, ValueView given, std::size_t size) {
  std::string digits(text_of(function, given));
  if (function == "UUID") std::erase(digits, '-');
  std::optional<std::string> bytes = from_hex(digits);
  if (!bytes || (size != 0 && bytes->size() != size)) {
    reject(function, given, size != 0 ? fmt::format("{} hex digits", size * 2) : "pairs of hex digits");
  }
  return *std::move(bytes);
}

std::uint64_t bounded(std::string_view function, ValueView given, std::int64_t most) {
  const std::int64_t number = given.exact_integer().value_or(-1);
  if (number < 0 || number > most) reject(function, given, fmt::format("a whole number from 0 to {}", most));
  return static_cast<std::uint64_t>(number);
}

Type object_id(Arguments in, Buffer& out) {
  if (in[0].is_nullish()) return write(out, bson::new_object_id());
  out.append(in[0].is(Type::ObjectId) ? std::string(in[0].payload())
                                      : hex_bytes("ObjectId", in[0], bson::object_id_size));
  return Type::ObjectId;
}

Type number_long(Arguments in, Buffer& out) {
  const std::optional<std::int64_t> number = !in[0]                   ? 0
                                             : in[0].is(Type::String) ? parse_integer(in[0].as_string())
                                                                      : in[0].exact_integer();
  if (!number) reject("NumberLong", in[0], "a whole number that fits in 64 bits");
  return write(out, *number);
}

Type number_int(Arguments in, Buffer& out) {
  const ValueView given = in[0];
  return write(out, to_int32(given.is(Type::String) ? string_to_number(given.as_string())
                             : given.is_number() ? given.to_double()
                                                 : static_cast<double>(given.is(Type::Boolean) && given.as_boolean())));
}

Type number_decimal(Arguments in, Buffer& out) {
  if (!in[0] || in[0].is_number()) return write(out, in[0] ? Decimal(in[0]) : Decimal());
  const std::optional<Decimal> number = Decimal::parse(text_of("NumberDecimal", in[0]));
  if (!number) reject("NumberDecimal", in[0], "a number of at most 34 digits");
  return write(out, *number);
}

Type bin_data(Arguments in, Buffer& out) {
  const std::optional<std::string> bytes = from_base64(text_of("BinData", in[1]));
  if (!bytes) reject("BinData", in[1], "base64");
  return write(out, bson::Binary{static_cast<std::uint8_t>(bounded("BinData", in[0], 255)), *bytes});
}

Type hex_data(Arguments in, Buffer& out) {
  return write(out,
               bson::Binary{static_cast<std::uint8_t>(bounded("HexData", in[0], 255)), hex_bytes("HexData", in[1], 0)});
}

Type uuid(Arguments in, Buffer& out) {
  if (in[0]) return write(out, bson::Binary{bson::uuid_subtype, hex_bytes("UUID", in[0], 16)});
  std::array<char, 16> bytes;
  fill_at_random(bytes);
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);  // version 4
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
  return write(out, bson::Binary{bson::uuid_subtype, {bytes.data(), bytes.size()}});
}

Type timestamp(Arguments in, Buffer& out) {
  const bool has_named_parts = in[0].is(Type::Document);
  const ValueView seconds = has_named_parts ? in[0].as_document()["t"] : in[0];
  const ValueView increment = has_named_parts ? in[0].as_document()["i"] : in[1];
  out.append_number(
      in[0] ? bounded("Timestamp", seconds, UINT32_MAX) << 32 | bounded("Timestamp", increment, UINT32_MAX) : 0);
  return Type::Timestamp;
}

Type code(Arguments in, Buffer& out) {
  const bson::Code text{in[0].is(Type::Code) ? in[0].as_string() : text_of("Code", in[0])};
  return in[1].is(Type::Document) ? write(out, text, in[1].as_document()) : write(out, text);
}

Type db_pointer(Arguments in, Buffer& out) {
  if (!in[1].is(Type::ObjectId)) reject("DBPointer", in[1], "an ObjectId");
  write(out, text_of("DBPointer", in[0]));
  write(out, in[1]);
  return Type::DbPointer;
}

Type iso_date(Arguments in, Buffer& out) {
  if (in[0].is(Type::Date)) return write(out, in[0]);
  if (in[0].is_nullish()) {
    return write(out, bson::Date{std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1)});
  }
  const double time = parse_iso_date(text_of("ISODate", in[0]));
  if (std::isnan(time)) reject("ISODate", in[0], "a date such as \"2020-01-31T23:59:59Z\"");
  return write(out, bson::Date{stored_millis(time)});
}

Type hex_md5(Arguments in, Buffer& out) {
  const std::string_view text = text_of("hex_md5", in[0]);
  std::array<char, MD5_DIGEST_STRING_LENGTH> digits;
  return write(out, MD5Data(reinterpret_cast<const std::uint8_t*>(text.data()), text.size(), digits.data()));
}

template <class Operation>
Type decimal_arithmetic(Arguments in, Buffer& out) {
  for (const ValueView operand : {in[0], in[1]}) {
    if (!operand.is_number()) reject("decimal arithmetic", operand, "numbers");
  }
  const auto exact = [](ValueView number) {
    const std::optional<std::int64_t> whole = number.is(Type::Double) ? number.exact_integer() : std::nullopt;
    return whole ? Decimal(*whole) : Decimal(number);
  };
  return write(out, Operation()(exact(in[0]), exact(in[1])));
}

Type compare_values(Arguments in, Buffer& out) {
  const std::weak_ordering order = bson::compare(in[0], in[1]);
  return write(out, order < 0 ? -1.0 : order > 0 ? 1.0 : 0.0);
}

constexpr BsonFunction functions[] = {
    {"ObjectId", object_id, Type::ObjectId, true},
    {"NumberLong", number_long, Type::Int64},
    {"NumberInt", number_int, Type::Int32},
    {"NumberDecimal", number_decimal, Type::Decimal},
    {"BinData", bin_data, Type::Binary},
    {"Timestamp", timestamp, Type::Timestamp},
    {"Code", code, Type::Code},
    {"DBPointer", db_pointer, Type::DbPointer},
    {"HexData", hex_data},
    {"UUID", uuid, Type::Missing, true},
    {"MD5",
     [](Arguments in, Buffer& out) { return write(out, bson::Binary{md5_subtype, hex_bytes("MD5", in[0], 16)}); }},
    {"ISODate", iso_date, Type::Missing, true},
    {"hex_md5", hex_md5},
    {"bsonWoCompare", compare_values},
    {"__docfold_decimal_add", decimal_arithmetic<std::plus<>>},
    {"__docfold_decimal_divide", decimal_arithmetic<std::divides<>>},
    {"__docfold_size",
     [](Arguments in, Buffer& out) { return write(out, static_cast<double>(in[0].payload().size())); }},
};

Type id_hex(Arguments in, Buffer& out) { return write(out, to_hex(in[0].payload())); }
Type as_number(Arguments in, Buffer& out) { return write(out, in[0].to_double()); }
Type as_text(Arguments in, Buffer& out) { return write(out, in[0].as_string()); }
Type as_notation(Arguments in, Buffer& out) { return write(out, bson::to_json(in[0], bson::JsonStyle::Shell)); }
Type binary_size(Arguments in, Buffer& out) { return write(out, static_cast<double>(in[0].binary_bytes().size())); }
Type binary_subtype(Arguments in, Buffer& out) { return write(out, static_cast<double>(in[0].binary_subtype())); }

template <std::size_t Offset>
Type half(Arguments in, Buffer& out) {
  return write(out, static_cast<double>(load<std::uint32_t>(in[0].data() + Offset)));
}

Type id_time(Arguments in, Buffer& out) {
  return write(out, bson::Date{std::int64_t{std::byteswap(load<std::uint32_t>(in[0].data()))} * 1000});
}

Type id_equals(Arguments in, Buffer& out) {
  return write(out, in[1].is(Type::String) ? in[1].as_string() == to_hex(in[0].payload()) : in[0].identical(in[1]));
}

Type long_text(Arguments in, Buffer& out) {
  const std::int64_t number = in[0].as_integer();
  const bool small = number > INT32_MIN && number <= INT32_MAX;
  return write(out, fmt::format(fmt::runtime(small ? "NumberLong({})" : "NumberLong(\"{}\")"), number));
}

Type binary_text(Arguments in, Buffer& out) {
  const std::string_view bytes = in[0].binary_bytes();
  if (in[0].binary_subtype() != bson::uuid_subtype || bytes.size() != 16) {
    return write(out, fmt::format("BinData({},\"{}\")", int{in[0].binary_subtype()}, to_base64(bytes)));
  }
  std::string hex = to_hex(bytes);
  for (const std::size_t dash : {20U, 16U, 12U, 8U}) hex.insert(dash, "-");
  return write(out, fmt::format("UUID(\"{}\")", hex));
}

constexpr BsonMember members[] = {
    {Type::ObjectId, "str", id_hex, true},
    {Type::ObjectId, "valueOf", id_hex},
    {Type::ObjectId, "toHexString", id_hex},
    {Type::ObjectId, "toString", as_notation},
    {Type::ObjectId, "getTimestamp", id_time},
    {Type::ObjectId, "equals", id_equals},
    {Type::Int64, "valueOf", as_number},
    {Type::Int64, "toNumber", as_number},
    {Type::Int64, "floatApprox", as_number, true},
    {Type::Int64, "top", half<4>, true},
    {Type::Int64, "bottom", half<0>, true},
    {Type::Int64, "compare", compare_values},
    {Type::Int64, "toString", long_text},
    {Type::Int32, "valueOf", as_number},
    {Type::Int32, "toNumber", as_number},
    {Type::Int32, "toString",
     [](Arguments in, Buffer& out) { return write(out, fmt::format("NumberInt({})", in[0].as_integer())); }},
    {Type::Decimal, "valueOf", as_number},
    {Type::Decimal, "toNumber", as_number},
    {Type::Decimal, "toString", as_notation},
    {Type::Binary, "len", binary_size, true},
    {Type::Binary, "type", binary_subtype, true},
    {Type::Binary, "length", binary_size},
    {Type::Binary, "subtype", binary_subtype},
    {Type::Binary, "base64", [](Arguments in, Buffer& out) { return write(out, to_base64(in[0].binary_bytes())); }},
    {Type::Binary, "hex", [](Arguments in, Buffer& out) { return write(out, to_hex(in[0].binary_bytes())); }},
    {Type::Binary, "toString", binary_text},
    {Type::Timestamp, "t", half<4>, true},
    {Type::Timestamp, "i", half<0>, true},
    {Type::Timestamp, "getTime", half<4>},
    {Type::Timestamp, "getInc", half<0>},
    {Type::Timestamp, "toString", as_notation},
    {Type::Code, "code", as_text, true},
    {Type::Code, "scope",
     [](Arguments in, Buffer& out) { return in[0].is(Type::Code) ? Type::Undefined : write(out, in[0].code_scope()); },
     true},
    {Type::Code, "toString", as_text},
    {Type::DbPointer, "ns", as_text, true},
    {Type::DbPointer, "id",
     [](Arguments in, Buffer& out) { return write(out, ValueView(Type::ObjectId, in[0].as_string().end() + 1)); },
     true},
    {Type::DbPointer, "toString", as_notation},
};

}  // namespace

std::span<const BsonFunction> bson_functions() { return functions; }
std::span<const BsonMember> bson_members() { return members; }

}  // namespace docfold::js
