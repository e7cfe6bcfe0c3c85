#include "lib/columns/selection.h"

#include <algorithm>

#include "lib/bson/builder.h"

namespace docfold::columns {

Selection::Selection(const Column& column, std::vector<Selection> fields, std::span<const std::size_t> places,
                     std::unique_ptr<Selection> items)
    : column_(&column), fields_(std::move(fields)), items_(std::move(items)) {
  if (!column.has_shapes) return;
  constexpr std::uint16_t left_out = UINT16_MAX;
  std::vector<std::uint16_t> selected(column.fields.size(), left_out);
  for (std::size_t i = 0; i < places.size(); ++i) selected[places[i]] = static_cast<std::uint16_t>(i);
  shape_starts_.push_back(0);
  for (const bson::ValueView entry : column.entries) {
    const std::size_t size = entry.is(shape_type) ? Shape(entry).size() : 0;
    for (std::size_t position = 0; position < size; ++position) {
      if (const std::uint16_t field = selected[Shape(entry)[position]]; field != left_out) shapes_.push_back(field);
    }
    shape_starts_.push_back(static_cast<std::uint32_t>(shapes_.size()));
  }
}

bson::Type Selection::write(std::size_t slot, Buffer& out) const {
  const Code code = column_->codes[slot];
  const bson::ValueView entry = column_->entries[code];
  if (entry.is(shape_type)) {
    bson::Builder object(out);
    for (const std::uint16_t place : shape(code)) {
      const Selection& field = fields_[place];
      object.add(field.column_->name, [&](Buffer& to) { return field.write(slot, to); });
    }
    object.finish();
    return bson::Type::Document;
  }
  if (!entry.is(list_type)) return bson::write(out, entry);
  bson::Builder array(out);
  for (std::uint32_t item = 0; item < list_length(entry); ++item)
    array.push([&](Buffer& to) { return items_->write(column_->item_starts[slot] + item, to); });
  array.finish();
  return bson::Type::Array;
}

bson::View Selection::document(std::size_t row, Buffer& out) const {
  out.clear();
  write(row, out);
  return bson::View(out.data());
}

}  // namespace docfold::columns
