#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/columns/selection.h"

namespace docfold::columns {

/// Whether to stop looking for classes, having found so many up to this place in a list.
inline bool are_too_varied(std::size_t place, std::size_t classes, std::size_t most) {
  // If nearly all of a sample are different, the rest are not looked at.
  constexpr std::size_t sample_size = 2048;
  constexpr std::size_t most_in_sample = 1850;
  return classes > most || (place == sample_size && classes > most_in_sample);
}

/// A code for each place in a list. Every one is below `limit`, and some below it may be unused.
struct Classes {
  std::span<const Code> codes;
  std::size_t limit;
};

/// Writes a code for each place, which two share only if they agree in both. Returns the limit of those codes, or
/// nothing if it would be over `most`.
std::optional<std::size_t> pair_up(Classes a, Classes b, std::size_t most, Code* paired);

/// A number for each slot, which two slots share only if their selected parts are the same to the bit. A pure function
/// of those parts so needs to run only once for each class.
class SlotClasses {
 public:
  /// Nothing if there would be too many classes for that to pay. It borrows the selection's columns.
  static std::optional<SlotClasses> of(const Selection& selection);
  /// The same with a limit of one's own.
  static std::optional<SlotClasses> of(const Selection& selection, std::size_t most);

  std::size_t limit() const { return limit_; }
  std::span<const Code> by_slot() const { return owned_.empty() ? borrowed_ : std::span<const Code>(owned_); }

 private:
  SlotClasses(std::span<const Code> codes, std::size_t limit) : borrowed_(codes), limit_(limit) {}
  static SlotClasses of_entries(const Selection& selection);
  /// Each splits the classes by those of a part, and gives false if there would be too many.
  [[nodiscard]] bool refine(SlotClasses field, std::size_t most);
  [[nodiscard]] bool refine_by_items(const Column& column, const SlotClasses& items, std::size_t most);

  std::span<const Code> borrowed_;
  std::vector<Code> owned_;
  std::size_t limit_;
};

}  // namespace docfold::columns
