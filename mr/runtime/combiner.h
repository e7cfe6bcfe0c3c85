#pragma once

#include <algorithm>

#include "mr/combine/number_accumulators.h"
#include "mr/runtime/machine.h"
#include "mr/runtime/restart.h"

namespace docfold::mr::runtime {

/// The number that a value is to an accumulator of this kind, or NaN. A sum also takes a NumberLong or a NumberInt.
inline double as_operand(AccumulatorKind kind, JsValue value) {
  if (value.is(Tag::Number)) return value.as_number();
  const bool is_sum = kind == AccumulatorKind::Sum || kind == AccumulatorKind::Tally;
  return is_sum && value.is(Tag::Bson) && value.as_bson().is_integer() ? value.as_bson().to_double() : NAN;
}

/// Starts the job again without combining, unless that is exact.
inline void require_exact(bool is_exact) {
  if (!is_exact) [[unlikely]] {
    throw Restart{Combining::Operands};
  }
}

/// Whether to put this name in a set might change another accumulator.
inline bool is_reserved(const CompiledPass& pass, std::string_view name) {
  return std::ranges::find(pass.reserved_names, name) != pass.reserved_names.end();
}

/// The map side of a fold: runs the pass's body on a value, and puts its operands in the key's group. See
/// mr/analysis/fold.h. It throws Restart when the data does not fit. Not thread-safe.
class Combiner final : private OperandSink {
 public:
  Combiner(const Executable& reducer, Combining combining, NumberAccumulators& accumulators,
           const Interrupt& interrupt);

  /// The value may be changed to point into this combiner's memory, which lasts until `reset`.
  void fold(GroupTable& table, GroupTable::Group& group, JsValue value);
  /// Whether a tape would note where each number in this value that has an `origin` goes.
  bool follows_origins(JsValue value) const;
  /// Gives a slot an operand, as such a tape says.
  void take_number(GroupTable& table, GroupTable::Group& group, std::size_t slot, double operand);
  void reset() { machine_.reset(); }
  CallArena& arena() { return machine_.arena; }

 private:
  void take(std::size_t slot, JsValue operand, JsValue key) override;
  [[gnu::always_inline]] inline void take_unnamed(std::size_t slot, JsValue operand);

  Machine machine_;
  const CompiledPass& pass_;
  std::vector<JsValue> frame_;
  bool combines_;
  NumberAccumulators& accumulators_;
  GroupTable* table_ = nullptr;
  GroupTable::Group* group_ = nullptr;
};

}  // namespace docfold::mr::runtime
