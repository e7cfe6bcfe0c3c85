#pragma once

#include <optional>

#include "mr/script/effects.h"

namespace docfold::mr::compiler {

/// If a reducer needs no more of its values than their number, the first, and one pass over them from the front, this
/// rewrites it so that it has no array, and can be fed from the runs however many values there are. These intrinsics
/// take the place of what it did:
///
///     count    `values.length`
///     first    `values[0]`
///     pass     the loop, `forEach`, `reduce`, `Array.sum` or `Math.max(...)`. Its children are the variable that holds
///              each value, the one for its index or null, and the body. `number` is the index that it starts from.
///
/// Returns the pass, which is null if the reducer has none; or nothing, if it needs the array and has been left alone.
std::optional<js::Node*> rewrite_as_pass(js::Tree& reducer, const Effects& effects);

/// The label by which a rewritten `return` continues the pass. No script can spell it.
inline constexpr std::string_view pass_label = "<pass>";

/// How often a variable is named in some code, leaving out declarations that give it no value.
std::size_t count_uses(const js::Node* code, const js::Binding* variable);

}  // namespace docfold::mr::compiler
