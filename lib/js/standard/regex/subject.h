#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/js/standard/unicode.h"

namespace docfold::js::regex {

/// How a character outside the BMP is written for PCRE2: as two halves, each a character (CESU-8), or as one (UTF-8).
/// Duktape's strings have the first form, and the compiled tier's the second.
enum class Form : std::uint8_t { Either, Units, CodePoints };

/// A string of either tier.
struct Text {
  std::string_view bytes;
  bool is_ascii;
};

/// A string in the form that a pattern needs, which is a copy only if it had another. The string must outlive it.
class Subject {
 public:
  Subject(Text text, Form form) : bytes_(text.bytes), is_ascii_(text.is_ascii) {
    if (!is_ascii_ && form != Form::Either) recode(form);
  }
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  std::string_view bytes() const { return bytes_; }
  bool is_copy() const { return !copy_.empty(); }

  /// The UTF-16 index of a byte.
  std::size_t index_at(std::size_t offset) { return is_ascii_ ? offset : cursor_.seek_byte(bytes_, offset); }
  /// Where the character that holds a UTF-16 unit starts. Nothing for an index past the length.
  std::optional<std::size_t> offset_of(std::size_t index);

 private:
  void recode(Form form);

  std::string_view bytes_;
  bool is_ascii_;
  std::string copy_;
  Utf16Cursor cursor_;
};

/// Keeps long subjects outside ASCII from one call to the next, so that a loop of `exec` does not recode the string, or
/// count its units, each time. It has a place for each power of two in size: only a string that costs about as much
/// displaces another. It knows a string by its address, so the string must stay there until it is displaced or `clear`
/// is called.
class SubjectCache {
 public:
  /// Nothing if such a string is not kept.
  static std::optional<std::size_t> place_for(Text text) {
    if (text.is_ascii || text.bytes.size() < shortest_kept) return std::nullopt;
    return std::bit_width(text.bytes.size());
  }

  /// For a text that has a place.
  std::shared_ptr<Subject> find(Text text, Form form);
  void clear() { kept_.clear(); }

 private:
  static constexpr std::size_t shortest_kept = 256;

  struct KeptText {
    std::string_view bytes;
    /// By form.
    std::array<std::shared_ptr<Subject>, 3> subjects;
  };

  std::vector<KeptText> kept_;
};

}  // namespace docfold::js::regex
