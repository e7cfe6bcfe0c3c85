// A recursive descent over the pattern's characters, which are code points under the flag `u`, and otherwise UTF-16
// units. Without `u`, most of what is malformed stands for itself.
#include "lib/js/standard/regex/syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/js/standard/unicode.h"

namespace docfold::js::regex {
namespace {

using Kind = Term::Kind;

constexpr int deepest_group = 200;
/// No string is as long, so any larger count means the same.
constexpr std::size_t largest_count = INT32_MAX;
constexpr char32_t end_of_pattern = last_code_point + 1;

CharacterSet line_ends() { return {{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}}; }

CharacterSet white_space() {
  CharacterSet spaces;
  for (const char32_t character : white_space_characters) spaces.add({character, character});
  return spaces;
}

bool is_one_of(char32_t character, std::u32string_view list) { return list.contains(character); }
bool is_ascii_letter(char32_t character) { return character < 0x80 && is_letter(static_cast<char>(character)); }

/// `base` if the character is no digit in it.
unsigned digit_value(char32_t character, unsigned base) {
  if (character >= '0' && character <= '9') return std::min<unsigned>(character - '0', base);
  return is_ascii_letter(character) ? std::min<unsigned>((character | 0x20) - 'a' + 10, base) : base;
}

Term set_term(CharacterSet set) { return {.kind = Kind::Set, .set = std::move(set)}; }

Term wrap(Kind kind, Term body) {
  Term term{.kind = kind};
  term.children.push_back(std::move(body));
  return term;
}

Term simplified(Term list) { return list.children.size() == 1 ? std::move(list.children.front()) : std::move(list); }

class PatternParser {
 public:
  PatternParser(std::string_view source, std::string_view flags) : source_(source), flag_letters_(flags) {
    for (const char letter : flags) set_flag(letter);
    const std::string text = flags_.unicode ? join_surrogates(source, LoneSurrogates::Keep) : split_surrogates(source);
    for (std::size_t at = 0; at < text.size();) text_ += take_code_point(text, at);
    survey_groups();
  }

  Syntax parse() && {
    Term root = alternatives();
    if (peek() != end_of_pattern) reject("a ) has no (");
    for (const std::string& name : later_names_) {
      if (group_named(name) == 0) reject(fmt::format("no group is named {}", name));
    }
    return {flags_, std::move(root), groups_, std::move(names_)};
  }

 private:
  struct RepeatCounts {
    std::size_t least;
    std::size_t most;
  };

  /// A class's items, kept apart by whether the flag `i` can add to them.
  struct ClassItems {
    CharacterSet foldable;
    CharacterSet folded;
  };

  [[noreturn]] void reject(std::string_view problem) const {
    fail(ErrorCode::JSInterpreterFailure, "invalid regular expression /{}/{}: {}", abbreviate(source_, 80),
         abbreviate(flag_letters_, 20), problem);
  }

  void reject_if_unicode(std::string_view problem) const {
    if (flags_.unicode) reject(problem);
  }

  void set_flag(char letter) {
    const FlagName* name = std::ranges::find(flag_names, letter, &FlagName::letter);
    if (name == std::end(flag_names)) {
      reject(is_letter(letter) ? fmt::format("the flag {} is not supported", letter) : "a flag must be a letter");
    }
    if (std::exchange(flags_.*name->flag, true)) reject(fmt::format("the flag {} is repeated", letter));
  }

  /// What `\2` and `\k` mean depends on groups that may come later.
  void survey_groups() {
    bool in_class = false;
    while (peek() != end_of_pattern) {
      const char32_t character = take();
      if (character == '\\' && peek() != end_of_pattern) take();
      if (character == '[' || character == ']') in_class = character == '[';
      if (character != '(' || in_class) continue;
      const bool named = peek() == '?' && peek(1) == '<' && !is_one_of(peek(2), U"=!");
      has_names_ |= named;
      if (named || peek() != '?') ++all_groups_;
    }
    at_ = 0;
  }

  char32_t peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : end_of_pattern;
  }
  char32_t take() { return text_[at_++]; }

  bool skip(std::u32string_view expected) {
    if (!std::u32string_view(text_).substr(at_).starts_with(expected)) return false;
    at_ += expected.size();
    return true;
  }

