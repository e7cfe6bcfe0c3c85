#include "api/files/table/typed_header.h"

#include "api/files/table/amount.h"
#include "api/files/table/date_layout.h"
#include "api/files/table/rows.h"
#include "lib/base/calendar.h"
#include "lib/base/fail.h"
#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"

namespace docfold::api {
namespace {

/// `parse` gives an optional value for a cell that is not blank. `expected` is such as "an int32".
CellType parsed_cells(std::string name, std::string expected, auto parse) {
  return {std::move(name),
          [expected = std::move(expected), parse = std::move(parse)](std::string_view cell, Buffer& out) {
            const std::string_view text = trim_cell(cell);
            if (text.empty()) return bson::Type::Null;
            const auto parsed = parse(text);
            if (!parsed) fail(ErrorCode::FailedToParse, "\"{}\" is not {}", abbreviate(text), expected);
            return bson::write(out, *parsed);
          }};
}

template <class Integer>
CellType integer_cells(const std::string& name, char decimal_mark) {
  return parsed_cells(name, "an " + name, [decimal_mark](std::string_view text) -> std::optional<Integer> {
    const std::optional<Amount> amount = Amount::parse(text, decimal_mark);
    const std::optional<std::int64_t> whole = amount ? parse_integer(amount->plain) : std::nullopt;
    return whole && std::in_range<Integer>(*whole) ? std::optional(static_cast<Integer>(*whole)) : std::nullopt;
  });
}

CellType double_cells(char decimal_mark) {
  return parsed_cells("double", "a number", [decimal_mark](std::string_view text) {
    if (text.size() > 1 && text.ends_with(decimal_mark)) text.remove_suffix(1);
    const std::optional<Amount> amount = Amount::parse(text, decimal_mark);
    return amount ? amount->to_double() : Amount::parse_special(text);
  });
}

CellType decimal_cells(char decimal_mark) {
  return parsed_cells("decimal", "a decimal", [decimal_mark](std::string_view text) -> std::optional<bson::Decimal> {
    if (const std::optional<Amount> amount = Amount::parse(text, decimal_mark))
      return bson::Decimal::parse(amount->plain);
    return Amount::parse_special(text) ? bson::Decimal::parse(text) : std::nullopt;
  });
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = ascii_lower_case(text);
  const bool truth = word == "true" || word == "1";
  return truth || word == "false" || word == "0" ? std::optional(truth) : std::nullopt;
}

std::optional<std::string> from_base32(std::string_view text) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
  std::string bytes;
  unsigned pending = 0;
  int pending_bits = 0;
  for (const char letter : text.substr(0, text.find_last_not_of('=') + 1)) {
    const std::size_t value = alphabet.find(letter);
    if (value == std::string_view::npos) return std::nullopt;
    pending = pending << 5 | static_cast<unsigned>(value);
    pending_bits += 5;
    if (pending_bits < 8) continue;
    pending_bits -= 8;
    bytes += static_cast<char>(pending >> pending_bits);
  }
  return bytes;
}

CellType binary_cells(const std::string& encoding) {
  if (encoding != "base32" && encoding != "base64" && encoding != "hex")
    fail(ErrorCode::FailedToParse, ".binary() takes base32, base64 or hex, not '{}'", encoding);
  const auto decode = encoding == "base32" ? from_base32 : encoding == "base64" ? from_base64 : from_hex;
  return parsed_cells("binary", encoding, [decode](std::string_view text) {
    const std::optional<std::string> bytes = decode(text);
    const auto write = [bytes](Buffer& out) { return bson::write(out, bson::Binary{0, *bytes}); };
    return bytes ? std::optional(write) : std::nullopt;
  });
}

CellType date_cells(DateLayout::Dialect dialect, const std::string& layout) {
  if (layout.empty()) {
    return parsed_cells("date", "an ISO 8601 date", [](std::string_view text) {
      const std::optional<calendar::IsoTime> time = calendar::parse_iso(text);
      return time ? std::optional(bson::Date{time->millis()}) : std::nullopt;
    });
  }
  return parsed_cells("date", "a date in the layout " + layout,
                      [reader = DateLayout(dialect, layout)](std::string_view text) {
                        const std::optional<std::int64_t> millis = reader.parse(text);
                        return millis ? std::optional(bson::Date{*millis}) : std::nullopt;
                      });
}

std::string without_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    plain += text[at];
  }
  return plain;
}

}  // namespace

CellType text_cells() {
  return {"text", [](std::string_view cell, Buffer& out) { return bson::write(out, cell); }};
}

CellType take_cell_type(std::string& name, char decimal_mark) {
  static const Regex typed(R"(^(.*)\.(\w+)\((.*)\)$)", "s");
  const std::string written = name;
  if (const std::optional<Regex::Match> match = is_utf8(written) ? typed.find(written) : std::nullopt) {
    const auto group = [&](std::size_t n) { return written.substr(match->begin(n), match->end(n) - match->begin(n)); };
    name = group(1);
    const std::string type = group(2);
    const std::string argument = without_escapes(group(3));
    if (type == "binary") return binary_cells(argument);
    if (type == "date" || type == "date_go") return date_cells(DateLayout::Dialect::Go, argument);
    if (type == "date_ms") return date_cells(DateLayout::Dialect::Microsoft, argument);
    if (type == "date_oracle") return date_cells(DateLayout::Dialect::Oracle, argument);
    if (!argument.empty())
      fail(ErrorCode::FailedToParse, "in the column \"{}\", .{}() takes no argument", written, type);
    if (type == "auto") return {};
    if (type == "string") return text_cells();
    if (type == "int32") return integer_cells<std::int32_t>(type, decimal_mark);
    if (type == "int64") return integer_cells<std::int64_t>(type, decimal_mark);
    if (type == "double") return double_cells(decimal_mark);
    if (type == "decimal") return decimal_cells(decimal_mark);
    if (type == "boolean") return parsed_cells(type, "true or false", parse_boolean);
  }
  fail(ErrorCode::FailedToParse,
       "the column \"{}\" must end in .auto(), .string(), .int32(), .int64(), .double(), .decimal(), .boolean(), "
       ".binary(ENCODING), .date(LAYOUT), .date_go(LAYOUT), .date_ms(LAYOUT) or .date_oracle(LAYOUT)",
       written);
}

}  // namespace docfold::api
