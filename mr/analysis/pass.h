#pragma once

#include <optional>

#include "mr/analysis/effects.h"

namespace docfold::mr {

/// If a reducer needs no more of its values than their number, the first, and one pass over them from the front, this
/// rewrites it so that it has no array, and can be fed from the runs however many values there are:
///
///     values.length                                                  Intrinsic::ValueCount
///     values[0]                                                      Intrinsic::FirstValue
///     a loop, `forEach`, `reduce`, `Array.sum` or `Math.max(...)`    Kind::Pass
///
/// Returns the pass, which is null if the reducer has none; or nothing, if it needs the array and has been left alone.
std::optional<Node*> rewrite_as_pass(js::Tree& reducer, const Effects& effects);

}  // namespace docfold::mr
