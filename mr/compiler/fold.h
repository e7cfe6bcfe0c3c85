// Fold combining.
//
// A reducer is never fed its own result. But many are folds: all that their pass does is work out operands from each
// value alone, and put them into accumulators that it does not otherwise look at.
//
//     values.forEach(v => { if (v.ok) result.total += v.price * v.count; });
//                                     ~~~~~~~~~~~~    ~~~~~~~~~~~~~~~~~
//                                     accumulator     operand
//
// For a fold, a worker runs the pass's body on each value as it is emitted, and keeps only the operands (`Folder`).
// Reducing later runs the whole reducer once, with a pass that applies those operands by the reducer's own statements
// (`PassRun`). Operands that stay in input order give the same result by construction. Sums of integers, minima and
// maxima do not depend on order, so they are also combined on the spot, under guards that make that exact.
//
// A table leaves each key's first value as it is. A key with one value needs that, and so does `values[0]`.
#pragma once

#include "mr/compiler/code.h"
#include "mr/script/effects.h"

namespace docfold::mr::compiler {

struct FoldPlan {
  struct Update {
    Accumulator::Kind kind;
    /// The accumulator, and the statement that updates it. Both may use the intrinsics `operand` and `name`.
    js::Node* target;
    js::Node* apply;
  };

  /// By slot, from 1.
  std::vector<Update> updates;
  bool may_combine = true;
};

/// If the pass that `rewrite_as_pass` gave is a fold, this replaces each update in it with the intrinsic `accumulate`,
/// whose `number` is the slot, and whose children are the operand and, for a tally, the name.
std::optional<FoldPlan> rewrite_as_fold(js::Tree& reducer, js::Node* pass, const Effects& effects);

}  // namespace docfold::mr::compiler
