#pragma once

#include <optional>

#include "lib/columns/selection.h"

namespace docfold::columns {

/// A number for each slot, which two slots share only if their selected parts are the same to the bit. A pure function
/// of those parts so needs to run only once for each class.
class SlotClasses {
 public:
  /// Nothing if there would be too many classes for that to pay. It borrows the selection's columns.
  static std::optional<SlotClasses> of(const Selection& selection);

  /// The same by only those fields that have few values and are no arrays. It lists the others in `left_out`.
  static std::optional<SlotClasses> of_simple_fields(const Selection& selection,
                                                     std::vector<std::string_view>& left_out);

  /// Every class is below this. Some may be unused.
  std::size_t limit() const { return limit_; }
  std::span<const Code> by_slot() const { return owned_.empty() ? borrowed_ : std::span<const Code>(owned_); }

 private:
  SlotClasses(std::span<const Code> codes, std::size_t limit) : borrowed_(codes), limit_(limit) {}

  static std::optional<SlotClasses> of(const Selection& selection, std::size_t most);
  static SlotClasses of_entries(const Selection& selection);
  [[nodiscard]] bool refine(SlotClasses field, std::size_t most);
  [[nodiscard]] bool refine_by_items(const Column& column, const SlotClasses& items, std::size_t most);

  std::span<const Code> borrowed_;
  std::vector<Code> owned_;
  std::size_t limit_;
};

}  // namespace docfold::columns
