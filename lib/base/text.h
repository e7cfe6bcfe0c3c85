#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/buffer.h"

namespace docfold {

inline bool is_ascii(std::string_view text) {
  return !marks_any_byte(text, [](std::uint64_t word) { return word; });
}

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }
inline char ascii_lower(char c) { return is_letter(c) ? static_cast<char>(c | 0x20) : c; }
inline char ascii_upper(char c) { return is_letter(c) ? static_cast<char>(c & ~0x20) : c; }
std::string ascii_lower_case(std::string_view text);
std::string ascii_upper_case(std::string_view text);
/// The parts of the text between single spaces.
std::vector<std::string_view> words_of(std::string_view text);
inline bool is_continuation_byte(char c) { return (c & 0xC0) == 0x80; }

/// Drops the first character of `text` if it is `wanted`, and returns whether it was.
inline bool skip_character(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

bool is_utf8(std::string_view text);

/// Reads the code point at `text[at]` and moves `at` past it. Surrogates are read like any other.
char32_t take_code_point(std::string_view text, std::size_t& at);
void append_code_point(std::string& out, char32_t code_point);
std::size_t count_code_points(std::string_view text);

/// The whole text as a decimal integer, or nothing if it is not one or does not fit.
std::optional<std::int64_t> parse_integer(std::string_view text);

/// Appends `text` as a JSON string literal.
void append_quoted(std::string& out, std::string_view text);
/// At most `limit` bytes of `text`, cut between characters and marked with "...", for messages.
std::string abbreviate(std::string_view text, std::size_t limit = 200);

/// For a URI, or the name of a file.
std::string percent_encode(std::string_view text);
std::string to_hex(std::string_view bytes);
std::optional<std::string> from_hex(std::string_view text);
std::string to_base64(std::string_view bytes);
std::optional<std::string> from_base64(std::string_view text);

}  // namespace docfold
