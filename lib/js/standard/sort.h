#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace docfold::js {

/// `Array.prototype.sort`, for both tiers. It is stable, and safe with a comparator that contradicts itself, which
/// std::stable_sort is not. It asks only whether an earlier item belongs after a later one, so the common mistake
/// `return a > b` still sorts.
template <class Item>
void merge_sort(std::span<Item> items, const auto& belongs_after) {
  std::vector<Item> left;
  for (std::size_t width = 1; width < items.size(); width *= 2) {
    for (std::size_t begin = 0; begin + width < items.size(); begin += 2 * width) {
      std::size_t right = begin + width;
      const std::size_t end = std::min(right + width, items.size());
      left.assign(items.data() + begin, items.data() + right);
      std::size_t out = begin;
      for (const Item& earlier : left) {
        while (right < end && belongs_after(earlier, items[right])) items[out++] = items[right++];
        items[out++] = earlier;
      }
    }
  }
}

}  // namespace docfold::js
