#pragma once

#include "lib/js/syntax/tree.h"

namespace docfold::mr {

/// Why the function may draw on chance or the clock, such as "it uses Math.random". Empty if it cannot.
std::string why_it_varies(const js::Node* function);

}  // namespace docfold::mr
