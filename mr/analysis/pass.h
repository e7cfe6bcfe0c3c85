#pragma once

#include <optional>

#include "mr/analysis/effects.h"

namespace docfold::mr {

/// If a reducer needs no more of its values than their number, the first, and passes over them from the front, this
/// rewrites it so that it has no array, and can be fed from the runs however many values there are:
///
///     values.length                                                  Intrinsic::ValueCount
///     values[0]                                                      Intrinsic::FirstValue
///     a loop, `forEach`, `reduce`, `Array.sum` and their kin         Kind::Pass
///
/// Returns the passes, in order; or nothing, if it needs the array or more passes than `most`, and has been left alone.
/// Each pass gets copies of the values, so several are right only if none of them can change one.
std::optional<std::vector<Node*>> rewrite_as_passes(js::Tree& reducer, const Effects& effects, std::size_t most);

}  // namespace docfold::mr
