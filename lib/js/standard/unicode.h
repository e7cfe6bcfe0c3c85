#pragma once

#include <string>
#include <string_view>

/// JavaScript strings are UTF-16, BSON's are UTF-8, and Duktape keeps each UTF-16 unit as its own UTF-8 sequence
/// (CESU-8). Every function here reads any mix of UTF-8 and CESU-8.
namespace docfold::js {

/// ECMAScript's white space and line terminators.
bool is_white_space(char32_t code_point);
std::string_view trim_start(std::string_view text);
std::string_view trim_end(std::string_view text);

inline bool is_surrogate(char32_t unit) { return unit >= 0xD800 && unit <= 0xDFFF; }

/// Whether UTF-8 text has a character that takes two UTF-16 units.
bool has_astral(std::string_view text);
std::size_t utf16_length(std::string_view text);
std::u16string to_utf16(std::string_view text);

/// To CESU-8.
std::string split_surrogates(std::string_view text);

enum class LoneSurrogates { Keep, Replace };

/// To UTF-8. Replacing lone surrogates, with U+FFFD, makes it valid.
std::string join_surrogates(std::string_view text, LoneSurrogates lone);

}  // namespace docfold::js
