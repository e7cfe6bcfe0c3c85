#include "lib/query/operators/binary_conversions.h"

#include <algorithm>

#include "lib/base/text.h"
#include "lib/bson/json_writer.h"

namespace docfold::query {
namespace {

constexpr std::size_t uuid_size = 16;
constexpr std::size_t uuid_hyphens[] = {8, 13, 18, 23};
constexpr std::int64_t last_standard_subtype = 9;
constexpr std::int64_t first_user_subtype = 128;

constexpr std::pair<std::string_view, BinaryText> formats[] = {
    {"base64", BinaryText::Base64}, {"base64url", BinaryText::Base64Url}, {"hex", BinaryText::Hex},
    {"utf8", BinaryText::Utf8},     {"uuid", BinaryText::Uuid},           {"auto", BinaryText::Auto}};

BinaryText format_of(const BinaryForm& form) {
  if (!form.text) fail(ErrorCode{4341115}, "$convert needs a 'format' between a string and BinData");
  return *form.text;
}

std::string with_characters(std::string text, std::string_view from, std::string_view to) {
  for (char& c : text) {
    if (const std::size_t place = from.find(c); place != std::string_view::npos) c = to[place];
  }
  return text;
}

std::string uuid_text(std::string_view bytes) {
  std::string text = to_hex(bytes);
  for (const std::size_t place : uuid_hyphens) text.insert(place, "-");
  return text;
}

std::optional<std::string> read_bytes(std::string_view text, BinaryText format) {
  switch (format) {
    case BinaryText::Base64: return from_base64(text);
    case BinaryText::Base64Url: {
      std::string padded = with_characters(std::string(text), "-_+/", "+/??");
      padded.resize((padded.size() + 3) / 4 * 4, '=');
      return from_base64(padded);
    }
    case BinaryText::Hex: return from_hex(text);
    case BinaryText::Utf8: return std::string(text);
    case BinaryText::Uuid: {
      std::string digits(text);
      std::erase(digits, '-');
      std::optional<std::string> bytes = from_hex(digits);
      return bytes && bytes->size() == uuid_size && uuid_text(*bytes) == ascii_lower_case(text) ? bytes : std::nullopt;
    }
    case BinaryText::Auto: break;
  }
  return std::nullopt;
}

std::optional<std::string> write_text(ValueView value, BinaryText format) {
  const std::string_view bytes = value.binary_bytes();
  const bool is_uuid = value.binary_subtype() == bson::uuid_subtype && bytes.size() == uuid_size;
  switch (format) {
    case BinaryText::Base64: return to_base64(bytes);
    case BinaryText::Base64Url: {
      std::string text = with_characters(to_base64(bytes), "+/", "-_");
      std::erase(text, '=');
      return text;
    }
    case BinaryText::Hex: return ascii_upper_case(to_hex(bytes));
    case BinaryText::Utf8: return is_utf8(bytes) ? std::optional(std::string(bytes)) : std::nullopt;
    case BinaryText::Uuid: return is_uuid ? std::optional(uuid_text(bytes)) : std::nullopt;
    case BinaryText::Auto: break;
  }
  return write_text(value, is_uuid ? BinaryText::Uuid : BinaryText::Base64);
}

/// To or from little-endian.
std::string in_order(std::string_view bytes, const BinaryForm& form) {
  return form.is_big_endian ? std::string(bytes.rbegin(), bytes.rend()) : std::string(bytes);
}

ValueView read_number(const OperatorCall& call, const std::string& bytes, Type type) {
  if (type == Type::Double && bytes.size() == sizeof(float)) return call.make(double{load<float>(bytes.data())});
  if (type == Type::Double) return bytes.size() == sizeof(double) ? call.make(load<double>(bytes.data())) : ValueView();
  const std::size_t size = type == Type::Int32 ? sizeof(std::int32_t) : sizeof(std::int64_t);
  if (!std::has_single_bit(bytes.size()) || bytes.size() > size) return {};
  const char sign = (bytes.back() & 0x80) != 0 ? '\xFF' : '\0';
  return call.make(ValueView(type, (bytes + std::string(size - bytes.size(), sign)).data()));
}

}  // namespace

BinaryForm BinaryForm::parse(ValueView subtype, ValueView format, ValueView byte_order) {
  BinaryForm form;
  if (!subtype.is_nullish()) {
    const std::int64_t number = subtype.exact_integer().value_or(-1);
    if (number < 0 || number > UINT8_MAX || (number > last_standard_subtype && number < first_user_subtype))
      fail(ErrorCode{4341107}, "{} is not a subtype of BinData", bson::describe(subtype));
    form.subtype = static_cast<std::uint8_t>(number);
  }
  const auto word = [](ValueView given) { return given.is(Type::String) ? given.as_string() : ""; };
  for (const auto& [name, text] : formats) {
    if (name == word(format)) form.text = text;
  }
  if (!format.is_nullish() && !form.text)
    fail(ErrorCode{4341125}, "$convert does not know the format {}", bson::describe(format));
  form.is_big_endian = word(byte_order) == "big";
  if (!byte_order.is_nullish() && !form.is_big_endian && word(byte_order) != "little")
    fail(ErrorCode{9130002}, R"(the byteOrder of $convert must be "big" or "little")");
  return form;
}

ValueView to_binary(const OperatorCall& call, ValueView value, const BinaryForm& form) {
  if (value.is(Type::Binary)) return value.binary_subtype() == form.subtype ? value : ValueView();
  if (value.is_integer() || value.is(Type::Double))
    return call.make(bson::Binary{form.subtype, in_order(value.payload(), form)});
  if (!value.is(Type::String)) return {};
  const std::optional<std::string> bytes = read_bytes(value.as_string(), format_of(form));
  const bool fits_subtype = (form.text == BinaryText::Uuid) == (form.subtype == bson::uuid_subtype);
  return bytes && fits_subtype ? call.make(bson::Binary{form.subtype, *bytes}) : ValueView();
}

ValueView from_binary(const OperatorCall& call, ValueView value, Type type, const BinaryForm& form) {
  if (type == Type::Int32 || type == Type::Int64 || type == Type::Double)
    return read_number(call, in_order(value.binary_bytes(), form), type);
  const std::optional<std::string> text = type == Type::String ? write_text(value, format_of(form)) : std::nullopt;
  return text ? call.make(*text) : ValueView();
}

}  // namespace docfold::query
