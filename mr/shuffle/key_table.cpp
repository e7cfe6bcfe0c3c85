#include "mr/shuffle/key_table.h"

#include <algorithm>

#include "lib/base/hash.h"

namespace docfold::mr {

std::uint64_t KeyTable::hash(std::string_view key) const {
  const std::uint64_t hash = hash_bytes(key);
  if (!slots_.empty()) __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
  return hash;
}

void KeyTable::grow() {
  const std::size_t count = std::max<std::size_t>(16, 2 * slots_.size());
  const Pages old_memory = std::exchange(memory_, allocate_pages(count * sizeof(Slot)));
  const std::span<Slot> old = std::exchange(slots_, {reinterpret_cast<Slot*>(memory_.get()), count});
  std::uninitialized_fill(slots_.begin(), slots_.end(), Slot());
  const std::size_t mask = slots_.size() - 1;
  room_ = (slots_.size() - old.size()) / 2;
  for (const Slot& slot : old) {
    if (slot.sized_key == nullptr) continue;
    std::size_t at = slot.hash & mask;
    while (slots_[at].sized_key != nullptr) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

}  // namespace docfold::mr
