#pragma once

#include "lib/columns/column.h"

namespace docfold::columns {

/// A loaded column, and those below it that some reader wants. At the root, a slot is a row.
class Selection {
 public:
  /// `places` are those of `fields` among the column's own.
  Selection(const Column& column, std::vector<Selection> fields, std::span<const std::size_t> places,
            std::unique_ptr<Selection> items);

  const Column& column() const { return *column_; }
  std::span<const Selection> fields() const { return fields_; }
  /// Null if no array in the column has an item.
  const Selection* items() const { return items_.get(); }

  /// For the code of a shape: its selected fields, in its own order, as places in `fields`.
  std::span<const std::uint16_t> shape(Code code) const {
    return {shapes_.data() + shape_starts_[code], shapes_.data() + shape_starts_[code + 1]};
  }

  /// Appends the payload of the slot's value, with only the selected parts, and returns its type.
  bson::Type write(std::size_t slot, Buffer& out) const;
  /// At the root: the same, over `out`.
  bson::View document(std::size_t row, Buffer& out) const;

 private:
  const Column* column_;
  std::vector<Selection> fields_;
  std::unique_ptr<Selection> items_;
  std::vector<std::uint16_t> shapes_;
  std::vector<std::uint32_t> shape_starts_;
};

}  // namespace docfold::columns
