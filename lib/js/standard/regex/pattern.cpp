// A pattern is parsed at once, and translated and compiled at its first search.
//
// PCRE2 and JavaScript differ in two ways that a translation cannot hide. JavaScript sees UTF-16 units, so `form_for`
// decides whether a subject's surrogate pairs have to be split. And it forgets a loop's captures at each pass, where
// PCRE2 keeps them, so `copy_current_groups` drops those that lie before their parent's last match.
#include "lib/js/standard/regex/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>

#include "lib/base/fail.h"
#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/js/standard/regex/ascii_run.h"
#include "lib/js/standard/regex/translate.h"

namespace docfold::js::regex {
namespace {

using Kind = Term::Kind;

bool meets_pairs(const Term& term) { return term.is(Kind::Set) && term.set.may_meet_pairs(); }

/// As `[^,]+`, which takes a pair whole whether it sees one character there or two.
bool is_run_of_anything(const Term& term) {
  return term.is(Kind::Repeat) && term.least <= 1 && term.most == unbounded && !term.lazy &&
         term.body().is(Kind::Set) && term.body().set.holds_all_pairs();
}

/// Whether the pattern meets pairs only in one such run, and nothing after it could go on from the middle of a pair.
bool takes_pairs_whole(const Term& root) {
  int sets = 0;
  return contains(root, is_run_of_anything) && !contains(root, [&](const Term& term) {
           if (meets_pairs(term)) return ++sets > 1;
           if (term.is(Kind::Repeat)) return !is_run_of_anything(term) && contains(term, meets_pairs);
           return term.is_look() || term.is(Kind::Reference) || (term.is(Kind::WordBoundary) && term.negated);
         });
}

/// Most patterns read either form alike, which saves a copy. One that can be empty may match between two halves.
Form form_for(const Syntax& syntax) {
  const Term& root = syntax.root;
  if (!may_be_empty(root) && (!contains(root, meets_pairs) || (!syntax.flags.unicode && takes_pairs_whole(root))))
    return Form::Either;
  return syntax.flags.unicode ? Form::CodePoints : Form::Units;
}

/// Whether a slot that PCRE2 has set was set during its parent's last match. Nothing if there is no telling.
std::optional<bool> is_current(const GroupSlot& slot, std::size_t number, const Regex::Match& match) {
  const std::size_t parent_begin = match.begin(slot.parent);
  if (!slot.optional || match.end(number) > parent_begin) return true;
  if (match.begin(number) < parent_begin) return false;
  if (slot.if_empty_at_start == GroupSlot::IfEmptyAtStart::Unknown) return std::nullopt;
  return slot.if_empty_at_start == GroupSlot::IfEmptyAtStart::Current;
}

void copy_group(const Regex::Match& match, std::size_t slot, std::size_t group, std::span<std::size_t> offsets) {
  offsets[2 * group] = match.has(slot) ? match.begin(slot) : unset;
  offsets[2 * group + 1] = match.end(slot);
}

/// Keeps the captures that JavaScript would not have forgotten. Returns whether it could tell.
[[gnu::noinline]] bool copy_current_groups(std::span<const GroupSlot> slots, const Regex::Match& match,
                                           std::span<std::size_t> offsets) {
  thread_local std::vector<bool> counts;
  counts.assign(slots.size(), false);
  std::ranges::fill(offsets, unset);
  counts[0] = true;
  copy_group(match, 0, 0, offsets);
  for (std::size_t number = 1; number < slots.size(); ++number) {
    const GroupSlot& slot = slots[number];
    if (!match.has(number) || !counts[slot.parent]) continue;
    const std::optional<bool> current = is_current(slot, number, match);
    if (!current) return false;
    if (!*current) continue;
    counts[number] = true;
    // A loop may have been written twice, and then a later pass replaces all that the first ones captured.
    for (const std::size_t group : slot.inner_groups) offsets[2 * group] = unset;
    if (slot.group != 0) copy_group(match, number, slot.group, offsets);
  }
  return true;
}

bool has_unicode_only_folds(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const char32_t character = take_code_point(text, at);
    if (character >= 0x80 && folds_only_in_unicode(character)) return true;
  }
  return false;
}

}  // namespace

struct Pattern::MatchCode {
  Translation translation;
  InterruptibleRegex regex;
  /// Whether PCRE2's groups are just JavaScript's.
  bool has_same_groups;
  std::optional<AsciiRun> ascii_run;

  MatchCode(const Syntax& syntax, bool anchored)
      : translation(translate(syntax)),
        regex(translation.text, anchored),
        has_same_groups(translation.slots.size() == syntax.groups + 1),
        ascii_run(anchored ? std::nullopt : AsciiRun::of(syntax.root)) {
    for (std::size_t number = 0; number < translation.slots.size(); ++number)
      has_same_groups &= translation.slots[number].group == number;
  }
};

Pattern::Pattern(std::string_view source, std::string_view flags)
    : syntax_(parse(source, flags)),
      form_(form_for(syntax_)),
      text_(fmt::format("/{}/{}", abbreviate(source, 80), flags)) {}

Pattern::~Pattern() = default;

void Pattern::refuse(std::string_view reason) const {
  fail(ErrorCode::JSInterpreterFailure, "the regular expression {} is not supported: {}", text_, reason);
}

void Pattern::compile(bool anchored) const {
  const std::size_t variant = anchored ? 1 : 0;
  const std::scoped_lock lock(compiling_);
  try {
    if (!compiled_[variant]) compiled_[variant] = std::make_unique<MatchCode>(syntax_, anchored);
  } catch (const Error& error) {
    refuse(error.what());
  }
  is_compiled_[variant].store(true, std::memory_order_release);
}

bool Pattern::find(std::string_view subject, std::size_t from, bool anchored, const Interrupt& interrupt,
                   std::span<std::size_t> offsets) const {
  assert(offsets.size() >= 2 * (groups() + 1));
  const std::size_t variant = anchored ? 1 : 0;
  if (!is_compiled_[variant].load(std::memory_order_acquire)) compile(anchored);
  const MatchCode& code = *compiled_[variant];
  if (const auto run = code.ascii_run ? code.ascii_run->find(subject, from) : std::nullopt) {
    if (run->begin == run->end) return false;
    offsets[0] = run->begin;
    offsets[1] = run->end;
    return true;
  }
  const std::optional<Regex::Match> match = code.regex.find(subject, from, interrupt);
  if (!match) return false;
  if (code.has_same_groups) {
    for (std::size_t group = 0; group <= groups(); ++group) copy_group(*match, group, group, offsets);
  } else if (!copy_current_groups(code.translation.slots, *match, offsets)) {
    refuse("in this text, a capture in a loop is empty at the very start of a pass");
  }
  if (code.translation.folds_references && !flags().unicode &&
      has_unicode_only_folds(subject.substr(offsets[0], offsets[1] - offsets[0]))) {
    refuse("in this text, a reference that ignores case needs the flag u");
  }
  return true;
}

}  // namespace docfold::js::regex
