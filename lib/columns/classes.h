#pragma once

#include <optional>

#include "lib/base/function_ref.h"
#include "lib/columns/selection.h"

namespace docfold::columns {

/// A number for each slot, which two slots share only if their selected parts are the same to the bit. A pure function
/// of those parts so needs to run only once for each class.
class SlotClasses {
 public:
  /// Nothing if there would be too many classes for that to pay. It borrows the selection's columns.
  static std::optional<SlotClasses> of(const Selection& selection);

  /// The same with a limit of one's own.
  static std::optional<SlotClasses> of(const Selection& selection, std::size_t most);
  static std::size_t most_worthwhile(const Selection& selection);

  // The parts of that, for code that tells fewer slots apart.

  /// By the column's own entries alone, whatever lies below them.
  static SlotClasses of_entries(const Selection& selection);
  /// Entries of one rank, such as dates by their day, share a class. One without a rank has its own. Ranks fit in
  /// 32 bits.
  static std::optional<SlotClasses> of_ranks(const Selection& selection, std::size_t most,
                                             FunctionRef<std::optional<std::int64_t>(bson::ValueView entry)> rank_of);
  /// Splits the classes by those of a field. It changes nothing, and gives false, if there would be too many.
  [[nodiscard]] bool refine(SlotClasses field, std::size_t most);

  /// Every class is below this. Some may be unused.
  std::size_t limit() const { return limit_; }
  std::span<const Code> by_slot() const { return owned_.empty() ? borrowed_ : std::span<const Code>(owned_); }

 private:
  SlotClasses(std::span<const Code> codes, std::size_t limit) : borrowed_(codes), limit_(limit) {}

  [[nodiscard]] bool refine_by_items(const Column& column, const SlotClasses& items, std::size_t most);

  std::span<const Code> borrowed_;
  std::vector<Code> owned_;
  std::size_t limit_;
};

}  // namespace docfold::columns
