#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace docfold::api {

/// The columns of a table as a tree, since "address.city" is a field of a field, and "tags[0]" an item of an array.
struct ColumnTree {
  static constexpr std::size_t no_column = SIZE_MAX;

  /// An empty name is no column. Throws Error if two are the same.
  static ColumnTree of(std::span<const std::string> names, bool digits_are_positions);

  std::string name = {};
  /// Its place in a row. A node may have children too, for a field that is a plain value only in some rows.
  std::size_t column = no_column;
  bool is_array = false;
  std::vector<ColumnTree> children = {};
};

/// "items.price" for "items[2].price". Columns that differ only in such positions share a type.
std::string without_positions(std::string_view name);

}  // namespace docfold::api
