#pragma once

#include <algorithm>

#include "mr/combine/number_accumulators.h"
#include "mr/runtime/machine.h"
#include "mr/runtime/restart.h"

namespace docfold::mr::runtime {

/// The number that a value is to an accumulator of this kind, or NaN. A sum also takes a NumberLong or a NumberInt. A
/// tally may set a count to its first operand, so it takes only what is the same as 0 plus itself.
inline double as_operand(AccumulatorKind kind, JsValue value) {
  if (value.is(Tag::Number))
    return kind != AccumulatorKind::Tally || is_totally_ordered(value.as_number()) ? value.as_number() : NAN;
  const bool is_long = value.is(Tag::Bson) && value.as_bson().is_integer();
  return kind == AccumulatorKind::Sum && is_long ? value.as_bson().to_double() : NAN;
}

/// Starts the job again with less combining, unless that is exact. `slot` is the accumulator, if it is known.
inline void require_exact(bool is_exact, std::size_t slot = 0) {
  if (!is_exact) [[unlikely]] {
    throw Restart{.next = Combining::Operands, .inexact_slot = slot};
  }
}

/// Whether to put this name in a set might change another accumulator.
inline bool is_reserved(const CompiledPass& pass, std::string_view name) {
  return std::ranges::contains(pass.reserved_names, name);
}

/// The map side of a fold: runs the pass's body on a value, and puts its operands in the key's group. See
/// mr/analysis/fold.h. It throws Restart when the data does not fit. Not thread-safe.
class Combiner final : private OperandSink {
 public:
  Combiner(const Executable& reducer, Combining combining, NumberAccumulators& accumulators,
           const Interrupt& interrupt);

  /// The value may be changed to point into this combiner's memory, which lasts until `reset`.
  void fold(GroupTable& table, GroupTable::Group& group, JsValue value);
  /// Takes one operand that the body would have given.
  void take_operand(GroupTable& table, GroupTable::Group& group, std::size_t slot, JsValue operand, JsValue key);
  /// How it takes an accumulator's operands: Ordered if it only logs them.
  AccumulatorKind treatment(std::size_t slot) const {
    return combines_ ? pass_.accumulators[slot - 1].kind : AccumulatorKind::Ordered;
  }

  void reset() { machine_.reset(); }
  CallArena& arena() { return machine_.arena; }

 private:
  void take(std::size_t slot, JsValue operand, JsValue key) override;
  void start_over_on_bail(GroupTable& table, GroupTable::Group& group, const auto& work);
  [[gnu::always_inline]] inline void take_unnamed(std::size_t slot, JsValue operand);

  void take_distinct(std::size_t slot, JsValue operand);

  Machine machine_;
  const CompiledPass& pass_;
  std::vector<JsValue> frame_;
  bool combines_;
  NumberAccumulators& accumulators_;
  GroupTable* table_ = nullptr;
  GroupTable::Group* group_ = nullptr;
};

}  // namespace docfold::mr::runtime
