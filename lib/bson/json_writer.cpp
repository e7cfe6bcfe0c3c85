#include "lib/bson/json_writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "lib/base/calendar.h"
#include "lib/base/text.h"
#include "lib/bson/decimal.h"

namespace docfold::bson {
namespace {

std::string sorted(std::string_view letters) {
  std::string copy(letters);
  std::ranges::sort(copy);
  return copy;
}

constexpr std::int64_t year_10000 = 253'402'300'800'000;

std::string json_string(std::string_view text) {
  std::string out;
  append_quoted(out, text);
  return out;
}

class JsonWriter {
 public:
  JsonWriter(std::string& out, JsonStyle style) : out_(out), style_(style) {}

  void write(ValueView value) {
    switch (value.type()) {
      case Type::Document:
      case Type::Array: return container(value);
      case Type::String: return append_quoted(out_, value.as_string());
      case Type::Double: return real(value.as_double());
      case Type::Int32:
      case Type::Int64: return integer(value);
      case Type::Date: return date(value.as_integer());
      case Type::Binary: return binary(value);
      case Type::Boolean: return print("{}", value.as_boolean());
      case Type::Missing:
      case Type::Null: return print("null");
      case Type::Undefined: return wrapped(R"({{"$undefined":true}})", "undefined");
      case Type::MinKey: return wrapped(R"({{"$minKey":1}})", "MinKey");
      case Type::MaxKey: return wrapped(R"({{"$maxKey":1}})", "MaxKey");
      case Type::ObjectId: return wrapped(R"({{"$oid":"{}"}})", R"(ObjectId("{}"))", to_hex(value.payload()));
      case Type::Decimal:
        return wrapped(R"({{"$numberDecimal":"{}"}})", R"(NumberDecimal("{}"))", Decimal(value).to_string());
      case Type::Timestamp:
        return wrapped(R"({{"$timestamp":{{"t":{},"i":{}}}}})", "Timestamp({}, {})",
                       load<std::uint32_t>(value.data() + 4), load<std::uint32_t>(value.data()));
      case Type::Regex:
        return wrapped(R"({{"$regularExpression":{{"pattern":{0},"options":{1}}}}})", "/{2}/{3}",
                       json_string(value.regex_pattern()), json_string(sorted(value.regex_options())),
                       value.regex_pattern(), value.regex_options());
      case Type::Symbol: return wrapped(R"({{"$symbol":{}}})", "{}", json_string(value.as_string()));
      case Type::Code: return wrapped(R"({{"$code":{}}})", "Code({})", json_string(value.as_string()));
      case Type::CodeWithScope:
        return wrapped(R"({{"$code":{},"$scope":{}}})", "Code({}, {})", json_string(value.as_string()),
                       to_json(value.code_scope().value(), style_));
      case Type::DbPointer:
        return wrapped(R"({{"$dbPointer":{{"$ref":{},"$id":{}}}}})", "DBPointer({}, {})",
                       json_string(value.as_string()),
                       to_json(ValueView(Type::ObjectId, value.as_string().end() + 1), style_));
    }
  }

 private:
  bool shell() const { return style_ == JsonStyle::Shell; }

  void print(std::string_view format, const auto&... arguments) {
    out_ += fmt::vformat(format, fmt::make_format_args(arguments...));
  }

  void wrapped(std::string_view json_format, std::string_view shell_format, const auto&... arguments) {
    print(shell() ? shell_format : json_format, arguments...);
  }

  void name(std::string_view name) {
    const auto is_word = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '$'; };
    if (shell() && !name.empty() && std::ranges::all_of(name, is_word)) {
      out_ += name;
    } else {
      append_quoted(out_, name);
    }
    out_ += shell() ? ": " : ":";
  }

  void container(ValueView value) {
    const bool named = value.is(Type::Document);
    out_ += named ? '{' : '[';
    std::string_view separator;
    for (const Element& element : value.as_document()) {
      out_ += std::exchange(separator, shell() ? ", " : ",");
      if (named) name(element.name);
      write(element.value);
    }
    out_ += named ? '}' : ']';
  }

  void real(double number) {
    std::string text = std::isnan(number)   ? "NaN"
                       : std::isinf(number) ? (number < 0 ? "-Infinity" : "Infinity")
                                            : fmt::format("{}", number);
    if (!shell() && std::isfinite(number) && text.find_first_of(".e") == std::string::npos) text += ".0";
    if (std::isfinite(number) && style_ != JsonStyle::Canonical) {
      out_ += text;
    } else {
      wrapped(R"({{"$numberDouble":"{}"}})", "{}", text);
    }
  }

  void integer(ValueView value) {
    const std::int64_t number = value.as_integer();
    if (style_ == JsonStyle::Relaxed || (value.is(Type::Int32) && style_ != JsonStyle::Canonical)) {
      out_ += std::to_string(number);
      return;
    }
    if (value.is(Type::Int32)) return print(R"({{"$numberInt":"{}"}})", number);
    wrapped(R"({{"$numberLong":"{}"}})", "NumberLong({})", number);
  }

  void date(std::int64_t millis) {
    if (style_ == JsonStyle::Canonical || millis < 0 || millis >= year_10000) {
      return wrapped(R"({{"$date":{{"$numberLong":"{}"}}}})", "new Date({})", millis);
    }
    std::string text = calendar::format_iso(millis);
    constexpr std::string_view no_fraction = ".000Z";
    if (text.ends_with(no_fraction)) text.replace(text.size() - no_fraction.size(), no_fraction.size(), "Z");
    wrapped(R"({{"$date":"{}"}})", R"(ISODate("{}"))", text);
  }

  void binary(ValueView value) {
    const int subtype = value.binary_subtype();
    const std::string_view bytes = value.binary_bytes();
    const bool repeats_length = subtype == old_binary_subtype && bytes.size() >= length_size;
    wrapped(R"({{"$binary":{{"base64":"{1}","subType":"{0:02x}"}}}})", R"(BinData({}, "{}"))", subtype,
            to_base64(repeats_length ? bytes.substr(length_size) : bytes));
  }

  std::string& out_;
  JsonStyle style_;
};

}  // namespace

void append_json(std::string& out, ValueView value, JsonStyle style) { JsonWriter(out, style).write(value); }

std::string to_json(ValueView value, JsonStyle style) {
  std::string out;
  append_json(out, value, style);
  return out;
}

std::string describe(ValueView value) { return abbreviate(to_json(value, JsonStyle::Shell)); }

}  // namespace docfold::bson
