#pragma once

#include <numeric>
#include <span>
#include <unordered_map>

#include "lib/columns/classes.h"
#include "mr/runtime/column_values.h"

/// Running a function on many inputs at once: see mr/analysis/batch_plan.h. Each input is a *lane*.
///
/// A batch is all or nothing. Whatever it cannot do, or would do slowly, it calls `bail`, and the caller then runs each
/// input by itself.
namespace docfold::mr::batch {

using columns::Classes;
using columns::Code;
using runtime::bail;
using runtime::CallArena;
using runtime::ColumnValues;
using runtime::JsValue;
using runtime::require;
using runtime::Tag;

/// Places in a list, in any order.
using Places = std::span<const std::uint32_t>;

/// The memory of one segment's batches. Not thread-safe.
class Workspace {
 public:
  /// Forgets the segment before, and all that was made for it.
  void reset() {
    arena_.reset();
    counting_ = {};
    zeros_ = {};
    column_classes_.clear();
  }

  /// For values that are read from columns. Throws Arena::Full past the limit, as `make` does.
  CallArena& arena() { return arena_; }
  /// Not initialised.
  template <class Item>
  Item* make(std::size_t count) {
    return arena_.make_array<Item>(count);
  }
  template <class Item>
  Item* filled(std::size_t count, Item item) {
    Item* items = make<Item>(count);
    std::fill_n(items, count, item);
    return items;
  }

  /// Room that lasts until the next call.
  std::uint32_t* scratch(std::size_t count) {
    if (count > scratch_.size()) scratch_.resize(count);
    return scratch_.data();
  }

  /// 0, 1, 2 and so on. Gathering by these, or from them, costs nothing.
  Places counting(std::size_t count) {
    if (count > counting_.size()) {
      auto* numbers = make<std::uint32_t>(count);
      std::iota(numbers, numbers + count, 0);
      counting_ = {numbers, count};
    }
    return counting_.first(count);
  }
  Places zeros(std::size_t count) {
    if (count > zeros_.size()) zeros_ = {filled<std::uint32_t>(count, 0), count};
    return zeros_.first(count);
  }
  bool is_counting(const std::uint32_t* places) const { return places == counting_.data(); }

  template <class Item>
  const Item* gather(const Item* items, Places places) {
    if (is_counting(places.data())) return items;
    if constexpr (std::is_same_v<Item, std::uint32_t>) {
      if (is_counting(items)) return places.data();
    }
    Item* gathered = make<Item>(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) gathered[i] = items[places[i]];
    return gathered;
  }

  /// Those of a column's slots, with all that is selected below them. They are worked out once.
  const std::optional<columns::SlotClasses>& classes_of(const ColumnValues& column) {
    const auto [entry, is_new] = column_classes_.try_emplace(&column);
    if (is_new) entry->second = columns::SlotClasses::of(column.selection());
    return entry->second;
  }

 private:
  static constexpr std::size_t limit = std::size_t{48} << 20;

  CallArena arena_{limit};
  std::vector<std::uint32_t> scratch_;
  Places counting_;
  Places zeros_;
  std::unordered_map<const ColumnValues*, std::optional<columns::SlotClasses>> column_classes_;
};

}  // namespace docfold::mr::batch
