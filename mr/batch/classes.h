#pragma once

#include <optional>

#include "mr/analysis/batch_plan.h"
#include "mr/batch/vector.h"

/// Which of a vector's values are the same, so that whatever is pure need be done for only one of them. Each function
/// gives nothing if too few are for that to pay.
namespace docfold::mr::batch {

/// Whether no script could tell them apart.
bool is_same_value(JsValue a, JsValue b);

std::optional<Classes> classify(Workspace& space, const Vector& values);
/// For code that takes only this glance at them.
std::optional<Classes> classify(Workspace& space, const Vector& values, const Glance& glance);
/// Of the places that agree in both.
std::optional<Classes> pair_up(Workspace& space, const std::optional<Classes>& a, const std::optional<Classes>& b);

inline Classes or_one_each(Workspace& space, const std::optional<Classes>& classes, std::size_t size) {
  return classes ? *classes : Classes{space.counting(size), size};
}

/// Calls `visit` with each class that is used, and its first place, in the order of those.
void for_each_class(Workspace& space, const Classes& classes, const auto& visit) {
  if (space.is_counting(classes.codes.data())) {
    for (const Code code : classes.codes) visit(code, code);
    return;
  }
  bool* is_seen = space.filled(classes.limit, false);
  for (std::size_t place = 0, unseen = classes.limit; place < classes.codes.size() && unseen > 0; ++place) {
    const Code code = classes.codes[place];
    if (is_seen[code]) continue;
    is_seen[code] = true;
    --unseen;
    visit(code, place);
  }
}

}  // namespace docfold::mr::batch
