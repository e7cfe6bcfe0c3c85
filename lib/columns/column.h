#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "lib/columns/layout.h"

namespace docfold::columns {

using Code = std::uint32_t;

/// The fields of an entry of `shape_type`, as places among its column's children.
class Shape {
 public:
  explicit Shape(bson::ValueView entry) : bytes_(entry.data()) {}

  std::size_t size() const { return (load<std::uint32_t>(bytes_) - bson::length_size) / sizeof(std::uint16_t); }
  std::size_t operator[](std::size_t position) const {
    return load<std::uint16_t>(bytes_ + bson::length_size + position * sizeof(std::uint16_t));
  }

 private:
  const char* bytes_;
};

/// Of an entry of `list_type`.
inline std::uint32_t list_length(bson::ValueView entry) {
  return load<std::uint32_t>(entry.data() + bson::length_size);
}

/// One column of a segment, in memory. A field's column has a slot for each of its parent's, with the missing value
/// where the parent lacks the field. An items' column has a slot for each item.
struct Column {
  std::string name;
  std::size_t chunk_number = 0;
  std::vector<Column> fields;
  std::unique_ptr<Column> items;

  // The rest is empty until the column is loaded.

  /// By code. They point into the chunk, or into `unpacked`.
  std::vector<bson::ValueView> entries;
  /// By slot.
  std::vector<Code> codes;
  /// By slot, where its items start. Only if there is an items' column.
  std::vector<std::uint32_t> item_starts;
  bool has_shapes = false;
  /// In bytes of payload.
  std::size_t largest_entry = 0;
  std::string chunk;
  std::unique_ptr<std::uint64_t[]> unpacked;

  bool is_loaded() const { return !entries.empty(); }
  bson::ValueView at(std::size_t slot) const { return entries[codes[slot]]; }

  /// Decodes `chunk`, which it trusts. For a field, `parent` is loaded and has this column at `place`.
  void decode(const Column* parent, std::size_t place);
};

}  // namespace docfold::columns