  /// Reads from `fewest` to `most` digits, or else nothing.
  std::optional<std::size_t> number(unsigned base, std::size_t fewest = 1, std::size_t most = unbounded) {
    std::size_t value = 0;
    std::size_t digits = 0;
    for (; digits < most && digit_value(peek(digits), base) < base; ++digits)
      value = std::min(value * base + digit_value(peek(digits), base), largest_count);
    if (digits < fewest) return std::nullopt;
    at_ += digits;
    return value;
  }

  // Terms.

  Term alternatives() {
    Term choice{.kind = Kind::Alternatives};
    do {
      Term sequence{.kind = Kind::Sequence};
      while (peek() != end_of_pattern && !is_one_of(peek(), U"|)")) sequence.children.push_back(term());
      choice.children.push_back(simplified(std::move(sequence)));
    } while (skip(U"|"));
    return simplified(std::move(choice));
  }

  Term term() {
    if (skip(U"^")) return flags_.multiline ? line_edge(Kind::LookBehind) : Term{.kind = Kind::TextStart};
    if (skip(U"$")) return flags_.multiline ? line_edge(Kind::LookAhead) : Term{.kind = Kind::TextEnd};
    if (skip(U"\\b")) return {.kind = Kind::WordBoundary, .set = word_characters()};
    if (skip(U"\\B")) return {.kind = Kind::WordBoundary, .set = word_characters(), .negated = true};
    if (skip(U"(?<=")) return look(Kind::LookBehind, false);
    if (skip(U"(?<!")) return look(Kind::LookBehind, true);
    if (skip(U"(?=") || skip(U"(?!")) {
      Term ahead = look(Kind::LookAhead, text_[at_ - 1] == '!');
      return flags_.unicode ? std::move(ahead) : repeated(std::move(ahead));
    }
    return repeated(atom());
  }

  static Term line_edge(Kind direction) {
    Term edge = wrap(direction, set_term(line_ends().complement()));
    edge.negated = true;
    return edge;
  }

  Term look(Kind direction, bool negated) {
    Term term = wrap(direction, rest_of_group());
    term.negated = negated;
    return term;
  }

  Term repeated(Term body) {
    const std::optional<RepeatCounts> counts = quantifier();
    if (!counts) return body;
    if (counts->least > counts->most) reject("the numbers in {} are out of order");
    Term repeat = wrap(Kind::Repeat, std::move(body));
    repeat.least = counts->least;
    repeat.most = counts->most < largest_count ? counts->most : unbounded;
    repeat.lazy = skip(U"?");
    return repeat;
  }

  std::optional<RepeatCounts> quantifier() {
    if (skip(U"*")) return RepeatCounts{0, unbounded};
    if (skip(U"+")) return RepeatCounts{1, unbounded};
    if (skip(U"?")) return RepeatCounts{0, 1};
    const std::size_t start = at_;
    if (const std::optional<std::size_t> least = skip(U"{") ? number(10) : std::nullopt) {
      const std::size_t most = skip(U",") ? number(10).value_or(unbounded) : *least;
      if (skip(U"}")) return RepeatCounts{*least, most};
    }
    at_ = start;
    return std::nullopt;
  }

  Term atom() {
    if (quantifier()) reject("there is nothing to repeat");
    if (skip(U".")) return set_term((flags_.dot_all ? CharacterSet() : line_ends()).complement());
    if (skip(U"(?:")) return rest_of_group();
    if (skip(U"(")) return capture();
    if (skip(U"[")) return character_class();
    if (std::optional<Term> found = reference()) return *std::move(found);
    if (is_one_of(peek(), U"]{}")) reject_if_unicode("a lone bracket needs a \\ under the flag u");
    ClassItems items;
    if (const std::optional<char32_t> character = item(items, false)) items.foldable.add({*character, *character});
    return set_term(joined(std::move(items)));
  }

  // Groups.

  Term rest_of_group() {
    if (++depth_ > deepest_group) reject(fmt::format("groups are nested deeper than {} levels", deepest_group));
    Term body = alternatives();
    if (!skip(U")")) reject("a group is never closed");
    --depth_;
    return body;
  }

