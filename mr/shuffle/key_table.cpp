#include "mr/shuffle/key_table.h"

#include <algorithm>

#include "lib/base/hash.h"

namespace docfold::mr {

KeyTable::Slot& KeyTable::find(std::string_view key) {
  if (room_ == 0) [[unlikely]] {
    grow();
  }
  const std::uint64_t hash = hash_bytes(key);
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
    Slot& slot = slots_[at];
    if (slot.sized_key == nullptr) {
      slot.hash = hash;
      --room_;
      return slot;
    }
    if (const char* stored = slot.sized_key; slot.hash == hash && same_bytes(take_sized(stored), key)) return slot;
  }
}

void KeyTable::grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(std::max<std::size_t>(16, 2 * slots_.size())));
  const std::size_t mask = slots_.size() - 1;
  room_ = (slots_.size() - old.size()) / 8 * 5;
  for (const Slot& slot : old) {
    if (slot.sized_key == nullptr) continue;
    std::size_t at = slot.hash & mask;
    while (slots_[at].sized_key != nullptr) at = (at + 1) & mask;
    slots_[at] = slot;
  }
}

}  // namespace docfold::mr
