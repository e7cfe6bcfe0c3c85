// Translates a JavaScript pattern piece by piece, and spells out everything that PCRE2 defines otherwise: `.`, `\s`,
// `^`, `$`. It gives up on back references, and on repeated groups that hold captures or can be empty, because the two
// engines treat those differently.
#include "mr/compiler/pattern.h"

#include <fmt/core.h>

#include <charconv>

#include "docfold/error.h"
#include "lib/js/standard/unicode.h"

namespace docfold::mr::compiler {
namespace {

constexpr std::string_view line_ends = R"(\n\r\x{2028}\x{2029})";
constexpr std::string_view spaces =
    R"(\t-\r \x{a0}\x{1680}\x{180e}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff})";
constexpr std::string_view not_spaces =
    R"(\x00-\x08\x0e-\x1f!-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{180d}\x{180f}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e})"
    R"(\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff})";
constexpr int deepest_group = 32;

/// In these, both engines give a letter the same two cases, but for the characters that `check_subject` looks for.
enum class CaseZone { Ascii, Latin, Cyrillic, Other };

CaseZone case_zone(char32_t character) {
  if (character < 0x80) return CaseZone::Ascii;
  if (character >= 0xC0 && character <= 0xFE) return CaseZone::Latin;
  return character >= 0x400 && character <= 0x45F ? CaseZone::Cyrillic : CaseZone::Other;
}

class Translator {
 public:
  Translator(std::string_view source, bool multiline, bool ignore_case)
      : source_(source), multiline_(multiline), ignore_case_(ignore_case) {}

  std::string translate() {
    alternatives(0);
    require(at_ == source_.size());
    return std::move(out_);
  }

  /// One greedy run of anything, as in `[^,]+`, takes a pair whole whether it sees one character there or two.
  bool splits_pairs() const { return wide_atoms_ > 1 || wide_atoms_ != greedy_wide_atoms_ || looks_around_; }

 private:
  struct Piece {
    bool may_be_empty = false;
    /// Whether it can match any character outside the BMP.
    bool wide = false;
  };

  char peek() const { return at_ < source_.size() ? source_[at_] : '\0'; }
  bool skip(std::string_view text) { return source_.substr(at_).starts_with(text) && (at_ += text.size(), true); }
  bool copy(std::string_view text) { return skip(text) && (out_ += text, true); }

  /// Returns whether they can match nothing.
  bool alternatives(int depth) {
    require(depth < deepest_group);
    bool any_empty = false;
    do {
      bool empty = true;
      while (at_ < source_.size() && peek() != '|' && peek() != ')') empty &= term(depth);
      any_empty |= empty;
    } while (copy("|"));
    return any_empty;
  }

  bool term(int depth) {
    const int captures_before = captures_;
    const int wide_before = wide_atoms_;
    const bool is_group = peek() == '(';
    const bool is_capture = is_group && !source_.substr(at_).starts_with("(?");
    const Piece piece = atom(depth);
    wide_atoms_ += piece.wide ? 1 : 0;
    const std::size_t start = at_;
    const bool repeats = copy("*") || copy("+") || counts();
    if (!repeats && !copy("?")) return piece.may_be_empty;
    const std::string_view quantifier = source_.substr(start, at_ - start);
    const bool lazy = copy("?");
    require(!piece.may_be_empty && std::string_view("*+?{").find(peek()) == std::string_view::npos);
    require(!repeats || captures_ == captures_before + (is_capture ? 1 : 0));
    if (is_group && wide_atoms_ > wide_before) looks_around_ = true;
    if (piece.wide && !lazy && (quantifier == "*" || quantifier == "+")) ++greedy_wide_atoms_;
    return quantifier == "*" || quantifier == "?" || quantifier.starts_with("{0");
  }

  bool counts() {
    if (peek() != '{') return false;
    const std::size_t close = source_.find('}', at_);
    require(close != std::string_view::npos && is_digit(source_[at_ + 1]) &&
            source_.find_first_not_of("0123456789,", at_ + 1) == close);
    const std::string_view text = source_.substr(at_, close + 1 - at_);
    require(text.find(',') == text.rfind(','));
    return copy(text);
  }

  Piece atom(int depth) {
    if (skip("^")) return out_ += multiline_ ? fmt::format("(?<![^{}])", line_ends) : "\\A", Piece{true};
    if (skip("$")) return out_ += multiline_ ? fmt::format("(?![^{}])", line_ends) : "\\z", Piece{true};
    if (copy("\\b")) return {true};
    if (copy("\\B")) return looks_around_ = true, Piece{true};
    if (skip(".")) return out_ += fmt::format("[^{}]", line_ends), Piece{false, true};
    if (peek() == '(') return group(depth);
    require(std::string_view("*+?{").find(peek()) == std::string_view::npos);
    Piece piece;
    out_ += '[';
    if (skip("[")) {
      piece.wide = copy("^");
      require(peek() != ']');
      for (const bool negated = piece.wide; !skip("]");) piece.wide |= class_item() && !negated;
    } else if (!class_escape(piece.wide)) {
      literal(character());
    }
    out_ += ']';
    return piece;
  }

