#pragma once

#include "lib/js/standard/regex/syntax.h"

namespace docfold::js::regex {

/// What one of PCRE2's numbered groups stands for. It is a capture of JavaScript's, or a *part* that we have added to
/// learn which captures still count: a pass of a loop, or one of its alternatives.
struct GroupSlot {
  /// When an optional part has matched nothing at the very start of its parent, its offsets do not tell in which pass.
  enum class IfEmptyAtStart : std::uint8_t { Current, Stale, Unknown };

  /// The innermost part around it, as a slot's number. The whole match is 0.
  std::size_t parent = 0;
  /// The group that it captures. 0 for a part.
  std::size_t group = 0;
  /// The groups inside a part.
  std::vector<std::size_t> inner_groups = {};
  /// Whether its parent can match without it, so that it may be left from an earlier pass.
  bool optional = false;
  IfEmptyAtStart if_empty_at_start = IfEmptyAtStart::Current;
};

struct Translation {
  /// For an InterruptibleRegex.
  std::string text;
  /// By PCRE2's numbers. A parent comes before what is in it.
  std::vector<GroupSlot> slots;
  /// Whether a reference ignores case, which PCRE2 does only as the flag `u` would.
  bool folds_references = false;
};

/// Throws Error, with only the reason as its text, if PCRE2 cannot be made to give JavaScript's answers.
Translation translate(const Syntax& syntax);

bool may_be_empty(const Term& term);

/// Whether `test` holds for `term` or anything in it.
bool contains(const Term& term, const auto& test) {
  if (test(term)) return true;
  for (const Term& child : term.children) {
    if (contains(child, test)) return true;
  }
  return false;
}

}  // namespace docfold::js::regex
