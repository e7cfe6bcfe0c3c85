#pragma once

#include <cstdint>

#include "api/files/table/typed_header.h"

/// Deciding one type for a whole column. What cannot be decided becomes a type that refuses the cell in question, so
/// that the error has its place.
namespace docfold::api {

/// Counts of what a column's cells look like. Those of its parts add up.
struct CellCounts {
  /// Takes a cell that is trimmed and not empty. `decimal_mark` is 0 unless the user has stated it.
  void add(std::string_view cell, char decimal_mark);
  CellCounts& operator+=(const CellCounts& other);

  std::uint64_t words = 0;
  /// Those of the words that often stand for a missing number, such as "n/a".
  std::uint64_t placeholders = 0;
  std::uint64_t numbers = 0;

  // What some of the numbers have shown.

  enum Trait : unsigned {
    /// A fraction, a sign of money or a mark between thousands, which codes do not have.
    Quantity = 1 << 0,
    Negative = 1 << 1,
    /// A whole number that would lose something: "007", "+4930123456", or more digits than 64 bits hold.
    Code = 1 << 2,
    /// Is a number only with that decimal mark.
    NeedsPoint = 1 << 3,
    NeedsComma = 1 << 4,
    /// Such as "1.234,50", which is not a list of two numbers either.
    SurelyNeedsComma = 1 << 5,
    /// Such as "1,234", which is one number with a decimal point and another with a decimal comma.
    EitherWithComma = 1 << 6,
    EitherWithPoint = 1 << 7,
    /// Is not whole, under that decimal mark.
    FractionUnderPoint = 1 << 8,
    FractionUnderComma = 1 << 9,
  };
  bool has(unsigned any_of) const { return (traits & any_of) != 0; }

  unsigned traits = 0;
  unsigned currencies = 0;
  std::size_t fewest_digits = SIZE_MAX;
  std::size_t most_digits = 0;
};

/// What is known beyond a column's own cells.
struct ColumnSetting {
  std::string name;
  /// The user has said that it holds numbers.
  bool is_numeric = false;
  char stated_decimal_mark = 0;
  char delimiter = ',';
  /// Those of all the table's columns of numbers.
  unsigned table_traits = 0;
};

bool holds_numbers(const CellCounts& counts, const ColumnSetting& setting);
CellType number_cells(const CellCounts& counts, const ColumnSetting& setting);

}  // namespace docfold::api
