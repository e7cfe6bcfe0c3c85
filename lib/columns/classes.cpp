// Classes are built from the leaves up. A leaf's classes are its codes. An object starts from its shape, and is refined
// by each selected field: every pair of a class so far and a class of the field gets a number. An array starts from its
// length, and is refined in the same way by each item in turn.
#include "lib/columns/classes.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <map>

#include "lib/base/numbering.h"

namespace docfold::columns {
namespace {

/// Running a function for a class costs several times what running it for a row does.
constexpr std::size_t fewest_rows_in_class = 3;
/// Up to this many possible pairs for each place, a table of them all is quicker than hashing.
constexpr std::size_t widest_table = 2;

bool has_varied_column(const Selection& selection, std::size_t most) {
  if (!selection.column().has_shapes && selection.column().entries.size() > most) return true;
  if (selection.items() != nullptr && has_varied_column(*selection.items(), most)) return true;
  return std::ranges::any_of(selection.fields(),
                             [most](const Selection& field) { return has_varied_column(field, most); });
}

Code number_of_pair(Numbering<std::uint64_t>& pairs, Code a, Code b) {
  const std::uint64_t pair = std::uint64_t{a} << 32 | b;
  return pairs.number(pair, pair + (std::uint64_t{a} << 16));
}

}  // namespace

std::optional<std::size_t> pair_up(Classes a, Classes b, std::size_t most, Code* paired) {
  const std::size_t size = a.codes.size();
  const std::size_t possible = a.limit * b.limit;
  if (possible > std::max(most, widest_table * size)) {
    Numbering<std::uint64_t> pairs;
    for (std::size_t place = 0; place < size; ++place) {
      paired[place] = number_of_pair(pairs, a.codes[place], b.codes[place]);
      if (are_too_varied(place, pairs.size(), most)) return std::nullopt;
    }
    return pairs.size();
  }
  const auto width = static_cast<Code>(b.limit);
  for (std::size_t place = 0; place < size; ++place) paired[place] = a.codes[place] * width + b.codes[place];
  if (possible <= most) return possible;

  std::vector<Code> from_one(possible);
  Code used = 0;
  for (Code& code : std::span(paired, size)) {
    if (from_one[code] == 0) from_one[code] = ++used;
    code = from_one[code] - 1;
  }
  return used <= most ? std::optional<std::size_t>(used) : std::nullopt;
}

std::optional<SlotClasses> SlotClasses::of(const Selection& selection) {
  return of(selection, selection.column().codes.size() / fewest_rows_in_class);
}

std::optional<SlotClasses> SlotClasses::of(const Selection& selection, std::size_t most) {
  // This costs nothing, and so comes before any pairing.
  if (has_varied_column(selection, most)) return std::nullopt;
  SlotClasses classes = of_entries(selection);
  if (classes.limit_ > most) return std::nullopt;
  for (const Selection& field : selection.fields()) {
    std::optional<SlotClasses> of_field = of(field, most);
    if (!of_field || !classes.refine(*std::move(of_field), most)) return std::nullopt;
  }
  if (selection.items() == nullptr) return classes;
  const std::optional<SlotClasses> of_items = of(*selection.items(), most);
  if (!of_items || !classes.refine_by_items(selection.column(), *of_items, most)) return std::nullopt;
  return classes;
}

/// The column's own codes, but with one class for shapes that agree in their selected fields.
SlotClasses SlotClasses::of_entries(const Selection& selection) {
  const Column& column = selection.column();
  SlotClasses classes(column.codes, column.entries.size());
  if (!column.has_shapes || column.entries.size() == 1) return classes;
  std::map<std::vector<std::uint16_t>, Code> of_shapes;
  std::vector<Code> of_codes;
  Code next = 0;
  for (Code code = 0; code < column.entries.size(); ++code) {
    Code own = next;
    if (column.entries[code].is(shape_type))
      own = of_shapes.try_emplace({selection.shape(code).begin(), selection.shape(code).end()}, next).first->second;
    of_codes.push_back(own);
    if (own == next) ++next;
  }
  classes.limit_ = next;
  classes.owned_.resize(column.codes.size());
  if (next > 1) std::ranges::transform(column.codes, classes.owned_.begin(), [&](Code code) { return of_codes[code]; });
  return classes;
}

bool SlotClasses::refine(SlotClasses field, std::size_t most) {
  if (field.limit_ == 1) return true;
  if (limit_ == 1) {
    *this = std::move(field);
    return true;
  }
  std::vector<Code> refined(by_slot().size());
  const std::optional<std::size_t> limit =
      pair_up({by_slot(), limit_}, {field.by_slot(), field.limit_}, most, refined.data());
  if (!limit) return false;
  limit_ = *limit;
  owned_ = std::move(refined);
  return true;
}

bool SlotClasses::refine_by_items(const Column& column, const SlotClasses& items, std::size_t most) {
  if (items.limit_ == 1) return true;
  const std::span<const Code> outer = by_slot();
  const std::span<const Code> inner = items.by_slot();
  std::vector<Code> refined(outer.size());
  Numbering<std::uint64_t> pairs;
  for (std::size_t slot = 0; slot < outer.size(); ++slot) {
    const bson::ValueView entry = column.at(slot);
    const std::size_t end = column.item_starts[slot] + (entry.is(list_type) ? list_length(entry) : 0);
    Code so_far = outer[slot];
    for (std::size_t item = column.item_starts[slot]; item < end && pairs.size() <= most; ++item)
      so_far = static_cast<Code>(limit_) + number_of_pair(pairs, so_far, inner[item]);
    refined[slot] = so_far;
    if (are_too_varied(slot, limit_ + pairs.size(), most)) return false;
  }
  limit_ += pairs.size();
  owned_ = std::move(refined);
  return true;
}

}  // namespace docfold::columns
