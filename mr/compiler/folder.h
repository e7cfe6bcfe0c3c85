#pragma once

#include "mr/compiler/machine.h"
#include "mr/job/program.h"

namespace docfold::mr::compiler {

/// Integers whose magnitudes add up to less than this can be summed in any order. Folding and reducing each get one
/// such allowance, and the two together stay within 2^53.
inline constexpr double exact_allowance = 0x1p52;

/// The number that a value adds to a sum of integers, or NaN if it is not one.
inline double integer_operand(Value value) {
  if (value.is(Tag::Bson) && value.as_bson().is_integer()) return static_cast<double>(value.as_bson().as_integer());
  const double number = value.is(Tag::Number) ? value.as_number() : NAN;
  return std::abs(number) < exact_allowance && static_cast<double>(static_cast<std::int64_t>(number)) == number ? number
                                                                                                                : NAN;
}

/// Whether the least or the greatest of such values is the same in any order.
inline bool is_plain_number(Value value) {
  return value.is(Tag::Number) && !std::isnan(value.as_number()) &&
         !(value.as_number() == 0 && std::signbit(value.as_number()));
}

/// The map side of a fold: runs the pass's body on a value, and puts its operands in the key's group. See fold.h.
/// It throws Restart when the data does not fit. Not thread-safe.
class Folder {
 public:
  /// `threads` folders share the allowance.
  Folder(const Program& reducer, Combining combining, unsigned threads, const Interrupt& interrupt);

  /// The value may be changed to point into this folder's memory, which lasts until `reset`.
  void fold(GroupTable& table, GroupTable::Group& group, Value value);
  void reset() { machine_.reset(); }
  void renew_allowance() { allowance_ = exact_allowance; }
  Arena& arena() { return machine_.arena; }

  /// What the intrinsic `accumulate` calls.
  void take(std::size_t slot, Accumulator::Kind kind, Value operand, Value name) {
    if (kind != Accumulator::Kind::Sum || !combines_) return take_slow(slot, kind, operand, name);
    double& sum = group_->accumulator(slot);
    const double number = exact(operand);
    sum = std::isnan(sum) ? number : sum + number;
  }

 private:
  double exact(Value operand) {
    const double number = integer_operand(operand);
    allowance_ -= std::abs(number);
    if (!(allowance_ > 0)) throw Restart{Combining::Operands};
    return number;
  }

  void take_slow(std::size_t slot, Accumulator::Kind kind, Value operand, Value name);
  /// Returns where the operand's payload is.
  char* log(std::size_t slot, Value operand, std::optional<std::string_view> name);

  Machine machine_;
  const Pass& pass_;
  std::vector<Value> frame_;
  bool combines_;
  double allowance_;
  GroupTable* table_ = nullptr;
  GroupTable::Group* group_ = nullptr;
  Buffer entry_;
};

}  // namespace docfold::mr::compiler
