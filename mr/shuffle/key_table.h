#pragma once

#include <span>

#include "lib/base/buffer.h"
#include "lib/base/pages.h"

namespace docfold::mr {

/// A hash set of keys that lie elsewhere, each after its size as a varint. Open addressing, with linear probing.
class KeyTable {
 public:
  struct Slot {
    /// Null in a free slot.
    char* sized_key = nullptr;
    std::uint64_t hash = 0;
  };

  /// Hashes a key, and starts fetching its slot. With many keys in hand, hash them all before finding the first.
  std::uint64_t hash(std::string_view key) const;

  /// The key's slot. If it is free, the caller must set `sized_key` before the next call.
  Slot& find(std::string_view key, std::uint64_t hash) {
    if (room_ == 0) [[unlikely]] {
      grow();
    }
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

  /// Starts fetching the key that is most likely to have this hash, and what lies just before it.
  void prefetch_key(std::uint64_t hash) const {
    if (slots_.empty()) return;
    const auto key = reinterpret_cast<std::uintptr_t>(slots_[hash & (slots_.size() - 1)].sized_key);
    __builtin_prefetch(std::bit_cast<const char*>(key - 40));
    __builtin_prefetch(std::bit_cast<const char*>(key + 8));
    asm volatile("");  // or GCC finds that the function has no effect, and drops its calls
  }

  /// Whether a lookup is likely to wait for memory.
  bool outgrows_cache() const { return slots_.size() > 2048; }

  std::size_t bytes() const { return slots_.size() * sizeof(Slot); }

 private:
  void grow();

  Pages memory_{nullptr, {0}};
  std::span<Slot> slots_;
  std::size_t room_ = 0;
};

}  // namespace docfold::mr
