// We keep no tables of Unicode. To learn a character's other cases, we ask PCRE2 which characters it matches.
#include "lib/js/standard/regex/character_set.h"

#include <fmt/format.h>

#include <algorithm>

#include "docfold/error.h"
#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/js/standard/unicode.h"

namespace docfold::js::regex {
namespace {

constexpr char32_t long_s = 0x17F;
constexpr char32_t kelvin_sign = 0x212A;
/// No later plane has letters with cases.
constexpr char32_t last_cased = 0x1FFFF;

/// Each line has the names of one general category, and starts with the one that PCRE2 knows.
constexpr std::string_view categories[] = {
    "L Letter",
    "L& LC Cased_Letter",
    "Lu Uppercase_Letter",
    "Ll Lowercase_Letter",
    "Lt Titlecase_Letter",
    "Lm Modifier_Letter",
    "Lo Other_Letter",
    "M Mark Combining_Mark",
    "Mn Nonspacing_Mark",
    "Mc Spacing_Mark",
    "Me Enclosing_Mark",
    "N Number",
    "Nd Decimal_Number digit",
    "Nl Letter_Number",
    "No Other_Number",
    "P Punctuation punct",
    "Pc Connector_Punctuation",
    "Pd Dash_Punctuation",
    "Ps Open_Punctuation",
    "Pe Close_Punctuation",
    "Pi Initial_Punctuation",
    "Pf Final_Punctuation",
    "Po Other_Punctuation",
    "S Symbol",
    "Sm Math_Symbol",
    "Sc Currency_Symbol",
    "Sk Modifier_Symbol",
    "So Other_Symbol",
    "Z Separator",
    "Zs Space_Separator",
    "Zl Line_Separator",
    "Zp Paragraph_Separator",
    "C Other",
    "Cc Control cntrl",
    "Cf Format",
    "Cs Surrogate",
    "Co Private_Use",
    "Cn Unassigned",
};

/// The binary properties that JavaScript and PCRE2 share, under all their names.
constexpr std::string_view binary_properties =
    "ASCII_Hex_Digit AHex Alphabetic Alpha Bidi_Control Bidi_C Case_Ignorable CI Cased Changes_When_Casefolded CWCF "
    "Changes_When_Casemapped CWCM Changes_When_Lowercased CWL Changes_When_Titlecased CWT Changes_When_Uppercased CWU "
    "Dash Default_Ignorable_Code_Point DI Deprecated Dep Diacritic Dia Emoji Emoji_Component EComp Emoji_Modifier EMod "
    "Emoji_Modifier_Base EBase Emoji_Presentation EPres Extended_Pictographic ExtPict Extender Ext Grapheme_Base "
    "Gr_Base Grapheme_Extend Gr_Ext Hex_Digit Hex IDS_Binary_Operator IDSB IDS_Trinary_Operator IDST ID_Continue IDC "
    "ID_Start IDS Ideographic Ideo Join_Control Join_C Logical_Order_Exception LOE Lowercase Lower Math "
    "Noncharacter_Code_Point NChar Pattern_Syntax Pat_Syn Pattern_White_Space Pat_WS Quotation_Mark QMark Radical "
    "Regional_Indicator RI Sentence_Terminal STerm Soft_Dotted SD Terminal_Punctuation Term Unified_Ideograph UIdeo "
    "Uppercase Upper Variation_Selector VS White_Space WSpace space XID_Continue XIDC XID_Start XIDS";

bool has_word(std::string_view words, std::string_view word) {
  return fmt::format(" {} ", words).contains(fmt::format(" {} ", word));
}

std::optional<std::string> category_name(std::string_view name) {
  for (const std::string_view names : categories) {
    if (has_word(names, name)) return std::string(names.substr(0, names.find(' ')));
  }
  return std::nullopt;
}

std::optional<std::string> script_name(std::string_view kind, std::string_view script) {
  std::string name = fmt::format("{}:{}", kind, script);
  try {
    const Regex known(fmt::format("\\p{{{}}}", name), "");
  } catch (const Error&) {
    return std::nullopt;
  }
  return name;
}

std::optional<std::string> pcre_property(std::string_view name) {
  const auto is_allowed = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '='; };
  if (!std::ranges::all_of(name, is_allowed)) return std::nullopt;
  const std::size_t equals = name.find('=');
  if (equals == std::string_view::npos)
    return has_word(binary_properties, name) ? std::string(name) : category_name(name);
  const std::string_view key = name.substr(0, equals);
  const std::string_view value = name.substr(equals + 1);
  if (key == "General_Category" || key == "gc") return category_name(value);
  if (key == "Script" || key == "sc") return script_name("sc", value);
  if (key == "Script_Extensions" || key == "scx") return script_name("scx", value);
  return std::nullopt;
}

/// The characters of `text` that one atom of PCRE2 matches.
std::string keep_matching(std::string_view text, const std::string& atom, std::string_view options) {
  const Regex run(atom + "+", options);
  std::string kept;
  for (auto match = run.find(text); match; match = run.find(text, match->end()))
    kept += text.substr(match->begin(), match->end() - match->begin());
  return kept;
}

/// Every character that has another case.
const std::string& cased_characters() {
  static const std::string cased = [] {
    std::string all;
    for (char32_t character = 'A'; character <= last_cased; ++character) {
      if (!is_surrogate(character)) append_code_point(all, character);
    }
    return keep_matching(all, "\\p{Changes_When_Casemapped}", "");
  }();
  return cased;
}

void for_each_character(std::string_view text, const auto& visit) {
  for (std::size_t at = 0; at < text.size();) visit(take_code_point(text, at));
}

std::string escaped(char32_t character) { return fmt::format("\\x{{{:x}}}", static_cast<std::uint32_t>(character)); }

}  // namespace

