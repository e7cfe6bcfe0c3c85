#include "mr/runtime/column_values.h"

#include <algorithm>

#include "mr/runtime/bridge.h"

namespace docfold::mr::runtime {

ColumnValues::ColumnValues(const columns::Selection& selection, bool is_in_array)
    : selection_(&selection),
      codes_(selection.column().codes.data()),
      name_(selection.column().name),
      is_in_array_(is_in_array) {
  for (const columns::Selection& field : selection.fields()) {
    fields_.emplace_back(field, is_in_array);
    has_index_names_ |= !field.column().name.empty() && is_digit(field.column().name.front());
  }
  if (selection.items() != nullptr) items_ = std::make_unique<ColumnValues>(*selection.items(), true);
}

void ColumnValues::decode_entries() {
  if (column().entries.size() * 4 <= column().codes.size() * 3) {
    constants_.reserve(column().entries.size());
    for (columns::Code code = 0; code < column().entries.size(); ++code) constants_.push_back(constant_of(code));
  }
  for (ColumnValues& field : fields_) field.decode_entries();
  if (items_) items_->decode_entries();
}

const ColumnValues* ColumnValues::field(std::string_view name) const {
  const auto found = std::ranges::find(fields_, name, &ColumnValues::name_);
  return found != fields_.end() ? &*found : nullptr;
}

JsValue ColumnValues::rarer_constant(bson::ValueView entry) const {
  const bool is_made = entry.is_container() || entry.is(columns::shape_type) || entry.is(columns::list_type);
  if (is_made || !entry || entry.is(bson::Type::Date)) return JsValue::of(Tag::Unset);
  const JsValue value = constant_from_bson(entry);
  return value.is(Tag::Bson) && is_in_array_ ? JsValue::of(Tag::Unset) : value;
}

JsValue ColumnValues::make(CallArena& arena, std::size_t slot) const {
  const columns::Code code = codes_[slot];
  const bson::ValueView entry = selection_->column().entries[code];
  if (entry.is(columns::shape_type)) return make_object(arena, slot, code);
  if (entry.is(columns::list_type)) return make_array(arena, slot, columns::list_length(entry));
  return from_bson(arena,
                   is_in_array_ && entry ? bson::ValueView(entry.type(), arena.copy(entry.payload()).data()) : entry);
}

JsValue ColumnValues::make_object(CallArena& arena, std::size_t slot, columns::Code code) const {
  const std::span<const std::uint16_t> shape = selection_->shape(code);
  if (has_index_names_) [[unlikely]] {
    const JsValue object = new_object(arena);
    for (const std::uint16_t place : shape) {
      const JsValue value = fields_[place].read(arena, slot);
      object.as_object().slot(arena, fields_[place].name_) = value;
    }
    return object;
  }
  auto* properties = arena.make_array<Property>(shape.size());
  for (std::size_t position = 0; position < shape.size(); ++position) {
    const ColumnValues& field = fields_[shape[position]];
    properties[position].name = field.name_;
    properties[position].value = field.read(arena, slot);
  }
  return JsValue::object(arena.make<Object>(properties, static_cast<std::uint32_t>(shape.size())));
}

JsValue ColumnValues::make_array(CallArena& arena, std::size_t slot, std::uint32_t length) const {
  auto* items = arena.make_array<JsValue>(length);
  for (std::uint32_t index = 0; index < length; ++index)
    items[index] = items_->read(arena, selection_->column().item_starts[slot] + index);
  return JsValue::array(arena.make<Array>(items, length));
}

}  // namespace docfold::mr::runtime
