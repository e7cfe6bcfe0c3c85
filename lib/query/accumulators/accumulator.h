#pragma once

#include "lib/query/expression.h"
#include "lib/query/number.h"

namespace docfold::query {

/// `$sum` and its kin, for one group or window: takes values in order, and gives one. It keeps copies of what it needs.
class Accumulator {
 public:
  virtual ~Accumulator() = default;

  /// Throws Error if it cannot take the value, or if what it keeps grows past 100 MiB.
  virtual void add(bson::ValueView value) = 0;
  /// Takes back the earliest value that it has, as a window moves on. If it cannot, it returns false, and is of no
  /// further use.
  virtual bool remove(bson::ValueView /*earliest*/) { return false; }
  /// Asked while it is empty: one that gives the same results, but keeps enough to `remove` any value. Null if there is
  /// none better than itself.
  virtual std::unique_ptr<Accumulator> for_sliding() const { return nullptr; }
  /// Appends the payload of the result so far.
  virtual bson::Type write(Buffer& out) = 0;

  /// For `$sum` and `$avg`, to which totals from elsewhere can be added.
  virtual Sum* sum() { return nullptr; }
};

using AccumulatorPointer = std::unique_ptr<Accumulator>;
/// Gets the key of the group, on which the `n` of `$firstN` and its kin may depend. Many threads may call it.
using AccumulatorMaker = std::function<AccumulatorPointer(bson::ValueView key)>;

/// A compiled accumulator, such as `{$sum: "$price"}`.
struct Accumulation {
  /// What can stand in for a run of its values, so that not all of them need be kept.
  enum class Shortcut { None, Sum, Minimum, Maximum, First, Last };

  /// Gives the value to add for each document.
  Expression operand;
  AccumulatorMaker start;
  Shortcut shortcut = Shortcut::None;
};

/// `$group` refuses an operand that is written as an array, since it looks like several.
enum class ArrayOperand : bool { Refused, Allowed };

/// Nothing if no accumulator has that name. It borrows the operand. Throws Error if that is invalid.
std::optional<Accumulation> compile_accumulator(const bson::Element& operation, const Constants& constants,
                                                ArrayOperand arrays = ArrayOperand::Refused);

}  // namespace docfold::query