  Piece group(int depth) {
    const bool looks_ahead = copy("(?=") || copy("(?!");
    const int captures_before = captures_;
    if (!looks_ahead && !copy("(?:")) {
      copy("(");
      require(peek() != '?');
      ++captures_;
    }
    const bool may_be_empty = alternatives(depth + 1);
    require(copy(")") && (!looks_ahead || captures_ == captures_before));
    looks_around_ |= looks_ahead;
    return {may_be_empty || looks_ahead};
  }

  bool class_escape(bool& wide) {
    wide = source_.substr(at_).starts_with("\\S") || copy("\\D") || copy("\\W");
    if (skip("\\s") || skip("\\S")) return out_ += wide ? not_spaces : spaces, true;
    return wide || copy("\\d") || copy("\\w");
  }

  /// Returns whether it is wide.
  bool class_item() {
    const auto range_follows = [this] { return peek() == '-' && at_ + 1 < source_.size() && source_[at_ + 1] != ']'; };
    if (bool wide = false; class_escape(wide)) {
      // As in `[\w-.]`, the hyphen then stands for itself, and what follows it must not start a range.
      if (range_follows()) literal(character()), literal(character()), require(!range_follows());
      return wide;
    }
    const char32_t first = character();
    literal(first);
    if (!range_follows()) return false;
    copy("-");
    const char32_t last = character();
    require((first > 0xDFFF || last < 0xD800) && (!ignore_case_ || case_zone(first) == case_zone(last)));
    literal(last);
    return false;
  }

  char32_t character() {
    constexpr std::string_view letters = "tnvfr";
    require(at_ < source_.size());
    if (!skip("\\")) return take_code_point(source_, at_);
    if (skip("x")) return hex(2);
    if (skip("u")) return hex(4);
    const char escaped = peek();
    ++at_;
    if (const std::size_t control = letters.find(escaped); control != std::string_view::npos)
      return static_cast<char32_t>('\t' + control);
    require(escaped >= ' ' && !is_letter(escaped) && !is_digit(escaped));
    return static_cast<char32_t>(escaped);
  }

  char32_t hex(std::size_t digits) {
    const std::string_view text = source_.substr(at_, digits);
    std::uint32_t code = 0;
    require(text.size() == digits && std::from_chars(text.begin(), text.end(), code, 16).ptr == text.end());
    at_ += digits;
    return code;
  }

  void literal(char32_t character) {
    require(character <= 0xFFFF && !js::is_surrogate(character) &&
            (!ignore_case_ || case_zone(character) != CaseZone::Other));
    out_ += fmt::format("\\x{{{:x}}}", static_cast<std::uint32_t>(character));
  }

  std::string_view source_;
  bool multiline_;
  bool ignore_case_;
  std::size_t at_ = 0;
  std::string out_;
  int captures_ = 0;
  int wide_atoms_ = 0;
  int greedy_wide_atoms_ = 0;
  bool looks_around_ = false;
};

}  // namespace

std::shared_ptr<const Pattern> Pattern::translate(std::string_view source, std::string_view flags) {
  const auto has = [flags](char flag) { return flags.find(flag) != std::string_view::npos; };
  if (std::cmp_not_equal(flags.size(), int{has('g')} + int{has('i')} + int{has('m')})) return nullptr;
  try {
    Translator translator(source, has('m'), has('i'));
    const docfold::Regex regex(translator.translate(), has('i') ? "i" : "");
    return std::make_shared<Pattern>(regex, Traits{has('g'), has('i'), translator.splits_pairs()});
  } catch (const Bail&) {
    return nullptr;
  } catch (const Error&) {
    return nullptr;
  }
}

void Pattern::check_subject(Value subject) const {
  if (subject.has(Value::Ascii)) return;
  const std::string_view text = subject.as_string();
  require(!traits_.splits_pairs || !js::has_astral(text));
  if (!traits_.ignore_case) return;
  // PCRE2 folds these with k, s, å and ß, and a block of old Cyrillic forms with today's letters.
  for (const std::string_view odd : {"\u212A", "\u017F", "\u212B", "\u1E9E", "\xE1\xB2"})
    require(text.find(odd) == std::string_view::npos);
}

std::optional<Pattern::Match> Pattern::find(std::string_view subject, std::size_t from) const {
  try {
    return regex_.find(subject, from);
  } catch (const Error&) {
    bail();
  }
}

}  // namespace docfold::mr::compiler
