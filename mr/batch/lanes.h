#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "mr/batch/vector.h"

namespace docfold::mr::batch {

/// The lanes that are running some code, in rising order. A vector that the code gives has a value for each.
using Lanes = std::span<const std::uint32_t>;

struct Piece {
  Lanes lanes;
  Vector values;
};
/// What branches or rounds of a loop have given. Where two have a lane, the later counts.
using Pieces = std::vector<Piece>;

/// The value of each of these lanes. Some piece has it.
Vector resolve(Workspace& space, std::span<const Piece> pieces, Lanes lanes);

/// The two have no lane in common.
Lanes unite(Workspace& space, Lanes a, Lanes b);
Lanes without(Workspace& space, Lanes lanes, Lanes others);

/// The items at whose places `keeps` holds.
Places filter(Workspace& space, Places items, const auto& keeps) {
  auto* kept = space.make<std::uint32_t>(items.size());
  std::size_t count = 0;
  // By way of a mask: to store where the last test says would make each test wait for the one before.
  constexpr std::size_t mask_bits = 64;
  for (std::size_t first = 0; first < items.size(); first += mask_bits) {
    std::uint64_t mask = 0;
    for (std::size_t place = std::min(items.size(), first + mask_bits); place-- > first;)
      mask = 2 * mask + (keeps(place) ? 1 : 0);
    for (; mask != 0; mask &= mask - 1) kept[count++] = items[first + static_cast<std::size_t>(std::countr_zero(mask))];
  }
  return count < items.size() ? Places(kept, count) : items;
}

/// What one statement gave on one occasion: emits, or the operands of an accumulator.
struct Yield {
  Lanes lanes;
  Vector keys;
  Vector values;
  /// The accumulator's.
  Vector slots;
};

/// Puts yields in the order in which running one lane after another would have made them. A lane may then come several
/// times. There is at least one, and none is empty.
Yield in_order(Workspace& space, std::span<const Yield> yields);

}  // namespace docfold::mr::batch
