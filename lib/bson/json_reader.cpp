// simdjson parses the text into its own tree, and one walk of that tree appends BSON. An object whose first names start
// with `$` may be a wrapper, such as `{"$oid": "…"}`: `wrapper_readers` has a function for each, which refuses any
// other shape. libbson's reader would turn many of those into wrong values without an error.
#include "lib/bson/json_reader.h"

#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "lib/base/calendar.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/name_filter.h"
#include "lib/bson/validate.h"

namespace docfold::bson {
namespace {

static_assert(JsonReader::padding >= simdjson::SIMDJSON_PADDING);

using Json = simdjson::dom::element;
using JsonType = simdjson::dom::element_type;
using JsonObject = simdjson::dom::object;

Type convert(Json json, Buffer& out, int depth);

/// An object that stands for a BSON value, such as `{"$oid": "…"}`. Each getter throws unless it has the right shape.
class Wrapper {
 public:
  Wrapper(JsonObject object, std::string_view name, int depth) : object_(object), name_(name), depth_(depth) {}

  [[noreturn]] void reject() const {
    fail(ErrorCode::FailedToParse, "not a valid {}: {}", name_, abbreviate(simdjson::minify(object_)));
  }

  void require(bool holds) const {
    if (!holds) reject();
  }

  template <class Result>
  Result need(std::optional<Result> parsed) const {
    if (!parsed) reject();
    return *std::move(parsed);
  }

  template <class Result>
  Result as(simdjson::simdjson_result<Json> json) const {
    Result result{};
    require(json.get(result) == simdjson::SUCCESS);
    return result;
  }

  /// The value under the wrapper's own name, which must be the only field.
  template <class Result = Json>
  Result only() const {
    require(object_.size() == 1);
    return as<Result>(object_.begin().value());
  }

  /// The two fields of the wrapper itself, or of the one object in it.
  template <class First, class Second>
  std::pair<First, Second> pair(std::string_view first, std::string_view second) const {
    const JsonObject holder = first == name_ ? object_ : only<JsonObject>();
    require(holder.size() == 2);
    return {as<First>(holder[first]), as<Second>(holder[second])};
  }

  std::string_view text() const { return only<std::string_view>(); }
  std::size_t size() const { return object_.size(); }
  int depth() const { return depth_; }

