#pragma once

#include "lib/bson/builder.h"

/// Arithmetic on BSON numbers, by MongoDB's rules: a result has the widest of its operands' types, in the order int,
/// long, double, decimal, and moves on from int to long to double when it does not fit.
namespace docfold::query {

bson::Type wider(bson::Type a, bson::Type b);

/// The operands must be numbers. Each appends the result's payload, and returns its type.
bson::Type add(Buffer& out, bson::ValueView a, bson::ValueView b);
bson::Type subtract(Buffer& out, bson::ValueView a, bson::ValueView b);
bson::Type multiply(Buffer& out, bson::ValueView a, bson::ValueView b);
/// Never an int or a long.
bson::Type divide(Buffer& out, bson::ValueView a, bson::ValueView b);

/// An int if `type` is one and the number fits, and else a long.
bson::Type write_integer(Buffer& out, std::int64_t number, bson::Type type);
/// Any number without its fraction, if that fits in 64 bits.
std::optional<std::int64_t> truncated(bson::ValueView number);

/// Exact, even for a decimal that no double comes near. Unordered for NaN.
std::partial_ordering compare_number(bson::ValueView number, double other);

/// Adds up many numbers. Whole ones are added exactly, so their order never matters; fractions are added with
/// compensation for rounding.
class Sum {
 public:
  /// Ignores a value that is not a number.
  void add(bson::ValueView value);
  /// Takes back a finite number that has been added. The total stays of the widest type that it has met.
  void subtract(bson::ValueView number);
  /// For whole numbers of one type that have been added up elsewhere.
  void add_whole(double total, bson::Type type);
  void add_count(double count) { count_ += count; }

  bson::Type type() const { return type_; }
  bson::Type write_total(Buffer& out) const;
  /// Null if there were no numbers.
  bson::Type write_mean(Buffer& out) const;

 private:
  __extension__ using Wide = __int128;

  double as_double() const;
  bson::Decimal as_decimal() const;

  bson::Type type_ = bson::Type::Int32;
  double count_ = 0;
  Wide whole_ = 0;
  double fractions_ = 0;
  double lost_ = 0;
  bson::Decimal decimals_;
};

}  // namespace docfold::query
