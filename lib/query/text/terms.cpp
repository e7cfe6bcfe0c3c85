#include "lib/query/text/terms.h"

#include <utf8proc.h>

#include <array>
#include <span>

#include "lib/base/text.h"

namespace docfold::query {
namespace {

constexpr char32_t first_combining_accent = 0x300;
constexpr char32_t last_combining_accent = 0x36F;
/// Arrows, mathematical operators, box drawing and the like.
constexpr char32_t first_sign = 0x2190;
constexpr char32_t last_sign = 0x2BFF;

bool is_in_word(char32_t character, Language language) {
  if (character < 0x80) {
    const auto c = static_cast<char>(character);
    return is_letter(c) || is_digit(c) || c == '_' || (c == '\'' && language.has_apostrophes());
  }
  const utf8proc_category_t category = utf8proc_category(static_cast<utf8proc_int32_t>(character));
  const bool is_punctuation = category >= UTF8PROC_CATEGORY_PD && category <= UTF8PROC_CATEGORY_PO;
  const bool is_space = category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC;
  const bool is_sign = category >= UTF8PROC_CATEGORY_SM && category <= UTF8PROC_CATEGORY_SO &&
                       (character <= 0xFF || (character >= first_sign && character <= last_sign));
  return !is_punctuation && !is_space && !is_sign;
}

void append_without_accents(std::string& out, utf8proc_int32_t character) {
  std::array<utf8proc_int32_t, 8> parts{};
  const utf8proc_ssize_t count =
      utf8proc_decompose_char(character, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
  for (const utf8proc_int32_t part : std::span(parts).first(static_cast<std::size_t>(count))) {
    const auto code_point = static_cast<char32_t>(part);
    if (code_point < first_combining_accent || code_point > last_combining_accent) append_code_point(out, code_point);
  }
}

}  // namespace

std::string fold_text(std::string_view text, Sensitivity sensitivity) {
  if (is_ascii(text)) return sensitivity.to_case ? std::string(text) : ascii_lower_case(text);
  std::string folded;
  for (std::size_t at = 0; at < text.size();) {
    auto character = static_cast<utf8proc_int32_t>(take_code_point(text, at));
    if (!sensitivity.to_case) character = utf8proc_tolower(character);
    if (sensitivity.to_accents) {
      append_code_point(folded, static_cast<char32_t>(character));
    } else {
      append_without_accents(folded, character);
    }
  }
  return folded;
}

// Stop words and stemmers need their accents, so those go last.
void for_each_term(std::string_view text, Language language, Sensitivity sensitivity,
                   FunctionRef<void(std::string_view)> visit) {
  const auto take = [&](std::string_view word) {
    if (word.empty()) return;
    const std::string lower = fold_text(word, {.to_accents = true});
    if (language.is_stop_word(lower)) return;
    const std::string_view stem = language.stem(sensitivity.to_case ? word : lower);
    is_ascii(stem) ? visit(stem) : visit(fold_text(stem, {.to_case = true, .to_accents = sensitivity.to_accents}));
  };
  std::size_t begin = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = at;
    if (is_in_word(take_code_point(text, at), language)) continue;
    take(text.substr(begin, end - begin));
    begin = at;
  }
  take(text.substr(begin));
}

}  // namespace docfold::query
