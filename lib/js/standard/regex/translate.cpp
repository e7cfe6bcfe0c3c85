// Writes a pattern for PCRE2. Sets are spelled out, so none of PCRE2's own ideas of case, space or lines applies. That
// leaves three differences.
//
// Empty passes. Beyond a loop's least count, JavaScript backtracks from a pass that matches nothing, where PCRE2 takes
// it and leaves the loop. So those passes become a loop of their own, whose body is captured and must not be empty.
//
// Captures in loops. JavaScript forgets them at the start of each pass, and PCRE2 keeps them. So each pass, and each
// optional part in it, is captured too. After the match, a part counts only if it lies within its parent's last match.
//
// Lookbehind. PCRE2 needs a fixed length. Any other is taken apart from its right end: "c, with P before it" is
// `(?<=(?=P)c)`, where P is an assertion that was made in the same way, and a loop is an assertion that calls itself.
#include "lib/js/standard/regex/translate.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "lib/base/fail.h"
#include "lib/base/regex.h"

namespace docfold::js::regex {
namespace {

using Kind = Term::Kind;

/// PCRE2's own limit.
constexpr std::size_t largest_count = 65535;
/// PCRE2 would refuse it long before. This only stops nested loops, which are written twice, from filling the memory.
constexpr std::size_t most_terms = 1 << 18;

[[noreturn]] void refuse(std::string_view reason) { fail(ErrorCode::JSInterpreterFailure, "{}", reason); }

std::vector<std::size_t> groups_in(const Term& term) {
  std::vector<std::size_t> groups;
  contains(term, [&](const Term& inner) {
    if (inner.is(Kind::Capture)) groups.push_back(inner.group);
    return false;
  });
  return groups;
}

bool has_captures(const Term& term) {
  return contains(term, [](const Term& inner) { return inner.is(Kind::Capture); });
}

/// In characters. Nothing if it varies.
std::optional<std::size_t> fixed_length(const Term& term) {
  switch (term.kind) {
    case Kind::Set: return 1;
    case Kind::Reference: return std::nullopt;
    case Kind::Capture: return fixed_length(term.body());
    case Kind::Repeat: {
      const std::optional<std::size_t> each = term.least == term.most ? fixed_length(term.body()) : std::nullopt;
      return each ? std::optional(*each * term.least) : std::nullopt;
    }
    case Kind::Alternatives: {
      const std::optional<std::size_t> first = fixed_length(term.children.front());
      const auto differs = [&](const Term& other) { return fixed_length(other) != first; };
      return std::any_of(term.children.begin() + 1, term.children.end(), differs) ? std::nullopt : first;
    }
    case Kind::Sequence: {
      std::size_t total = 0;
      for (const Term& child : term.children) {
        const std::optional<std::size_t> length = fixed_length(child);
        if (!length) return std::nullopt;
        total += *length;
      }
      return total;
    }
    default: return 0;
  }
}

std::string quantifier(std::size_t least, std::size_t most, bool lazy) {
  if (least > largest_count || (most > largest_count && most != unbounded))
    refuse(fmt::format("a count is over {}", largest_count));
  const std::string upper = most == unbounded ? "" : std::to_string(most);
  return fmt::format("{{{},{}}}{}{}", least, upper, lazy ? "?" : "", InterruptibleRegex::checkpoint);
}

class PatternTranslator {
 public:
  explicit PatternTranslator(const Syntax& syntax) : syntax_(syntax), captures_(syntax.groups + 1) {}

  Translation translate() && {
    out_.slots.emplace_back();
    out_.text = write(syntax_.root, {});
    if (!definitions_.empty()) out_.text += "(?(DEFINE)" + definitions_ + ")";
    return std::move(out_);
  }

 private:
  /// Where a term stands.
  struct Surroundings {
    std::size_t parent = 0;
    /// Whether it may find its captures set by an earlier pass.
    bool in_loop = false;
    /// Whether a look lies between it and that loop, so that it can match outside its pass.
    bool looks_out_of_loop = false;
    /// Whether all that comes before it, or after it, in the parent may be empty.
    bool may_start_parent = true;
    bool may_end_parent = true;
  };

  /// What a reference to a group means at the place that is being written.
  struct Capture {
    /// 0 until the group has been closed, for until then JavaScript takes it to be empty.
    std::size_t slot = 0;
    /// Whether only the offsets of parts can tell what it holds.
    bool is_uncertain = false;
  };

