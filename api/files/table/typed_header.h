#pragma once

#include <functional>
#include <string>

#include "lib/bson/value.h"

namespace docfold::api {

/// What the cells of one column stand for.
struct CellType {
  /// As users are told it, such as "text".
  std::string name = {};
  /// Appends a payload and returns its type. Throws Error if the cell is not of this type.
  std::function<bson::Type(std::string_view cell, Buffer& out)> read = {};
};

CellType text_cells();

/// Takes the type off a name like "zip.string()", as mongoimport spells them. `.auto()` gives one with no `read`.
/// Throws Error if the name has no type that we know.
CellType take_cell_type(std::string& name, char decimal_mark);

}  // namespace docfold::api
