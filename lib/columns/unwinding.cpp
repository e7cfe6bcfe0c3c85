// The items' column takes the place of the arrays', and every other column repeats each slot once for each item.
#include "lib/columns/unwinding.h"

#include <algorithm>
#include <numeric>

namespace docfold::columns {
namespace {

using Slots = std::span<const std::uint32_t>;

Column with_slots(const Selection& selection, Slots slots);

Column with_all_slots(const Selection& selection) {
  std::vector<std::uint32_t> all(selection.column().codes.size());
  std::iota(all.begin(), all.end(), 0);
  return with_slots(selection, all);
}

/// The selected columns, with these slots of theirs.
Column with_slots(const Selection& selection, Slots slots) {
  const Column& source = selection.column();
  Column column{.name = source.name, .entries = source.entries, .has_shapes = source.has_shapes};
  column.codes.resize(slots.size());
  std::ranges::transform(slots, column.codes.begin(), [&](std::uint32_t slot) { return source.codes[slot]; });
  for (const Column& field : source.fields) {
    const auto selected =
        std::ranges::find(selection.fields(), &field, [](const Selection& each) { return &each.column(); });
    column.fields.push_back(selected != selection.fields().end() ? with_slots(*selected, slots) : Column{field.name});
  }
  if (selection.items() == nullptr) return column;
  column.items = std::make_unique<Column>(with_all_slots(*selection.items()));
  for (const std::uint32_t slot : slots) column.item_starts.push_back(source.item_starts[slot]);
  return column;
}

}  // namespace

std::optional<UnwoundRows> unwind(const Selection& rows, std::string_view field) {
  const auto arrays = std::ranges::find(rows.fields(), field,
                                        [](const Selection& each) -> std::string_view { return each.column().name; });
  if (arrays == rows.fields().end() || arrays->items() == nullptr) return std::nullopt;
  const Column& lists = arrays->column();
  const std::size_t items = arrays->items()->column().codes.size();
  const auto is_dropped_or_list = [](bson::ValueView entry) { return entry.is(list_type) || entry.is_nullish(); };
  if (items > most_unwound_rows || !std::ranges::all_of(lists.entries, is_dropped_or_list)) return std::nullopt;

  UnwoundRows unwound{nullptr, lists.item_starts};
  unwound.first_rows.push_back(static_cast<std::uint32_t>(items));
  std::vector<std::uint32_t> row_of_item(items);
  for (std::uint32_t row = 0; row < lists.codes.size(); ++row)
    std::fill(row_of_item.begin() + unwound.first_rows[row], row_of_item.begin() + unwound.first_rows[row + 1], row);

  Column root = with_slots(rows, row_of_item);
  Column& replaced = *std::ranges::find(root.fields, field, &Column::name);
  replaced = Column(std::move(*replaced.items));
  replaced.name = field;
  unwound.segment = std::make_unique<Segment>(std::move(root));
  return unwound;
}

}  // namespace docfold::columns