 private:
  JsonObject object_;
  std::string_view name_;
  int depth_;
};

Type read_object_id(const Wrapper& wrapper, Buffer& out) {
  const std::string bytes = wrapper.need(from_hex(wrapper.text()));
  wrapper.require(bytes.size() == object_id_size);
  out.append(bytes);
  return Type::ObjectId;
}

Type read_int32(const Wrapper& wrapper, Buffer& out) {
  const std::int64_t number = wrapper.need(parse_integer(wrapper.text()));
  wrapper.require(std::in_range<std::int32_t>(number));
  return write(out, static_cast<std::int32_t>(number));
}

Type read_int64(const Wrapper& wrapper, Buffer& out) { return write(out, wrapper.need(parse_integer(wrapper.text()))); }

Type read_double(const Wrapper& wrapper, Buffer& out) {
  const std::string_view text = wrapper.text();
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  wrapper.require(error == std::errc() && end == text.end());
  return write(out, number);
}

Type read_decimal(const Wrapper& wrapper, Buffer& out) {
  return write(out, wrapper.need(Decimal::parse(wrapper.text())));
}

Type read_date(const Wrapper& wrapper, Buffer& out) {
  const Json json = wrapper.only();
  if (json.is_string()) return write(out, Date{wrapper.need(calendar::parse_iso(wrapper.text())).millis()});
  Buffer number;
  const Type type = convert(json, number, wrapper.depth());
  return write(out, Date{wrapper.need(ValueView(type, number.data()).exact_integer())});
}

Type read_binary(const Wrapper& wrapper, Buffer& out) {
  const auto [base64, hex] = wrapper.size() == 1 ? wrapper.pair<std::string_view, std::string_view>("base64", "subType")
                                                 : wrapper.pair<std::string_view, std::string_view>("$binary", "$type");
  const std::string subtype = wrapper.need(from_hex(hex.size() == 1 ? "0" + std::string(hex) : std::string(hex)));
  wrapper.require(subtype.size() == 1);
  Buffer bytes;
  const std::string decoded = wrapper.need(from_base64(base64));
  if (subtype[0] == old_binary_subtype) bytes.append_number(static_cast<std::uint32_t>(decoded.size()));
  bytes.append(decoded);
  return write(out, Binary{static_cast<std::uint8_t>(subtype[0]), bytes.view()});
}

Type read_uuid(const Wrapper& wrapper, Buffer& out) {
  std::string hex(wrapper.text());
  wrapper.require(hex.size() == 36 && hex[8] == '-' && hex[13] == '-' && hex[18] == '-' && hex[23] == '-');
  wrapper.require(std::erase(hex, '-') == 4);
  return write(out, Binary{uuid_subtype, wrapper.need(from_hex(hex))});
}

Type read_code(const Wrapper& wrapper, Buffer& out) {
  if (wrapper.size() == 1) return write(out, Code{wrapper.text()});
  const auto [text, json] = wrapper.pair<std::string_view, Json>("$code", "$scope");
  Buffer scope;
  wrapper.require(convert(json, scope, wrapper.depth() + 1) == Type::Document);
  return write(out, Code{text}, View(scope.data()));
}

Type read_timestamp(const Wrapper& wrapper, Buffer& out) {
  const auto [seconds, increment] = wrapper.pair<std::uint64_t, std::uint64_t>("t", "i");
  wrapper.require(seconds <= UINT32_MAX && increment <= UINT32_MAX);
  out.append_number(seconds << 32 | increment);
  return Type::Timestamp;
}

Type read_regex(const Wrapper& wrapper, Buffer& out) {
  const auto [pattern, options] = wrapper.size() == 1
                                      ? wrapper.pair<std::string_view, std::string_view>("pattern", "options")
                                      : wrapper.pair<std::string_view, std::string_view>("$regex", "$options");
  return write(out, RegularExpression{pattern, options});
}

Type read_db_pointer(const Wrapper& wrapper, Buffer& out) {
  const auto [name, id] = wrapper.pair<std::string_view, Json>("$ref", "$id");
  write(out, name);
  wrapper.require(convert(id, out, wrapper.depth()) == Type::ObjectId);
  return Type::DbPointer;
}

Type read_symbol(const Wrapper& wrapper, Buffer& out) {
  write(out, wrapper.text());
  return Type::Symbol;
}

Type read_undefined(const Wrapper& wrapper, Buffer& /*out*/) {
  wrapper.require(wrapper.only<bool>());
  return Type::Undefined;
}

template <Type Extreme>
Type read_extreme(const Wrapper& wrapper, Buffer& /*out*/) {
  wrapper.require(wrapper.only<std::int64_t>() == 1);
  return Extreme;
}

struct WrapperReader {
  std::string_view name;
  Type (*read)(const Wrapper&, Buffer&);
};

constexpr WrapperReader wrapper_readers[] = {
    {"$oid", read_object_id},
    {"$numberLong", read_int64},
    {"$date", read_date},
    {"$numberInt", read_int32},
    {"$numberDouble", read_double},
    {"$numberDecimal", read_decimal},
    {"$binary", read_binary},
    {"$uuid", read_uuid},
    {"$code", read_code},
    {"$timestamp", read_timestamp},
    {"$regularExpression", read_regex},
    {"$regex", read_regex},
    {"$dbPointer", read_db_pointer},
    {"$symbol", read_symbol},
    {"$undefined", read_undefined},
    {"$minKey", read_extreme<Type::MinKey>},
    {"$maxKey", read_extreme<Type::MaxKey>},
};

const WrapperReader* find_wrapper(JsonObject object) {
  for (const auto [name, json] : object) {
    if (!name.starts_with('$')) return nullptr;
    if (name == "$regex" && !(object.size() == 2 && json.is_string() && object["$options"].is_string())) continue;
    const auto* reader = std::ranges::find(wrapper_readers, name, &WrapperReader::name);
    if (reader != std::end(wrapper_readers)) return reader;
  }
  return nullptr;
}

/// Names are too short for memchr to pay.
bool has_nul(std::string_view name) {
  return marks_any_byte(name, [](std::uint64_t bytes) { return (bytes - 0x0101010101010101) & ~bytes; });
}

Type convert_object(JsonObject object, Buffer& out, int depth) {
  if (const WrapperReader* reader = find_wrapper(object)) return reader->read({object, reader->name, depth}, out);
  if (depth > max_depth) fail_too_deep();
  Builder builder(out);
  NameFilter names;
  for (const simdjson::dom::key_value_pair field : object) {
    names.add(field.key);
    if (has_nul(field.key)) fail(ErrorCode::FailedToParse, "a field name holds a NUL");
    builder.add(field.key, [&](Buffer& to) { return convert(field.value, to, depth + 1); });
  }
  const View document = builder.finish();
  if (names.may_have_repeats()) refuse_repeated_names(document);
  return Type::Document;
}

Type convert_array(simdjson::dom::array items, Buffer& out, int depth) {
  if (depth > max_depth) fail_too_deep();
  return write(out, array([&](Builder& builder) {
                 for (const Json item : items) builder.push([&](Buffer& to) { return convert(item, to, depth + 1); });
               }));
}

Type convert(Json json, Buffer& out, int depth) {
  switch (json.type()) {
    case JsonType::OBJECT: return convert_object(json.get_object().value_unsafe(), out, depth);
    case JsonType::ARRAY: return convert_array(json.get_array().value_unsafe(), out, depth);
    case JsonType::STRING: return write(out, json.get_string().value_unsafe());
    case JsonType::DOUBLE: return write(out, json.get_double().value_unsafe());
    case JsonType::BOOL: return write(out, json.get_bool().value_unsafe());
    case JsonType::INT64: {
      const std::int64_t number = json.get_int64().value_unsafe();
      return std::in_range<std::int32_t>(number) ? write(out, static_cast<std::int32_t>(number)) : write(out, number);
    }
    case JsonType::UINT64:  // past int64, and only a decimal keeps every digit
      return write(out, Decimal::parse(simdjson::minify(json)).value_or(Decimal()));
    case JsonType::NULL_VALUE: break;
  }
  return Type::Null;
}

std::string_view describe(simdjson::error_code error) {
  switch (error) {
    case simdjson::UTF8_ERROR: return "the text is not UTF-8";
    case simdjson::NUMBER_ERROR: return "a number is malformed, or too large";
    case simdjson::STRING_ERROR: return "a string has a bad escape";
    case simdjson::UNESCAPED_CHARS: return "a string holds a control character that is not escaped";
    case simdjson::UNCLOSED_STRING: return "a string is never closed";
    case simdjson::TAPE_ERROR: return "a comma, colon, bracket or quote is missing or out of place";
    case simdjson::T_ATOM_ERROR:
    case simdjson::F_ATOM_ERROR:
    case simdjson::N_ATOM_ERROR: return "a word other than true, false or null has no quotes";
    default: return simdjson::error_message(error);
  }
}

}  // namespace

struct JsonReader::DomParser : simdjson::dom::parser {};

JsonReader::JsonReader() : parser_(std::make_unique<DomParser>()) {}
JsonReader::~JsonReader() = default;

Type JsonReader::read(std::string_view text, Buffer& out) {
  const simdjson::padded_string padded(text);
  return read_padded(padded, out);
}

Type JsonReader::read_padded(std::string_view text, Buffer& out) {
  Json json;
  const simdjson::error_code error = parser_->parse(text.data(), text.size(), false).get(json);
  if (error == simdjson::DEPTH_ERROR) fail_too_deep();
  if (error != simdjson::SUCCESS) fail(ErrorCode::FailedToParse, "invalid JSON: {}", describe(error));
  return convert(json, out, 1);
}

OwnedDocument from_json(std::string_view text) {
  thread_local JsonReader reader;
  Buffer bytes;
  const Type type = reader.read(text, bytes);
  if (type != Type::Document) fail(ErrorCode::FailedToParse, "expected a JSON object, not {}", type_name(type));
  return OwnedDocument(std::move(bytes));
}

}  // namespace docfold::bson
