#include "api/files/table/amount.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "lib/base/text.h"
#include "lib/bson/builder.h"

namespace docfold::api {
namespace {

constexpr std::string_view currency_signs[] = {"$", "€", "£", "¥", "₹"};
constexpr std::string_view spaces[] = {" ", "\u00A0", "\u202F", "\u2009"};

class AmountReader {
 public:
  AmountReader(std::string_view text, char decimal_mark, Amount& amount)
      : rest_(text), decimal_mark_(decimal_mark), amount_(amount) {}

  bool read() {
    const bool is_bracketed = !at_digit() && read_prefix();
    if (!read_whole_part()) return false;
    if (!rest_.empty()) read_fraction();
    if (amount_.plain.empty()) return false;
    if (!rest_.empty() && !(read_exponent() && read_suffix())) return false;
    // "(3)" is more often a footnote than a debt.
    const bool is_money = amount_.has_fraction || amount_.grouping != 0 || amount_.currency != 0;
    if (is_bracketed && (!skip(")") || !is_money || std::exchange(amount_.is_negative, true))) return false;
    if (amount_.is_negative) amount_.plain.insert(0, 1, '-');
    return rest_.empty();
  }

 private:
  bool at_digit(std::size_t ahead = 0) const { return ahead < rest_.size() && is_digit(rest_[ahead]); }

  bool skip(std::string_view wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(wanted.size());
    return true;
  }

  bool skip_space() {
    return std::ranges::any_of(spaces, [this](std::string_view space) { return skip(space); });
  }

  /// Returns how many there were.
  std::size_t take_digits() {
    std::size_t count = 0;
    while (at_digit(count)) ++count;
    amount_.plain += rest_.substr(0, count);
    rest_.remove_prefix(count);
    return count;
  }

  void read_sign() {
    if (amount_.is_negative || amount_.has_plus) return;
    amount_.is_negative = skip("-") || skip("\u2212");
    amount_.has_plus = !amount_.is_negative && skip("+");
  }

  void read_currency() {
    for (std::size_t i = 0; i < std::size(currency_signs) && amount_.currency == 0; ++i) {
      if (skip(currency_signs[i])) amount_.currency = 1U << i;
    }
  }

  /// Returns whether a bracket opens.
  bool read_prefix() {
    bool is_bracketed = skip("(");
    read_sign();
    read_currency();
    if (amount_.currency == 0) return is_bracketed;
    while (skip_space()) {
    }
    is_bracketed = is_bracketed || skip("(");
    read_sign();
    return is_bracketed;
  }

  /// Moves past what parts two groups of digits, and returns it.
  char skip_grouping() {
    const std::string_view before = rest_;
    const char other_mark = decimal_mark_ == '.' ? ',' : '.';
    char found = 0;
    if (skip_character(rest_, other_mark)) {
      found = other_mark;
    } else if (skip("'") || skip("\u2019")) {
      found = '\'';
    } else if (skip_space()) {
      found = ' ';
    }
    if (found != 0 && at_digit()) return found;
    rest_ = before;
    return 0;
  }

  /// Groups have three digits, but in India all before the last have two.
  bool read_whole_part() {
    const std::size_t first = take_digits();
    amount_.digits = first;
    amount_.has_leading_zero = first > 1 && amount_.plain[0] == '0';
    std::size_t last = 3;
    while (const char grouping = rest_.empty() || rest_[0] == decimal_mark_ ? '\0' : skip_grouping()) {
      if (first == 0 || first > 3 || amount_.plain[0] == '0') return false;
      if (amount_.grouping != 0 && amount_.grouping != grouping) return false;
      amount_.grouping = grouping;
      last = take_digits();
      amount_.digits += last;
      if (last != 3 && !(last == 2 && grouping == ',' && first <= 2)) return false;
    }
    return last == 3;
  }

  void read_fraction() {
    if (rest_[0] != decimal_mark_ || !at_digit(1)) return;
    rest_.remove_prefix(1);
    amount_.plain += '.';
    amount_.has_fraction = take_digits() > 0;
  }

  bool read_exponent() {
    if (!skip("e") && !skip("E")) return true;
    amount_.has_exponent = true;
    amount_.plain += skip("-") ? "e-" : "e";
    skip("+");
    return take_digits() > 0;
  }

  bool read_suffix() {
    if (amount_.has_fraction && !amount_.is_negative) amount_.is_negative = skip("-");
    const bool has_space = skip_space();
    const unsigned before = amount_.currency;
    read_currency();
    return !has_space || amount_.currency != before;
  }

  std::string_view rest_;
  char decimal_mark_;
  Amount& amount_;
};

}  // namespace

std::optional<Amount> Amount::parse(std::string_view text, char decimal_mark) {
  constexpr std::size_t longest_amount = 400;
  std::optional<Amount> amount(std::in_place);
  if (text.empty() || text.size() > longest_amount || is_letter(text[0]) ||
      !AmountReader(text, decimal_mark, *amount).read()) {
    amount.reset();
  }
  return amount;
}

std::optional<double> Amount::parse_special(std::string_view text) {
  if (text.size() < sizeof "inf" - 1 || text.size() > sizeof "-infinity" - 1) return std::nullopt;
  skip_character(text, '+');
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || std::isfinite(number)) return std::nullopt;
  return std::isnan(number) ? double{NAN} : number;
}

std::optional<double> Amount::to_double() const {
  double number = 0;
  const bool fits = std::from_chars(plain.data(), plain.data() + plain.size(), number).ec == std::errc();
  return fits ? std::optional(number) : std::nullopt;
}

bson::Type Amount::write(Buffer& out) const {
  if (!is_whole()) {
    const std::optional<double> number = to_double();
    return number ? bson::write(out, *number) : bson::Type::Missing;
  }
  if (const std::optional<std::int64_t> whole = parse_integer(plain)) {
    return std::in_range<std::int32_t>(*whole) ? bson::write(out, static_cast<std::int32_t>(*whole))
                                               : bson::write(out, *whole);
  }
  const std::optional<bson::Decimal> decimal = bson::Decimal::parse(plain);
  return decimal ? bson::write(out, *decimal) : bson::Type::Missing;
}

}  // namespace docfold::api
