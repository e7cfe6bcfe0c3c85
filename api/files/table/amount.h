#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lib/bson/value.h"

namespace docfold::api {

/// A number as a spreadsheet shows it, such as `1,234.50`, `-1.5e3`, `(12.00)` or `1 234,5 €`.
struct Amount {
  /// Nothing unless all of the text is one. `decimal_mark` is '.' or ',', and the other may part the thousands.
  static std::optional<Amount> parse(std::string_view text, char decimal_mark);
  /// NaN and the infinities, as programs print them.
  static std::optional<double> parse_special(std::string_view text);

  bool is_whole() const { return !has_fraction && !has_exponent; }
  /// Nothing if it is too large for one.
  std::optional<double> to_double() const;
  /// Appends the narrowest type that keeps the digits of a whole number, or else a double. Missing if none can.
  bson::Type write(Buffer& out) const;

  /// With only a minus, digits, a point and an exponent.
  std::string plain;
  /// Of the part before the decimal mark.
  std::size_t digits = 0;
  /// What parts the thousands, if anything does. Any kind of space counts as ' '.
  char grouping = 0;
  /// One bit, for the sign of its currency.
  unsigned currency = 0;
  bool is_negative = false;
  bool has_plus = false;
  bool has_leading_zero = false;
  bool has_fraction = false;
  bool has_exponent = false;
};

}  // namespace docfold::api
