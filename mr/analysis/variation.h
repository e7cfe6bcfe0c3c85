#pragma once

#include "mr/analysis/shapes.h"

namespace docfold::mr {

/// Why the function may draw on chance or the clock, such as "it uses Math.random". Empty if it names no way to.
std::string why_it_varies(const Node* function);

}  // namespace docfold::mr
