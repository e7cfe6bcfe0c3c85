#include "lib/js/standard/unicode.h"

#include <algorithm>

#include "lib/base/text.h"

namespace docfold::js {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

bool starts_astral(char byte) { return static_cast<std::uint8_t>(byte) >= 0xF0; }

}  // namespace

bool is_white_space(char32_t code_point) {
  constexpr std::u32string_view rare = U"\u00A0\u1680\u180E\u2028\u2029\u202F\u205F\u3000\uFEFF";
  if (code_point < 0x80) return code_point == ' ' || (code_point >= '\t' && code_point <= '\r');
  return (code_point >= 0x2000 && code_point <= 0x200A) || rare.find(code_point) != std::u32string_view::npos;
}

std::string_view trim_start(std::string_view text) {
  for (std::size_t after = 0; !text.empty() && is_white_space(take_code_point(text, after)); after = 0) {
    text.remove_prefix(after);
  }
  return text;
}

std::string_view trim_end(std::string_view text) {
  while (!text.empty()) {
    std::size_t last = text.size() - 1;
    while (last > 0 && is_continuation_byte(text[last])) --last;
    if (std::size_t at = last; !is_white_space(take_code_point(text, at))) break;
    text = text.substr(0, last);
  }
  return text;
}

bool has_astral(std::string_view text) { return std::ranges::any_of(text, starts_astral); }

std::size_t utf16_length(std::string_view text) {
  std::size_t units = 0;
  for (const char byte : text) units += (is_continuation_byte(byte) ? 0 : 1) + (starts_astral(byte) ? 1 : 0);
  return units;
}

std::u16string to_utf16(std::string_view text) {
  std::u16string units;
  for (std::size_t at = 0; at < text.size();) {
    const char32_t code_point = take_code_point(text, at);
    if (code_point < 0x10000 || code_point > 0x10FFFF) {
      units += static_cast<char16_t>(code_point < 0x10000 ? code_point : replacement_character);
    } else {
      units += static_cast<char16_t>(0xD800 + ((code_point - 0x10000) >> 10));
      units += static_cast<char16_t>(0xDC00 + (code_point & 0x3FF));
    }
  }
  return units;
}

std::string split_surrogates(std::string_view text) {
  std::string out;
  for (const char16_t unit : to_utf16(text)) append_code_point(out, unit);
  return out;
}

std::string join_surrogates(std::string_view text, LoneSurrogates lone) {
  const std::u16string units = to_utf16(text);
  std::string out;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const char32_t unit = units[i];
    if ((unit & 0xFC00) == 0xD800 && i + 1 < units.size() && (units[i + 1] & 0xFC00) == 0xDC00) {
      append_code_point(out, 0x10000 + ((unit & 0x3FF) << 10 | (units[++i] & 0x3FF)));
    } else {
      append_code_point(out, is_surrogate(unit) && lone == LoneSurrogates::Replace ? replacement_character : unit);
    }
  }
  return out;
}

}  // namespace docfold::js
