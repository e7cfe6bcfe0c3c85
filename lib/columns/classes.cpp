// Classes are built from the leaves up. A leaf's classes are its codes. An object starts from its shape, and is refined
// by each selected field: every pair of a class so far and a class of the field gets a number. An array starts from its
// length, and is refined in the same way by each item in turn.
#include "lib/columns/classes.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <map>

namespace docfold::columns {
namespace {

/// Running a function for a class costs several times what running it for a row does.
constexpr std::size_t fewest_rows_in_class = 3;
/// If nearly all of this many slots are different, the rest are not looked at.
constexpr std::size_t sample_size = 2048;
constexpr std::size_t most_distinct_in_sample = 1850;

/// Gives each distinct pair the next number.
class PairNumbers {
 public:
  /// It has room for `most` pairs and one more.
  PairNumbers(Code first_number, std::size_t most) : slots_(std::bit_ceil(2 * most + 2)), next_(first_number) {}

  Code number(Code a, Code b) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    const std::uint64_t pair = (std::uint64_t{a} << 32 | b) + 1;
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = (pair * golden_ratio >> 32) & mask;
    while (slots_[at].first != pair && slots_[at].first != 0) at = (at + 1) & mask;
    if (slots_[at].first == 0) slots_[at] = {pair, next_++};
    return slots_[at].second;
  }

  std::size_t limit() const { return next_; }

 private:
  std::vector<std::pair<std::uint64_t, Code>> slots_;
  Code next_;
};

bool is_hopeless(std::size_t slot, std::size_t classes, std::size_t most) {
  return classes > most || (slot == sample_size && classes > most_distinct_in_sample);
}

}  // namespace

std::size_t SlotClasses::most_worthwhile(const Selection& selection) {
  return selection.column().codes.size() / fewest_rows_in_class;
}

std::optional<SlotClasses> SlotClasses::of(const Selection& selection) {
  return of(selection, most_worthwhile(selection));
}

std::optional<SlotClasses> SlotClasses::of(const Selection& selection, std::size_t most) {
  // This costs nothing, and so comes before any pairing.
  const auto is_too_varied = [most](const Selection& field) {
    return !field.column().has_shapes && field.column().entries.size() > most;
  };
  if (std::ranges::any_of(selection.fields(), is_too_varied)) return std::nullopt;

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

std::optional<SlotClasses> SlotClasses::of_ranks(
    const Selection& selection, std::size_t most,
    FunctionRef<std::optional<std::int64_t>(bson::ValueView entry)> rank_of) {
  const Column& column = selection.column();
  if (column.has_shapes || column.items) return std::nullopt;
  PairNumbers numbers(0, most);
  std::vector<Code> of_codes;
  of_codes.reserve(column.entries.size());
  for (const bson::ValueView entry : column.entries) {
    const std::optional<std::int64_t> rank = rank_of(entry);
    assert(!rank || *rank == static_cast<std::int32_t>(*rank));
    of_codes.push_back(
        numbers.number(rank ? 1 : 0, rank ? static_cast<Code>(*rank) : static_cast<Code>(of_codes.size())));
    if (numbers.limit() > most) return std::nullopt;
  }
  SlotClasses classes({}, numbers.limit());
  classes.owned_.resize(column.codes.size());
  std::ranges::transform(column.codes, classes.owned_.begin(), [&](Code code) { return of_codes[code]; });
  return classes;
}

bool SlotClasses::refine(SlotClasses field, std::size_t most) {
  if (field.limit_ == 1) return true;
  if (limit_ == 1) {
    *this = std::move(field);
    return true;
  }
  const std::span<const Code> outer = by_slot();
  const std::span<const Code> inner = field.by_slot();
  std::vector<Code> refined(outer.size());
  if (limit_ * field.limit_ <= most) {
    const auto width = static_cast<Code>(field.limit_);
    for (std::size_t slot = 0; slot < outer.size(); ++slot) refined[slot] = outer[slot] * width + inner[slot];
    limit_ *= width;
  } else {
    PairNumbers pairs(0, most);
    for (std::size_t slot = 0; slot < outer.size(); ++slot) {
      refined[slot] = pairs.number(outer[slot], inner[slot]);
      if (is_hopeless(slot, pairs.limit(), most)) return false;
    }
    limit_ = pairs.limit();
  }
  owned_ = std::move(refined);
  return true;
}

bool SlotClasses::refine_by_items(const Column& column, const SlotClasses& items, std::size_t most) {
  if (items.limit_ == 1) return true;
  const std::span<const Code> outer = by_slot();
  const std::span<const Code> inner = items.by_slot();
  std::vector<Code> refined(outer.size());
  PairNumbers pairs(static_cast<Code>(limit_), most);
  for (std::size_t slot = 0; slot < outer.size(); ++slot) {
    const std::size_t end = slot + 1 < outer.size() ? column.item_starts[slot + 1] : inner.size();
    Code so_far = outer[slot];
    for (std::size_t item = column.item_starts[slot]; item < end && pairs.limit() <= most; ++item)
      so_far = pairs.number(so_far, inner[item]);
    refined[slot] = so_far;
    if (is_hopeless(slot, pairs.limit(), most)) return false;
  }
  limit_ = pairs.limit();
  owned_ = std::move(refined);
  return true;
}

}  // namespace docfold::columns