bool folds_only_in_unicode(char32_t character) {
  // Without `u`, characters are the same if their capitals are, and a capital must be one character, and in ASCII
  // only if the letter is. This has one side of each pair that those rules part.
  constexpr std::u32string_view singles = U"\u017F\u03F4\u1E9E\u1FBC\u1FCC\u1FD3\u1FE3\u1FFC\u2126\u212A\u212B\uFB05";
  const bool is_capital_with_iota = character >= 0x1F88 && character <= 0x1FAF && (character & 8) != 0;
  return is_capital_with_iota || singles.contains(character);
}

CharacterSet::CharacterSet(std::initializer_list<Range> ranges) {
  for (const Range range : ranges) add(range);
}

std::optional<CharacterSet> CharacterSet::of_property(std::string_view name, bool negated) {
  if (name == "Assigned") return of_property("Unassigned", !negated);
  if (name == "Any" || name == "ASCII") {
    const CharacterSet set{{0, name == "Any" ? last_code_point : 0x7F}};
    return negated ? set.complement() : set;
  }
  const std::optional<std::string> known = pcre_property(name);
  if (!known) return std::nullopt;
  CharacterSet set;
  set.properties_ = fmt::format("\\{}{{{}}}", negated ? 'P' : 'p', *known);
  return set;
}

void CharacterSet::add(Range range) {
  const auto first = std::ranges::partition_point(ranges_, [&](Range held) { return held.last + 1 < range.first; });
  auto end = first;
  for (; end != ranges_.end() && end->first <= range.last + 1; ++end)
    range = {std::min(range.first, end->first), std::max(range.last, end->last)};
  ranges_.insert(ranges_.erase(first, end), range);
}

void CharacterSet::add(const CharacterSet& other) {
  for (const Range range : other.ranges_) add(range);
  properties_ += other.properties_;
}

void CharacterSet::add_other_cases(bool unicode) {
  if (properties_.empty() && !overlaps({0x80, last_code_point})) return add_other_ascii_cases(unicode);
  const auto folds = [unicode](char32_t character) { return unicode || !folds_only_in_unicode(character); };
  CharacterSet held;
  const auto hold = [&](char32_t character) { held.add({character, character}); };
  for_each_character(cased_characters(), [&](char32_t character) {
    if (has_in_ranges(character) && folds(character)) hold(character);
  });
  if (!properties_.empty()) for_each_character(keep_matching(cased_characters(), "[" + properties_ + "]", ""), hold);
  for_each_character(keep_matching(cased_characters(), held.to_pcre(), "i"), [&](char32_t character) {
    if (folds(character) && !held.has_in_ranges(character)) add({character, character});
  });
}

void CharacterSet::add_other_ascii_cases(bool unicode) {
  for (char32_t small = 'a'; small <= 'z'; ++small) {
    const char32_t capital = small - 'a' + 'A';
    if (!has_in_ranges(small) && !has_in_ranges(capital)) continue;
    add({small, small});
    add({capital, capital});
    if (unicode && small == 's') add({long_s, long_s});
    if (unicode && small == 'k') add({kelvin_sign, kelvin_sign});
  }
}

CharacterSet CharacterSet::complement() const {
  CharacterSet others;
  char32_t next = 0;
  for (const Range range : ranges_) {
    if (range.first > next) others.ranges_.push_back({next, range.first - 1});
    next = range.last + 1;
  }
  if (next <= last_code_point) others.ranges_.push_back({next, last_code_point});
  return others;
}

bool CharacterSet::overlaps(Range range) const {
  const auto found = std::ranges::partition_point(ranges_, [&](Range held) { return held.last < range.first; });
  return found != ranges_.end() && found->first <= range.last;
}

bool CharacterSet::has_in_ranges(char32_t character) const { return overlaps({character, character}); }

bool CharacterSet::may_meet_pairs() const {
  return negated_ || !properties_.empty() || overlaps({0xD800, 0xDFFF}) || overlaps({0x10000, last_code_point});
}

bool CharacterSet::holds_all_pairs() const {
  if (!properties_.empty()) return false;
  CharacterSet left_out = negated_ ? *this : complement();
  left_out.negated_ = false;
  return !left_out.may_meet_pairs();
}

std::string CharacterSet::to_pcre() const {
  // PCRE2 tests a class fastest when it lists only small characters.
  const bool flips = properties_.empty() && has_in_ranges(last_code_point);
  const std::vector<Range> listed = flips ? complement().ranges_ : ranges_;
  const bool negated = negated_ != flips;
  if (listed.empty() && properties_.empty()) return negated ? "(?s:.)" : "[^\\s\\S]";
  std::string items = properties_;
  for (const Range range : listed) {
    items += escaped(range.first);
    if (range.last != range.first) items += "-" + escaped(range.last);
  }
  return fmt::format("[{}{}]", negated ? "^" : "", items);
}

}  // namespace docfold::js::regex
