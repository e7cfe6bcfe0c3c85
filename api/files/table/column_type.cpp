#include "api/files/table/column_type.h"

#include <algorithm>
#include <bit>

#include "api/files/table/amount.h"
#include "api/files/table/rows.h"
#include "lib/base/fail.h"
#include "lib/base/regex.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"

namespace docfold::api {
namespace {

using bson::Type;

/// A double holds every whole number of this many digits.
constexpr std::size_t exact_digits = 15;
constexpr std::size_t shortest_phone_number = 7;

bool is_placeholder(std::string_view cell) {
  constexpr std::string_view placeholders[] = {"na", "n/a", "n.a.", "null", "nil", "none", "-",
                                               "--", "–",   "—",    "?",    ".",   "\\n"};
  constexpr std::size_t longest = sizeof "#DIV/0!" - 1;
  if (cell.size() > longest) return false;
  if (cell.starts_with('#') && (cell == "#N/A" || cell.ends_with('!') || cell.ends_with('?'))) return true;
  return std::ranges::any_of(placeholders,
                             [cell](std::string_view word) { return std::ranges::equal(cell, word, {}, ascii_lower); });
}

bool is_code(const Amount& amount) {
  if (!amount.is_whole() || amount.currency != 0 || amount.is_negative) return false;
  return amount.has_leading_zero || (amount.has_plus && amount.digits >= shortest_phone_number) ||
         (amount.digits > exact_digits && !parse_integer(amount.plain));
}

/// "12E3" is as likely a part's number, and "192.168.100.101" more likely an address.
bool only_resembles_a_number(std::string_view cell, const Amount& amount) {
  if (amount.has_exponent) return !amount.to_double() || cell.find_first_of(".,+-e") == std::string_view::npos;
  static const Regex address(R"(^([12]?\d?\d\.){3}[12]?\d?\d$)", "");
  return amount.grouping == '.' && is_ascii(cell) && address.find(cell);
}

unsigned traits_of(const Amount& amount) {
  const bool is_quantity =
      !amount.is_whole() || amount.currency != 0 || (amount.grouping != 0 && amount.grouping != ' ');
  return (is_quantity ? CellCounts::Quantity : 0U) | (amount.is_negative ? CellCounts::Negative : 0U) |
         (is_code(amount) ? CellCounts::Code : 0U);
}

/// Whether one of the words is in a name such as "zip_code", "Phone No." or "orderId".
bool is_named(std::string_view name, std::initializer_list<std::string_view> words) {
  for (std::size_t begin = 0; begin < name.size();) {
    std::size_t end = begin + 1;
    const auto starts_word = [&](std::size_t at) {
      return name[at] != ascii_lower(name[at]) && name[at - 1] == ascii_lower(name[at - 1]);
    };
    while (is_letter(name[begin]) && end < name.size() && is_letter(name[end]) && !starts_word(end)) ++end;
    if (std::ranges::contains(words, ascii_lower_case(name.substr(begin, end - begin)))) return true;
    begin = end;
  }
  return false;
}

bool is_named_as_quantity(std::string_view name) {
  return is_named(name, {"amount", "price", "total", "cost", "balance", "quantity", "qty", "count"});
}

/// Whether its whole numbers are postcodes, phone numbers or ids. Where no cell shows it, the name may.
bool holds_codes(const CellCounts& counts, std::string_view name) {
  if (counts.has(CellCounts::Quantity | CellCounts::Negative) || is_named_as_quantity(name)) return false;
  constexpr std::size_t shortest_postcode = 4;
  return counts.has(CellCounts::Code) ||
         (counts.fewest_digits >= shortest_postcode &&
          is_named(name, {"zip", "zipcode", "postcode", "postal", "plz"})) ||
         (counts.fewest_digits >= shortest_phone_number && is_named(name, {"phone", "telephone", "tel", "fax"})) ||
         (counts.most_digits > exact_digits &&
          is_named(name, {"id", "ids", "key", "number", "no", "code", "card", "account", "ref", "serial", "tracking"}));
}

/// Whether the words are faults in a column of numbers, and not a sign that it is text.
bool has_few_words(const CellCounts& counts) {
  const std::uint64_t others = counts.words - counts.placeholders;
  if (others == 0) return true;
  return others < counts.numbers &&
         (others <= 2 || 10 * others <= counts.numbers || counts.has(CellCounts::NeedsPoint | CellCounts::NeedsComma));
}

/// Zero if the table leaves it open.
char decimal_mark_of(const CellCounts& counts, const ColumnSetting& setting) {
  if (setting.stated_decimal_mark != 0) return setting.stated_decimal_mark;
  // Among commas, "1,5" is as likely a list.
  const bool commas_are_marks = setting.delimiter != ',' || (setting.table_traits & CellCounts::SurelyNeedsComma) != 0;
  for (const unsigned traits : {counts.traits, setting.table_traits}) {
    const bool needs_point = (traits & CellCounts::NeedsPoint) != 0;
    const bool needs_comma = (traits & CellCounts::NeedsComma) != 0;
    if (needs_comma) return needs_point || !commas_are_marks ? '\0' : ',';
    if (needs_point) return '.';
  }
  const bool is_usual =
      setting.delimiter == ',' || (setting.delimiter != ';' && !counts.has(CellCounts::EitherWithComma));
  return is_usual ? '.' : '\0';
}

/// As a shell takes it.
std::string as_argument(std::string_view text) {
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || std::string_view("_./-").contains(c); };
  return std::ranges::all_of(text, is_plain) ? std::string(text) : fmt::format("'{}'", abbreviate(text, 40));
}

class NumberReader {
 public:
  NumberReader(const CellCounts& counts, const ColumnSetting& setting)
      : name_(setting.name),
        decimal_mark_(decimal_mark_of(counts, setting)),
        has_fractions_(
            counts.has(decimal_mark_ == ',' ? CellCounts::FractionUnderComma : CellCounts::FractionUnderPoint)),
        takes_codes_(setting.is_numeric || is_named_as_quantity(name_) || counts.has(CellCounts::Negative)),
        is_surely_numeric_(takes_codes_ || counts.has(CellCounts::Quantity)) {}

