#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lib/js/standard/regex/character_set.h"

/// JavaScript's regular expressions, for both tiers. `parse` reads one into a tree, `translate` writes the tree for
/// PCRE2, a Pattern matches, and a Search has the algorithms of `exec`, `replace` and `split`.
namespace docfold::js::regex {

struct Flags {
  bool global = false;
  bool ignore_case = false;
  bool multiline = false;
  bool dot_all = false;
  bool unicode = false;
  bool sticky = false;
};

struct FlagName {
  char letter;
  std::string_view property;
  bool Flags::* flag;
};

inline constexpr FlagName flag_names[] = {
    {'g', "global", &Flags::global},  {'i', "ignoreCase", &Flags::ignore_case}, {'m', "multiline", &Flags::multiline},
    {'s', "dotAll", &Flags::dot_all}, {'u', "unicode", &Flags::unicode},        {'y', "sticky", &Flags::sticky}};

inline constexpr std::size_t unbounded = SIZE_MAX;

/// A part of a pattern. The flags have been applied to it: under `i`, a set holds each case.
struct Term {
  enum class Kind : std::uint8_t {
    Set,
    Sequence,
    Alternatives,
    Capture,
    Repeat,
    LookAhead,
    LookBehind,
    TextStart,
    TextEnd,
    WordBoundary,
    Reference,
  };

  Kind kind;
  std::vector<Term> children = {};
  /// Set, and for a WordBoundary the characters of a word.
  CharacterSet set = {};
  /// Capture and Reference. A reference by name to a later group has 0.
  std::size_t group = 0;
  std::size_t least = 0;  // Repeat
  std::size_t most = 0;   // Repeat
  bool lazy = false;      // Repeat
  bool negated = false;   // LookAhead, LookBehind and WordBoundary

  bool is(Kind other) const { return kind == other; }
  bool is_look() const { return is(Kind::LookAhead) || is(Kind::LookBehind); }
  /// Of a Capture, a Repeat or a look.
  const Term& body() const { return children.front(); }
};

struct GroupName {
  std::string name;
  std::size_t group;
};

struct Syntax {
  Flags flags;
  Term root;
  /// Not counting the whole match.
  std::size_t groups;
  std::vector<GroupName> names;
};

/// Takes ES2021, with the lenient forms of its Annex B. Throws Error, whose text is that of the SyntaxError.
Syntax parse(std::string_view source, std::string_view flags);

/// The pattern as `source` gives it: in a form that could stand between slashes.
std::string escape_source(std::string_view source);

}  // namespace docfold::js::regex
