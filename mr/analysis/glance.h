#pragma once

#include "mr/analysis/batch_plan.h"

namespace docfold::mr {

/// The one operand of which this expression needs only a glance, as in `typeof x` and `x.getDay()`. Null if none.
std::pair<const Node*, Glance> find_glance(const Node& expression, const Effects& effects);

}  // namespace docfold::mr
