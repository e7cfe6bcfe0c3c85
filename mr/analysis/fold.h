// Fold combining.
//
// A reducer is never fed its own result. But many are folds: all that their pass does is work out operands from each
// value alone, and put them into accumulators that it does not otherwise look at.
//
//     values.forEach(v => { if (v.ok) result.total += v.price * v.count; });
//                                     ~~~~~~~~~~~~    ~~~~~~~~~~~~~~~~~
//                                     accumulator     operand
//
// For a fold, a worker runs the pass's body on each value as it is emitted, and keeps only the operands (`Combiner`).
// Reducing later runs the whole reducer once, with a pass that applies those operands by the reducer's own statements
// (`PassRun`). Operands that stay in input order give the same result by construction. Sums of integers, minima and
// maxima do not depend on order, so they are also combined on the spot, under guards that make that exact.
//
// A table leaves each key's first value as it is. A key with one value needs that, and so does `values[0]`.
#pragma once

#include "mr/analysis/effects.h"
#include "mr/combine/accumulator_kind.h"

namespace docfold::mr {

/// For an update that keeps the best of its operands: which is best, when their ranks are numbers or dates. Of operands
/// that follow each other, only the best has any effect.
struct Preference {
  bool for_greatest;
  /// Of two that tie.
  bool for_later;
};

/// One statement of a fold that updates an accumulator.
struct FoldUpdate {
  AccumulatorKind kind;
  /// The variable or the property that is the accumulator. If its operands are named, the object that holds those.
  const Node* place;
  /// Reads the accumulator, and updates it. Both may use Intrinsic::Operand and Intrinsic::TallyKey. For a set,
  /// `current` is its constant, or else the Set or the array.
  Node* current;
  Node* apply;
  /// Sets it to Intrinsic::Operand. Only for a sum that no other accumulator can be or reach.
  Node* assign = nullptr;
  /// Only if no other accumulator can be or reach this one. An operand's rank is the Accumulate's key, or else itself.
  std::optional<Preference> preference = {};
};

struct FoldPlan {
  /// By slot, from 1.
  std::vector<FoldUpdate> updates;
  /// Whether the accumulators are sure not to overlap in ways that need their order.
  bool may_combine = true;
  /// That holds only while no set is given one of these names, which could be an accumulator's or lead to one.
  std::vector<std::string> reserved_names;
};

/// If the passes that `rewrite_as_passes` gave are all folds, this replaces each update in them with a
/// Kind::Accumulate.
std::optional<FoldPlan> rewrite_as_fold(js::Tree& reducer, Nodes passes, const Effects& effects);

}  // namespace docfold::mr
