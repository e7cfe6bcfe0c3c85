#include "api/files/type_spellings.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_writer.h"
#include "lib/js/standard/number.h"

namespace docfold::api {
namespace {

using bson::Type;
using bson::ValueView;
using Arguments = js::BsonArguments;

/// Other names for the functions of the `mongo` shell.
constexpr std::pair<std::string_view, std::string_view> aliases[] = {{"ObjectID", "ObjectId"},
                                                                     {"ObjectId.createFromHexString", "ObjectId"},
                                                                     {"Int32", "NumberInt"},
                                                                     {"Long.fromString", "NumberLong"},
                                                                     {"Long.fromNumber", "NumberLong"},
                                                                     {"Long.fromInt", "NumberLong"},
                                                                     {"Decimal128", "NumberDecimal"},
                                                                     {"Decimal128.fromString", "NumberDecimal"},
                                                                     {"UUID.createFromHexString", "UUID"}};

[[noreturn]] void reject(ValueView given, std::string_view wanted) {
  fail(ErrorCode::BadValue, "expected {}, not {}", wanted, given ? bson::describe(given) : "nothing");
}

std::string_view text_of(ValueView given) {
  if (!given.is(Type::String)) reject(given, "a string");
  return given.as_string();
}

Type call(std::string_view name, std::initializer_list<ValueView> arguments, Buffer& out) {
  return construct_value(name, Arguments({arguments.begin(), arguments.size()}), out);
}

ValueView subtype_or_zero(ValueView given) {
  static constexpr std::array<char, sizeof(std::int32_t)> zero{};
  return given ? given : ValueView(Type::Int32, zero.data());
}

Type make_double(Arguments in, Buffer& out) {
  if (in[0].is_number()) return bson::write(out, in[0].to_double());
  const double number = js::string_to_number(text_of(in[0]));
  if (std::isnan(number) && in[0].as_string() != "NaN") reject(in[0], "a number");
  return bson::write(out, number);
}

/// From a number or its text, or from its low and its high half.
Type make_long(Arguments in, Buffer& out) {
  if (!in[0].is_number() || !in[1].is_number()) return call("NumberLong", {in[0]}, out);
  const auto half = [](ValueView given) {
    return std::uint64_t{static_cast<std::uint32_t>(js::to_int32(given.to_double()))};
  };
  return bson::write(out, static_cast<std::int64_t>(half(in[1]) << 32 | half(in[0])));
}

Type make_date(Arguments in, Buffer& out) {
  if (const std::optional<std::int64_t> millis = in[0].exact_integer()) return bson::write(out, bson::Date{*millis});
  return call("ISODate", {in[0]}, out);
}

Type make_regex(Arguments in, Buffer& out) {
  return bson::write(out, bson::RegularExpression{text_of(in[0]), in[1] ? text_of(in[1]) : ""});
}

Type make_symbol(Arguments in, Buffer& out) {
  bson::write(out, text_of(in[0]));
  return Type::Symbol;
}

Type make_reference(Arguments in, Buffer& out) {
  if (!in[1]) reject(in[1], "the _id that is referred to");
  return bson::write(out, bson::document([&](bson::Builder& fields) {
                       fields.add("$ref", text_of(in[0])).add("$id", in[1]);
                       if (!in[2].is_nullish()) fields.add("$db", text_of(in[2]));
                       if (in[3].is(Type::Document)) fields.add_all(in[3].as_document());
                     }));
}

Type make_buffer(Arguments in, Buffer& out) {
  const std::string_view encoding = in[1] ? text_of(in[1]) : "utf8";
  if (encoding == "utf8" || encoding == "utf-8") return bson::write(out, bson::Binary{0, text_of(in[0])});
  if (encoding != "hex" && encoding != "base64") reject(in[1], "hex, base64 or utf8");
  return call(encoding == "hex" ? "HexData" : "BinData", {subtype_or_zero({}), in[0]}, out);
}

Type make_binary(Arguments in, Buffer& out) {
  if (!in[0].is(Type::Binary)) reject(in[0], "a Buffer");
  return call("BinData", {subtype_or_zero(in[1]), bson::make_value(to_base64(in[0].binary_bytes())).get()}, out);
}

Type typed_array(Arguments in, Buffer& out) {
  if (!in[0].is(Type::Array)) reject(in[0], "an array");
  return bson::write(out, in[0]);
}

/// Its bytes are the kind of its items, how many bits at the end are padding, and the items.
template <class Item, char Kind>
Type make_vector(Arguments in, Buffer& out) {
  constexpr std::uint8_t vector_subtype = 9;
  if (!in[0].is(Type::Array)) reject(in[0], "an array");
  Buffer bytes;
  bytes.push(Kind);
  bytes.push(static_cast<char>(in[1].exact_integer().value_or(0)));
  for (const bson::Element& item : in[0].as_document()) {
    if (!item.value.is_number()) reject(item.value, "a number");
    const double number = item.value.to_double();
    bytes.append_number(std::is_integral_v<Item> ? static_cast<Item>(js::to_int32(number)) : static_cast<Item>(number));
  }
  return bson::write(out, bson::Binary{vector_subtype, bytes.view()});
}

/// Old drivers each stored a UUID in their own order: with the first groups of these lengths reversed.
template <std::size_t... ReversedLengths>
Type make_legacy_uuid(Arguments in, Buffer& out) {
  constexpr std::uint8_t legacy_uuid_subtype = 3;
  std::string digits(text_of(in[0]));
  std::erase_if(digits, [](char c) { return c == '{' || c == '}'; });
  Buffer standard;
  call("UUID", {bson::make_value(digits).get()}, standard);
  std::string bytes(ValueView(Type::Binary, standard.data()).binary_bytes());
  char* group = bytes.data();
  for (const std::size_t length : std::initializer_list<std::size_t>{ReversedLengths...}) {
    std::reverse(group, group + length);
    group += length;
  }
  return bson::write(out, bson::Binary{legacy_uuid_subtype, bytes});
}

constexpr std::pair<std::string_view, js::BsonCall> constructors[] = {
    {"Double", make_double},
    {"Long", make_long},
    {"Long.fromBits", make_long},
    {"Date", make_date},
    {"RegExp", make_regex},
    {"BSONRegExp", make_regex},
    {"Symbol", make_symbol},
    {"BSONSymbol", make_symbol},
    {"DBRef", make_reference},
    {"MinKey", [](Arguments /*in*/, Buffer& /*out*/) { return Type::MinKey; }},
    {"MaxKey", [](Arguments /*in*/, Buffer& /*out*/) { return Type::MaxKey; }},
    {"Buffer.from", make_buffer},
    {"Binary", make_binary},
    {"Binary.createFromBase64",
     [](Arguments in, Buffer& out) { return call("BinData", {subtype_or_zero(in[1]), in[0]}, out); }},
    {"Binary.createFromHexString",
     [](Arguments in, Buffer& out) { return call("HexData", {subtype_or_zero(in[1]), in[0]}, out); }},
    {"Int8Array", typed_array},
    {"Uint8Array", typed_array},
    {"Float32Array", typed_array},
    {"Binary.fromInt8Array", make_vector<std::int8_t, 0x03>},
    {"Binary.fromFloat32Array", make_vector<float, 0x27>},
    {"Binary.fromPackedBits", make_vector<std::uint8_t, 0x10>},
    {"LUUID", make_legacy_uuid<>},
    {"PYUUID", make_legacy_uuid<>},
    {"LegacyPythonUUID", make_legacy_uuid<>},
    {"JUUID", make_legacy_uuid<8, 8>},
    {"LegacyJavaUUID", make_legacy_uuid<8, 8>},
    {"NUUID", make_legacy_uuid<4, 2, 2>},
    {"CSUUID", make_legacy_uuid<4, 2, 2>},
    {"LegacyCSharpUUID", make_legacy_uuid<4, 2, 2>},
};

}  // namespace

Type construct_value(std::string_view name, Arguments arguments, Buffer& out) {
  for (const auto& [alias, known] : aliases) {
    if (name == alias) name = known;
  }
  const auto function = std::ranges::find(js::bson_functions(), name, &js::BsonFunction::name);
  if (function != js::bson_functions().end()) return function->call(arguments, out);
  for (const auto& [spelling, construct] : constructors) {
    if (name == spelling) return construct(arguments, out);
  }
  return Type::Missing;
}

}  // namespace docfold::api
