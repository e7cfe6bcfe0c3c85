#include "lib/base/text.h"

#include <bson/bson.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace docfold {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// By table, since nothing predicts whether a digit of an id is a letter.
int hex_value(char c) {
  static constexpr auto values = [] {
    std::array<std::int8_t, 256> table{};
    table.fill(-1);
    for (const std::string_view digits : {"0123456789abcdef", "0123456789ABCDEF"}) {
      for (std::int8_t value = 0; const char digit : digits) table[static_cast<std::uint8_t>(digit)] = value++;
    }
    return table;
  }();
  return values[static_cast<std::uint8_t>(c)];
}

}  // namespace

bool is_utf8(std::string_view text) {
  // libbson lets C0 80, an overlong NUL, pass wherever NUL is allowed.
  return is_ascii(text) || (!text.contains('\xC0') && bson_utf8_validate(text.data(), text.size(), true));
}

char32_t take_code_point(std::string_view text, std::size_t& at) {
  const auto lead = static_cast<std::uint8_t>(text[at++]);
  if (lead < 0x80) return lead;
  const int length = std::countl_one(lead);
  char32_t code_point = lead & (0xFFU >> length);
  for (int i = 1; i < length && at < text.size(); ++i) code_point = code_point << 6 | (text[at++] & 0x3F);
  return code_point;
}

void append_code_point(std::string& out, char32_t code_point) {
  if (code_point < 0x80) {
    out += static_cast<char>(code_point);
    return;
  }
  const int continuations = code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
  out += static_cast<char>(0xFF80 >> continuations | code_point >> 6 * continuations);
  for (int i = continuations - 1; i >= 0; --i) out += static_cast<char>(0x80 | (code_point >> 6 * i & 0x3F));
}

std::size_t count_code_points(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation_byte));
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && is_digit(text[1])) text.remove_prefix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

void append_quoted(std::string& out, std::string_view text) {
  constexpr std::string_view special = "\"\\\b\f\n\r\t";
  constexpr std::string_view letters = "\"\\bfnrt";
  const auto needs_escape = [](char c) { return static_cast<std::uint8_t>(c) < 0x20 || c == '"' || c == '\\'; };
  out += '"';
  for (const char* at = text.begin(); at != text.end(); ++at) {
    const char* plain_end = std::find_if(at, text.end(), needs_escape);
    out.append(at, plain_end);
    if (at = plain_end; at == text.end()) break;
    const std::size_t known = special.find(*at);
    out += known != std::string_view::npos ? std::string{'\\', letters[known]} : fmt::format("\\u{:04x}", int{*at});
  }
  out += '"';
}

std::string abbreviate(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return std::string(text);
  while (limit > 0 && is_continuation_byte(text[limit])) --limit;
  return std::string(text.substr(0, limit)) + "...";
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (std::size_t begin = 0; begin < text.size(); begin += words.back().size() + 1)
    words.push_back(text.substr(begin, text.find(' ', begin) - begin));
  return words;
}

std::string ascii_upper_case(std::string_view text) {
  std::string upper(text);
  std::ranges::transform(upper, upper.begin(), ascii_upper);
  return upper;
}

std::string ascii_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& character : lower) character = ascii_lower(character);
  return lower;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char byte : text) {
    const bool plain = is_letter(byte) || is_digit(byte) || std::string_view("-_.~").contains(byte);
    encoded += plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<std::uint8_t>(byte));
  }
  return encoded;
}

std::string to_hex(std::string_view bytes) {
  std::string text(bytes.size() * 2, '0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    text[2 * i] = hex_digits[bytes[i] >> 4 & 15];
    text[2 * i + 1] = hex_digits[bytes[i] & 15];
  }
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes(text.size() / 2, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const int high = hex_value(text[2 * i]);
    const int low = hex_value(text[2 * i + 1]);
    if (high < 0 || low < 0) return std::nullopt;
    bytes[i] = static_cast<char>(high << 4 | low);
  }
  return bytes;
}

std::string to_base64(std::string_view bytes) {
  std::string text;
  unsigned bits = 0;
  int pending = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<std::uint8_t>(byte);
    for (pending += 8; pending >= 6; pending -= 6) text += base64_digits[bits >> (pending - 6) & 63];
  }
  if (pending > 0) text += base64_digits[bits << (6 - pending) & 63];
  text.resize((text.size() + 3) / 4 * 4, '=');
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  if (text.size() % 4 != 0) return std::nullopt;
  for (int padding = 0; padding < 2 && text.ends_with('='); ++padding) text.remove_suffix(1);
  std::string bytes;
  std::size_t bits = 0;
  int pending = 0;
  for (const char c : text) {
    const std::size_t digit = base64_digits.find(c);
    if (digit == std::string_view::npos) return std::nullopt;
    bits = bits << 6 | digit;
    if (pending += 6; pending >= 8) bytes += static_cast<char>(bits >> (pending -= 8));
  }
  return bytes;
}

}  // namespace docfold
