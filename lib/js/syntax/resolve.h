#pragma once

#include "lib/js/syntax/tree.h"

namespace docfold::js {

/// Gives every identifier of a desugared tree its Binding, every scope its list of them, and every jump its target.
/// All uses of one free name share a binding of kind Global. Throws SyntaxError for a name declared twice and for a
/// jump with no target.
void resolve(Tree& tree);

}  // namespace docfold::js
