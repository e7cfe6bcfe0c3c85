#pragma once

#include <optional>

#include "lib/js/syntax/operator.h"
#include "mr/batch/vector.h"

/// Vectors whose values hardly repeat are mostly numbers, and a plain loop over those beats any kernel.
namespace docfold::mr::batch {

/// Sets of the values that have a number of their own.
enum NumberKinds : std::uint8_t {
  Plain = 1,
  /// NumberLong and NumberInt.
  Wrapped = 2,
  Dates = 4,
  PlainOrWrapped = Plain | Wrapped,
  AnyNumber = Plain | Wrapped | Dates,
};

struct NumberList {
  const double* values;
  /// Those that it may have been made from.
  unsigned kinds;
};

/// Nothing unless every value is of one of the wanted kinds.
std::optional<NumberList> as_numbers(Workspace& space, const Vector& values, NumberKinds wanted);

/// The result of a binary operator, if both operands are numbers to it.
std::optional<Vector> operate(Workspace& space, js::Operator op, const Vector& left, const Vector& right);

}  // namespace docfold::mr::batch
