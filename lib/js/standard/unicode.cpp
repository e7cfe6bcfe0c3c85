#include "lib/js/standard/unicode.h"

#include <algorithm>

#include "lib/base/text.h"

namespace docfold::js {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

bool starts_astral(char byte) { return static_cast<std::uint8_t>(byte) >= 0xF0; }
std::size_t units_started_by(char byte) { return (is_continuation_byte(byte) ? 0 : 1) + (starts_astral(byte) ? 1 : 0); }

std::string from_utf16(std::u16string_view units, LoneSurrogates lone) {
  std::string out;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const char32_t unit = units[i];
    if (is_high_surrogate(unit) && i + 1 < units.size() && is_low_surrogate(units[i + 1])) {
      append_code_point(out, from_surrogates(unit, units[++i]));
    } else {
      append_code_point(out, is_surrogate(unit) && lone == LoneSurrogates::Replace ? replacement_character : unit);
    }
  }
  return out;
}

}  // namespace

bool is_white_space(char32_t code_point) {
  if (code_point < 0x80) return code_point == ' ' || (code_point >= '\t' && code_point <= '\r');
  return white_space_characters.contains(code_point);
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

bool has_surrogates(std::string_view text) {
  for (std::size_t at = text.find('\xED'); at != std::string_view::npos; at = text.find('\xED', at)) {
    if (is_surrogate(take_code_point(text, at))) return true;
  }
  return false;
}

std::size_t utf16_length(std::string_view text) {
  std::size_t units = 0;
  for (const char byte : text) units += units_started_by(byte);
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

std::size_t Utf16Cursor::seek_byte(std::string_view text, std::size_t byte) {
  if (byte < byte_ / 2) *this = {};
  if (byte >= byte_) {
    unit_ += utf16_length(text.substr(byte_, byte - byte_));
  } else {
    unit_ -= utf16_length(text.substr(byte, byte_ - byte));
  }
  byte_ = byte;
  return unit_;
}

void Utf16Cursor::seek_unit(std::string_view text, std::size_t unit) {
  if (unit < unit_ / 2) *this = {};
  while (unit_ > unit) {
    --byte_;
    unit_ -= units_started_by(text[byte_]);
  }
  while (byte_ < text.size() && unit_ + units_started_by(text[byte_]) <= unit) {
    unit_ += units_started_by(text[byte_]);
    ++byte_;
  }
}

std::string split_surrogates(std::string_view text) {
  std::string out;
  out.reserve(text.size() + text.size() / 2);
  while (true) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if(text, starts_astral) - text.begin());
    out += text.substr(0, plain);
    if (plain == text.size()) return out;
    std::size_t after = plain;
    take_code_point(text, after);
    for (const char16_t unit : to_utf16(text.substr(plain, after - plain))) append_code_point(out, unit);
    text.remove_prefix(after);
  }
}

std::string join_surrogates(std::string_view text, LoneSurrogates lone) { return from_utf16(to_utf16(text), lone); }

std::string change_case(std::string_view text, locale::LetterCase wanted, bson::ValueView locales) {
  if (!is_ascii(text) || !locales.is_nullish())
    return from_utf16(locale::change_case(to_utf16(text), wanted, locales), LoneSurrogates::Keep);
  return wanted == locale::LetterCase::Upper ? ascii_upper_case(text) : ascii_lower_case(text);
}

int difference_of_units(std::string_view a, std::string_view b) {
  const auto difference = [](const auto& left, const auto& right) {
    const auto [in_left, in_right] = std::ranges::mismatch(left, right);
    const bool both_go_on = in_left != left.end() && in_right != right.end();
    return both_go_on ? *in_left - *in_right : static_cast<int>(std::ssize(left) - std::ssize(right));
  };
  return is_ascii(a) && is_ascii(b) ? difference(a, b) : difference(to_utf16(a), to_utf16(b));
}

}  // namespace docfold::js