  Term capture() {
    const std::size_t group = ++groups_;
    if (skip(U"?")) {
      if (peek() != '<') reject("JavaScript has no group that starts in this way");
      std::string name = group_name();
      if (group_named(name) != 0) reject(fmt::format("two groups are named {}", name));
      names_.push_back({std::move(name), group});
    }
    Term term = wrap(Kind::Capture, rest_of_group());
    term.group = group;
    return term;
  }

  std::string group_name() {
    std::string name;
    if (!skip(U"<")) reject("\\k needs a name in <>");
    do {
      if (peek() == end_of_pattern) reject("a group's name is never closed");
      const char32_t character = skip(U"\\u") ? unicode_escape(true).value_or(0) : take();
      const bool is_name_part = is_ascii_letter(character) || is_one_of(character, U"_$") ||
                                (character >= 0x80 && !is_white_space(character)) ||
                                (digit_value(character, 10) < 10 && !name.empty());
      if (!is_name_part) reject("a group's name must be an identifier");
      append_code_point(name, character);
    } while (!skip(U">"));
    return join_surrogates(name, LoneSurrogates::Replace);
  }

  std::size_t group_named(std::string_view name) const {
    const auto found = std::ranges::find(names_, name, &GroupName::name);
    return found != names_.end() ? found->group : 0;
  }

  std::optional<Term> reference() {
    if ((has_names_ || flags_.unicode) && skip(U"\\k")) {
      const std::string name = group_name();
      if (group_named(name) == 0) later_names_.push_back(name);
      return Term{.kind = Kind::Reference, .group = group_named(name)};
    }
    const std::size_t start = at_;
    const std::optional<std::size_t> group = peek(1) != '0' && skip(U"\\") ? number(10) : std::nullopt;
    if (group && *group <= all_groups_) return Term{.kind = Kind::Reference, .group = *group};
    at_ = start;
    return std::nullopt;
  }

  // Characters.

  Term character_class() {
    const bool negated = skip(U"^");
    ClassItems items;
    while (!skip(U"]")) class_range(items);
    Term term = set_term(joined(std::move(items)));
    if (negated) term.set.negate();
    return term;
  }

  void class_range(ClassItems& items) {
    const std::optional<char32_t> first = item(items, true);
    if (first) items.foldable.add({*first, *first});
    if (peek(1) == ']' || !skip(U"-")) return;
    const std::optional<char32_t> last = item(items, true);
    if (first && last) {
      if (*first > *last) reject("a range is out of order");
      return items.foldable.add({*first, *last});
    }
    // As in `[\w-.]`.
    reject_if_unicode("a range must be between two characters");
    items.foldable.add({'-', '-'});
    if (last) items.foldable.add({*last, *last});
  }

  CharacterSet joined(ClassItems items) const {
    if (flags_.ignore_case) items.foldable.add_other_cases(flags_.unicode);
    items.foldable.add(items.folded);
    return std::move(items.foldable);
  }

  /// Returns a single character. A set, such as `\d`, is added to `items` instead.
  std::optional<char32_t> item(ClassItems& items, bool in_class) {
    if (peek() == end_of_pattern) reject("a [ is never closed");
    if (!skip(U"\\")) return take();
    if (peek() == end_of_pattern) reject("it ends in a \\");
    if (is_one_of(peek(), U"dDsSwW")) {
      items.folded.add(class_escape(take()));
    } else if (flags_.unicode && is_one_of(peek(), U"pP")) {
      items.foldable.add(property(take() == 'P'));
    } else {
      return character_escape(in_class);
    }
    return std::nullopt;
  }

  CharacterSet word_characters() const {
    CharacterSet word{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}};
    if (flags_.ignore_case) word.add_other_cases(flags_.unicode);
    return word;
  }

  CharacterSet class_escape(char32_t letter) const {
    if (is_one_of(letter, U"DSW")) return class_escape(letter - 'A' + 'a').complement();
    if (letter == 'd') return {{'0', '9'}};
    return letter == 's' ? white_space() : word_characters();
  }

  CharacterSet property(bool negated) {
    if (!skip(U"{") || text_.find('}', at_) == std::u32string::npos) reject("\\p needs a property in {}");
    std::string name;
    while (!skip(U"}")) append_code_point(name, take());
    std::optional<CharacterSet> set = CharacterSet::of_property(name, negated);
    if (!set) reject(fmt::format("the property {} is not supported", abbreviate(name, 80)));
    return *std::move(set);
  }

