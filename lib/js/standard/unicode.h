#pragma once

#include <string>
#include <string_view>

#include "lib/locale/locale.h"

/// JavaScript strings are UTF-16, BSON's are UTF-8, and Duktape keeps each UTF-16 unit as its own UTF-8 sequence
/// (CESU-8). Every function here reads any mix of UTF-8 and CESU-8.
namespace docfold::js {

/// ECMAScript's white space and line terminators.
inline constexpr std::u32string_view white_space_characters =
    U"\t\n\v\f\r \u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A\u2028\u2029\u202F\u205F"
    U"\u3000\uFEFF";
bool is_white_space(char32_t code_point);
std::string_view trim_start(std::string_view text);
std::string_view trim_end(std::string_view text);

inline bool is_surrogate(char32_t unit) { return unit >= 0xD800 && unit <= 0xDFFF; }
inline bool is_high_surrogate(char32_t unit) { return unit >= 0xD800 && unit < 0xDC00; }
inline bool is_low_surrogate(char32_t unit) { return unit >= 0xDC00 && unit <= 0xDFFF; }
inline char32_t from_surrogates(char32_t high, char32_t low) {
  return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

/// Whether UTF-8 text has a character that takes two UTF-16 units.
bool has_astral(std::string_view text);
/// Whether it has a UTF-16 surrogate written as a character of its own.
bool has_surrogates(std::string_view text);
std::size_t utf16_length(std::string_view text);
std::u16string to_utf16(std::string_view text);

/// A place in one text, as a byte and as a UTF-16 index. A move costs its distance, so that a walk is linear.
class Utf16Cursor {
 public:
  std::size_t byte() const { return byte_; }
  std::size_t unit() const { return unit_; }

  /// Moves to where a character starts, and returns its index.
  std::size_t seek_byte(std::string_view text, std::size_t byte);
  /// Moves to the character that holds a unit, or to the end.
  void seek_unit(std::string_view text, std::size_t unit);

 private:
  std::size_t byte_ = 0;
  std::size_t unit_ = 0;
};

/// To UTF-8, with any lone surrogates kept. Throws Error as `locale::change_case` does, unless the text is ASCII and
/// there are no locales.
std::string change_case(std::string_view text, locale::LetterCase wanted, bson::ValueView locales = {});
/// `localeCompare` as MongoDB has it: the difference of the first UTF-16 units that differ, or else of the lengths.
int difference_of_units(std::string_view a, std::string_view b);

/// To CESU-8.
std::string split_surrogates(std::string_view text);

enum class LoneSurrogates { Keep, Replace };

/// To UTF-8. Replacing lone surrogates, with U+FFFD, makes it valid.
std::string join_surrogates(std::string_view text, LoneSurrogates lone);

}  // namespace docfold::js