  bool has_fractions() const { return has_fractions_; }

  Type operator()(std::string_view cell, Buffer& out) const {
    const std::string_view text = trim_cell(cell);
    if (text.empty()) return Type::Null;
    if (decimal_mark_ == 0 && text.find_first_of(".,") != std::string_view::npos &&
        (Amount::parse(text, '.') || Amount::parse(text, ','))) {
      fail(ErrorCode::InvalidOptions,
           "\"{}\" in the column \"{}\" leaves the decimal mark in doubt; give --decimal . or --decimal , or --text {}",
           text, name_, as_argument(name_));
    }
    const std::optional<Amount> amount = Amount::parse(text, decimal_mark_ == ',' ? ',' : '.');
    if (!amount) {
      const std::optional<double> special = Amount::parse_special(text);
      return special ? bson::write(out, *special) : refuse_word(text);
    }
    if ((!takes_codes_ && is_code(*amount)) || (!is_surely_numeric_ && only_resembles_a_number(text, *amount))) {
      fail(ErrorCode::InvalidOptions,
           "\"{0}\" in the column \"{1}\" could be a code or a number; give --text {2} or --numbers {2}", text, name_,
           as_argument(name_));
    }
    if (has_fractions_ && amount->is_whole() && amount->digits <= exact_digits)
      return bson::write(out, *amount->to_double());
    const Type type = amount->write(out);
    return type != Type::Missing ? type : refuse_word(text);
  }

 private:
  [[noreturn]] Type refuse_word(std::string_view text) const {
    fail(ErrorCode::FailedToParse,
         "\"{}\" is not a number, as the other cells in the column \"{}\" are; give --null {} to read it as null, "
         "--text {} to keep the column as text, or --skipErrors to leave the row out",
         abbreviate(text, 40), name_, as_argument(text), as_argument(name_));
  }

  std::string name_;
  char decimal_mark_;
  bool has_fractions_;
  bool takes_codes_;
  bool is_surely_numeric_;
};

}  // namespace

void CellCounts::add(std::string_view cell, char decimal_mark) {
  const bool has_mark = !is_letter(cell[0]) && std::ranges::any_of(cell, [](char c) { return c == '.' || c == ','; });
  const std::optional<Amount> under_point = decimal_mark != ',' || !has_mark ? Amount::parse(cell, '.') : std::nullopt;
  const std::optional<Amount> under_comma = decimal_mark != '.' && has_mark ? Amount::parse(cell, ',') : std::nullopt;
  const std::optional<Amount>& amount = under_point ? under_point : under_comma;
  if (!amount || only_resembles_a_number(cell, *amount)) {
    if (Amount::parse_special(cell)) {
      traits |= FractionUnderPoint | FractionUnderComma;
      return;
    }
    ++words;
    placeholders += is_placeholder(cell) ? 1 : 0;
    return;
  }
  ++numbers;
  traits |= traits_of(*amount);
  currencies |= amount->currency;
  fewest_digits = std::min(fewest_digits, amount->digits);
  most_digits = std::max(most_digits, amount->digits);
  if (under_point && !under_point->is_whole()) traits |= FractionUnderPoint;
  if (!(under_comma ? under_comma : amount)->is_whole()) traits |= FractionUnderComma;
  if (!has_mark) return;
  if (under_point && under_comma) {
    traits |= under_point->has_fraction ? EitherWithPoint : EitherWithComma;
  } else if (under_point) {
    traits |= NeedsPoint;
  } else {
    traits |=
        NeedsComma | (amount->has_fraction && (amount->grouping != 0 || amount->currency != 0) ? SurelyNeedsComma : 0U);
  }
}

CellCounts& CellCounts::operator+=(const CellCounts& other) {
  words += other.words;
  placeholders += other.placeholders;
  numbers += other.numbers;
  traits |= other.traits;
  currencies |= other.currencies;
  fewest_digits = std::min(fewest_digits, other.fewest_digits);
  most_digits = std::max(most_digits, other.most_digits);
  return *this;
}

bool holds_numbers(const CellCounts& counts, const ColumnSetting& setting) {
  if (setting.is_numeric) return true;
  return counts.numbers > 0 && has_few_words(counts) && std::popcount(counts.currencies) <= 1 &&
         !holds_codes(counts, setting.name);
}

CellType number_cells(const CellCounts& counts, const ColumnSetting& setting) {
  const NumberReader reader(counts, setting);
  return {reader.has_fractions() ? "double" : "integer", reader};
}

}  // namespace docfold::api
