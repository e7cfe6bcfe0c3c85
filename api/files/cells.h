#pragma once

#include <string>

#include "lib/bson/value.h"

/// What the text in a cell of a table stands for.
namespace docfold::api {

/// Appends a payload and returns its type. `decimal_mark` is '.' or ','. Throws Error if the text is not of its type.
using CellReader = bson::Type (*)(std::string_view text, char decimal_mark, Buffer& out);

/// A number if the text is one that loses nothing by it; so "007", "+1" and twenty digits stay text.
bson::Type read_any_cell(std::string_view text, char decimal_mark, Buffer& out);

/// Takes the type off a name like "zip.string()". Throws Error if it has none that we know.
CellReader take_cell_type(std::string& name);

/// Whether the text is like "1,5" or "1.234,50".
bool has_decimal_comma(std::string_view text);

}  // namespace docfold::api
