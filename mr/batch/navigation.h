#pragma once

#include <optional>

#include "mr/batch/lanes.h"

/// Going from objects and arrays to their parts, without making them.
namespace docfold::mr::batch {

/// `objects[keys]`, if the columns or the literal say where that is. Otherwise a kernel has to look.
std::optional<Vector> access(Workspace& space, const Vector& objects, const Vector& keys);

/// For each position in turn: the lanes whose arrays are that long, with their items there. It bails at any other
/// value.
Pieces items_of(Workspace& space, const Piece& arrays);
/// The same for the names that `for…in` gives.
Pieces names_of(Workspace& space, const Piece& objects);

}  // namespace docfold::mr::batch
