#pragma once

#include <optional>

#include "lib/query/path_set.h"
#include "mr/analysis/shapes.h"

namespace docfold::mr {

/// The parts of its document that a map function may read.
query::PathSet paths_read(const Node& map);

/// Whether the node is a map function's document: its `this` or its first parameter. `this_owner` is the function
/// whose `this` is in effect there.
bool is_document(const Node& node, const Node& map, const Node* this_owner);

/// If a map function does nothing with its document but to name its fields: their names. It then needs no object.
std::optional<std::vector<std::string>> fields_named(const Node& map);
/// Only those that its text spells out, as in `this.a.b`, even if it also uses all of `a` or of the document. None is
/// read whole. It is empty if the function changes any object, since it may then read what it has put there.
query::PathSet paths_named(const Node& map);

}  // namespace docfold::mr