  /// The text can stand in a sequence.
  std::string write(const Term& term, const Surroundings& around) {
    if (++terms_ > most_terms) refuse("it is too large");
    switch (term.kind) {
      case Kind::Set: return term.set.to_pcre();
      case Kind::Sequence: return sequence(term, around);
      case Kind::Alternatives: return alternatives(term, around);
      case Kind::Capture: return capture(term, around);
      case Kind::Repeat: return repeat(term, around);
      case Kind::LookAhead: return (term.negated ? "(?!" : "(?=") + look_body(term, around) + ")";
      case Kind::LookBehind: return look_behind(term, around);
      case Kind::TextStart: return "\\A";
      case Kind::TextEnd: return "\\z";
      case Kind::WordBoundary: return word_boundary(term);
      default: return reference(term.group, "");
    }
  }

  std::string sequence(const Term& term, const Surroundings& around) {
    auto solid_after = std::ranges::count_if(term.children, std::not_fn(may_be_empty));
    Surroundings inner = around;
    std::string text;
    for (const Term& child : term.children) {
      const bool is_solid = !may_be_empty(child);
      if (is_solid) --solid_after;
      inner.may_end_parent = around.may_end_parent && solid_after == 0;
      text += write(child, inner);
      if (is_solid) inner.may_start_parent = false;
    }
    return text;
  }

  std::string alternatives(const Term& term, const Surroundings& around) {
    std::string text;
    for (const Term& child : term.children) {
      text += &child == term.children.data() ? "(?:" : "|";
      const bool is_part = around.in_loop && has_captures(child);
      text += is_part ? part(child, around, true, true) : write(child, around);
    }
    return fmt::format("{}){}", text, InterruptibleRegex::checkpoint);
  }

  std::string word_boundary(const Term& term) const {
    if (!syntax_.flags.unicode || !syntax_.flags.ignore_case) return term.negated ? "\\B" : "\\b";
    const char* after_word = term.negated ? "=" : "!";
    const char* after_other = term.negated ? "!" : "=";
    return fmt::format("(?:(?<={0})(?{1}{0})|(?<!{0})(?{2}{0}))", term.set.to_pcre(), after_word, after_other);
  }

  // Captures.

  std::size_t add_slot(GroupSlot slot) {
    out_.slots.push_back(std::move(slot));
    return out_.slots.size() - 1;
  }

  std::string capture(const Term& term, const Surroundings& around) {
    const std::size_t slot = add_slot({.parent = around.parent, .group = term.group});
    std::string text = "(" + write(term.body(), around) + ")";
    captures_[term.group] = {slot};
    return text;
  }

  /// Writes a term in a slot of its own. `in_loop` is for what is in it.
  std::string part(const Term& term, const Surroundings& around, bool optional, bool in_loop) {
    GroupSlot slot{.parent = around.parent, .inner_groups = groups_in(term)};
    slot.optional = optional && around.in_loop && !slot.inner_groups.empty();
    if (slot.optional && around.looks_out_of_loop) refuse("a loop has a lookaround with an optional capture");
    if (around.may_end_parent)
      slot.if_empty_at_start =
          around.may_start_parent ? GroupSlot::IfEmptyAtStart::Unknown : GroupSlot::IfEmptyAtStart::Stale;
    const bool may_be_stale = slot.optional;
    const Surroundings inner{add_slot(std::move(slot)), in_loop, around.looks_out_of_loop};
    std::string text = "(" + write(term, inner) + ")";
    if (may_be_stale) mark_uncertain(term);
    return text;
  }

  void mark_uncertain(const Term& term) {
    for (const std::size_t group : groups_in(term)) captures_[group].is_uncertain = true;
  }

  std::string reference(std::size_t group, std::string_view counts) {
    const Capture& capture = captures_[group];
    if (capture.slot == 0) return "";
    if (capture.is_uncertain) refuse("it refers back to a group that a pass of a loop may skip");
    out_.folds_references = syntax_.flags.ignore_case;
    // In JavaScript a reference to an unset group matches nothing, and succeeds.
    return fmt::format("(?({0}){1}\\g{{{0}}}{2})", capture.slot, out_.folds_references ? "(?i)" : "", counts);
  }

  // Loops.

  std::string repeat(const Term& loop, const Surroundings& around) {
    const Term& body = loop.body();
    if (loop.most == 0) return "";
    if (body.is(Kind::Set)) return body.set.to_pcre() + quantifier(loop.least, loop.most, loop.lazy);
    if (body.is(Kind::Reference)) return reference(body.group, quantifier(loop.least, loop.most, loop.lazy));
    if (loop.least == loop.most || !may_be_empty(body)) return passes(loop, loop.least, loop.most, around);

    std::string text = loop.least > 0 ? passes(loop, loop.least, loop.least, around) : "";
    for (const std::size_t group : groups_in(body)) captures_[group] = {};
    const std::size_t more = loop.most == unbounded ? unbounded : loop.most - loop.least;
    const std::string pass = part(body, around, true, around.in_loop || more > 1);
    if (loop.least > 0) mark_uncertain(body);
    return fmt::format("{}(?:{}{}){}", text, pass, InterruptibleRegex::require_progress,
                       quantifier(0, more, loop.lazy));
  }