  /// Starts after the backslash.
  char32_t character_escape(bool in_class) {
    constexpr std::u32string_view control_letters = U"btnvfr";  // in the order of their codes
    if (is_one_of(peek(), control_letters)) return '\b' + static_cast<char32_t>(control_letters.find(take()));
    if (peek() == 'c') return control_escape(in_class);
    if (digit_value(peek(), 8) < 8) return octal_escape();
    const char32_t letter = take();
    if (letter == 'x') {
      if (const std::optional<std::size_t> code = number(16, 2, 2)) return static_cast<char32_t>(*code);
    } else if (letter == 'u') {
      if (const std::optional<char32_t> code = unicode_escape(flags_.unicode)) return *code;
    }
    const bool is_syntax = is_one_of(letter, U"^$\\.*+?()[]{}|/") || (in_class && letter == '-');
    if (!is_syntax) reject_if_unicode("an escape is not valid under the flag u");
    if (letter == 'k' && has_names_) reject("\\k cannot be in a class");
    return letter;
  }

  char32_t control_escape(bool in_class) {
    const bool lenient = in_class && !flags_.unicode && (digit_value(peek(1), 10) < 10 || peek(1) == '_');
    if (is_ascii_letter(peek(1)) || lenient) {
      skip(U"c");
      return take() % 32;
    }
    reject_if_unicode("\\c needs a letter");
    return '\\';
  }

  char32_t octal_escape() {
    if (peek() != '0' || digit_value(peek(1), 10) < 10) reject_if_unicode("a reference has no group");
    const std::size_t most_digits = peek() <= '3' ? 3 : 2;  // it must fit in a byte
    return static_cast<char32_t>(number(8, 1, most_digits).value_or(0));
  }

  /// Starts after `\u`. With `whole`, it reads a code point: one in braces, or both halves of a pair.
  std::optional<char32_t> unicode_escape(bool whole) {
    if (whole && skip(U"{")) {
      const std::size_t code = number(16).value_or(unbounded);
      if (code > last_code_point || !skip(U"}")) reject("\\u{} needs a code point");
      return static_cast<char32_t>(code);
    }
    const std::optional<std::size_t> first = number(16, 4, 4);
    if (!first) return std::nullopt;
    const auto unit = static_cast<char32_t>(*first);
    const std::size_t after_first = at_;
    if (whole && is_high_surrogate(unit) && skip(U"\\u")) {
      const auto second = static_cast<char32_t>(number(16, 4, 4).value_or(0));
      if (is_low_surrogate(second)) return from_surrogates(unit, second);
    }
    at_ = after_first;
    return unit;
  }

  std::string_view source_;
  std::string_view flag_letters_;
  Flags flags_;
  std::u32string text_;
  std::size_t at_ = 0;
  int depth_ = 0;
  std::size_t all_groups_ = 0;
  bool has_names_ = false;
  /// The groups that have been opened so far.
  std::size_t groups_ = 0;
  std::vector<GroupName> names_;
  std::vector<std::string> later_names_;
};

}  // namespace

Syntax parse(std::string_view source, std::string_view flags) { return PatternParser(source, flags).parse(); }

std::string escape_source(std::string_view source) {
  if (source.empty()) return "(?:)";
  std::string text;
  bool in_class = false;
  bool escaped = false;
  for (std::size_t at = 0; at < source.size();) {
    const char32_t character = take_code_point(source, at);
    const std::size_t line_end = std::u32string_view(U"\n\r\u2028\u2029").find(character);
    const bool is_line_end = line_end != std::u32string_view::npos;
    if (!escaped && (is_line_end || (character == '/' && !in_class))) text += '\\';
    if (is_line_end) {
      constexpr std::string_view spellings[] = {"n", "r", "u2028", "u2029"};
      text += spellings[line_end];
    } else {
      append_code_point(text, character);
    }
    if (!escaped && (character == '[' || character == ']')) in_class = character == '[';
    escaped = !escaped && character == '\\';
  }
  return text;
}

}  // namespace docfold::js::regex
