#include "lib/js/standard/regex/ascii_run.h"

namespace docfold::js::regex {
namespace {

constexpr char32_t ascii_limit = 0x80;

const Term& unwrapped(const Term& term) {
  const bool wraps = (term.is(Term::Kind::Sequence) || term.is(Term::Kind::Alternatives)) && term.children.size() == 1;
  return wraps ? unwrapped(term.body()) : term;  // NOLINT(bugprone-return-const-ref-from-parameter): a tree's node
}

}  // namespace

std::optional<AsciiRun> AsciiRun::of(const Term& pattern) {
  const Term& whole = unwrapped(pattern);
  AsciiRun run;
  run.repeats_ = whole.is(Term::Kind::Repeat) && whole.least == 1 && whole.most == unbounded && !whole.lazy;
  const Term& step = run.repeats_ ? unwrapped(whole.body()) : whole;
  if (!step.is(Term::Kind::Set) || step.set.has_properties()) return std::nullopt;
  for (char32_t character = 0; character < ascii_limit; ++character)
    run.bytes_[character] = step.set.has(character) ? Byte::Inside : Byte::Outside;
  return run;
}

std::optional<AsciiRun::Found> AsciiRun::find(std::string_view subject, std::size_t from) const {
  const auto is_at = [&](std::size_t at, Byte kind) {
    return at < subject.size() && bytes_[static_cast<std::uint8_t>(subject[at])] == kind;
  };
  std::size_t begin = from;
  while (is_at(begin, Byte::Outside)) ++begin;
  if (begin == subject.size()) return Found{begin, begin};
  if (is_at(begin, Byte::NotAscii)) return std::nullopt;
  std::size_t end = begin + 1;
  if (!repeats_) return Found{begin, end};
  while (is_at(end, Byte::Inside)) ++end;
  return is_at(end, Byte::NotAscii) ? std::nullopt : std::optional(Found{begin, end});
}

}  // namespace docfold::js::regex
