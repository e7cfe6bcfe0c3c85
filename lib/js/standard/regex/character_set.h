#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace docfold::js::regex {

inline constexpr char32_t last_code_point = 0x10FFFF;

/// What one step of a pattern can match: ranges of characters and Unicode properties, or all but those.
class CharacterSet {
 public:
  struct Range {
    char32_t first;
    char32_t last;
  };

  CharacterSet() = default;
  CharacterSet(std::initializer_list<Range> ranges);

  /// `name` is what stands between the braces of `\p{…}`. Nothing if JavaScript or PCRE2 has no such property.
  static std::optional<CharacterSet> of_property(std::string_view name, bool negated);

  /// These three are for a set that has not been negated.
  void add(Range range);
  void add(const CharacterSet& other);
  /// Adds what the flag `i` takes to be the same characters, which depends on the flag `u`.
  void add_other_cases(bool unicode);

  void negate() { negated_ = !negated_; }
  /// The other characters, as ranges that can be added to a set. It must hold no property.
  CharacterSet complement() const;

  bool has_properties() const { return !properties_.empty(); }
  /// It must hold no property.
  bool has(char32_t character) const { return has_in_ranges(character) != negated_; }

  /// Whether it may hold a character outside the BMP, or half of one.
  bool may_meet_pairs() const;
  /// Whether it holds all of those.
  bool holds_all_pairs() const;
  /// One atom in PCRE2's syntax.
  std::string to_pcre() const;

 private:
  bool has_in_ranges(char32_t character) const;
  bool overlaps(Range range) const;
  void add_other_ascii_cases(bool unicode);

  /// In order, and apart.
  std::vector<Range> ranges_;
  /// In PCRE2's syntax.
  std::string properties_;
  bool negated_ = false;
};

/// Whether Unicode folds it with another character, such as the Kelvin sign with `k`, where the flag `i` without `u`
/// does not.
bool folds_only_in_unicode(char32_t character);

}  // namespace docfold::js::regex