  std::string passes(const Term& loop, std::size_t least, std::size_t most, const Surroundings& around) {
    const Term& body = loop.body();
    // In `(ab)+` every pass sets the one capture.
    const bool may_skip_captures = has_captures(body.is(Kind::Capture) ? body.body() : body);
    const bool is_part = (most > 1 && may_skip_captures) || (around.in_loop && has_captures(body));
    const std::string pass =
        is_part ? part(body, around, least == 0, around.in_loop || most > 1) : "(?:" + write(body, around) + ")";
    return pass + quantifier(least, most, loop.lazy);
  }

  // Lookaround.

  std::string look_body(const Term& look, Surroundings around) {
    around.in_loop &= !look.negated;  // no capture outlasts a negative look
    around.looks_out_of_loop = around.in_loop;
    return write(look.body(), around);
  }

  std::string look_behind(const Term& look, const Surroundings& around) {
    // JavaScript matches it from right to left, which shows in references and in captures that could fall otherwise.
    const Term& body = look.body();
    if (contains(body, [](const Term& inner) { return inner.is(Kind::Reference); }))
      refuse("a lookbehind refers back to a group");
    if (contains(body, [](const Term& inner) { return inner.is(Kind::Repeat) && has_captures(inner); }))
      refuse("a lookbehind has a capture in a loop");
    if (fixed_length(body)) return (look.negated ? "(?<!" : "(?<=") + look_body(look, around) + ")";
    if (has_captures(body)) refuse("a lookbehind whose length varies has a capture");
    const std::size_t slots_before = out_.slots.size();
    std::string text = (look.negated ? "(?!" : "(?=") + preceded_by(body, "") + ")";
    if (out_.slots.size() != slots_before) refuse("a lookbehind has a loop whose passes may be empty");
    return text;
  }

  /// An assertion that `term` ends here, and that the assertion `before` holds where it starts.
  std::string preceded_by(const Term& term, std::string before) {
    if (fixed_length(term)) return define("(?<=" + before + write(term, {}) + ")");
    if (term.is(Kind::Repeat)) return preceded_by_loop(term, before);
    if (term.is(Kind::Sequence)) {
      for (const Term& child : term.children) before = preceded_by(child, std::move(before));
      return before;
    }
    std::string choices;
    for (const Term& child : term.children) choices += "|" + preceded_by(child, before);
    return define(choices.substr(1));
  }

  std::string preceded_by_loop(const Term& loop, const std::string& before) {
    std::string assertion = before;
    if (loop.most == unbounded) {
      if (may_be_empty(loop.body())) refuse("a lookbehind has a loop whose passes may be empty");
      const std::size_t name = next_name_++;
      assertion = define(fmt::format("{}|{}", before, preceded_by(loop.body(), call(name))), name);
    } else {
      for (std::size_t pass = loop.least; pass < loop.most; ++pass)
        assertion = define(fmt::format("{}|{}", before, preceded_by(loop.body(), assertion)));
    }
    for (std::size_t pass = 0; pass < loop.least; ++pass) assertion = preceded_by(loop.body(), assertion);
    return assertion;
  }

  /// Names an assertion, so that it can be used many times. Returns a call to it.
  std::string define(const std::string& assertion) { return define(assertion, next_name_++); }

  std::string define(const std::string& assertion, std::size_t name) {
    definitions_ += fmt::format("(?<a{}>{}(?:{}))", name, InterruptibleRegex::checkpoint, assertion);
    return call(name);
  }

  static std::string call(std::size_t name) { return fmt::format("(?=(?&a{}))", name); }

  const Syntax& syntax_;
  Translation out_;
  /// By JavaScript's numbers.
  std::vector<Capture> captures_;
  /// They go last, so that they shift no slot's number.
  std::string definitions_;
  std::size_t next_name_ = 0;
  std::size_t terms_ = 0;
};

}  // namespace

bool may_be_empty(const Term& term) {
  switch (term.kind) {
    case Kind::Set: return false;
    case Kind::Sequence: return std::ranges::all_of(term.children, may_be_empty);
    case Kind::Alternatives: return std::ranges::any_of(term.children, may_be_empty);
    case Kind::Capture: return may_be_empty(term.body());
    case Kind::Repeat: return term.least == 0 || may_be_empty(term.body());
    default: return true;
  }
}

Translation translate(const Syntax& syntax) { return PatternTranslator(syntax).translate(); }

}  // namespace docfold::js::regex
