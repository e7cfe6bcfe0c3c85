#pragma once

#include "lib/js/syntax/tree.h"

namespace docfold::js {

/// Rewrites patterns, default and rest parameters, templates, `?.`, logical assignment and classes in terms of simpler
/// nodes, and moves function declarations to the top of their blocks. Afterwards, every declared name is a plain
/// identifier, and so is the target of every for-in and for-of. Arrows, `let`, spreads and for-of stay.
void desugar(Tree& tree);

}  // namespace docfold::js
