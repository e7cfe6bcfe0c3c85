#pragma once

#include <vector>

#include "lib/base/buffer.h"

namespace docfold::mr {

/// A hash set of keys that lie elsewhere, each after its size as a varint. Open addressing, with linear probing.
class KeyTable {
 public:
  struct Slot {
    /// Null in a free slot.
    char* sized_key = nullptr;
    std::uint64_t hash = 0;
  };

  /// The key's slot. If it is free, the caller must set `sized_key` before the next call.
  Slot& find(std::string_view key);

  std::size_t bytes() const { return slots_.size() * sizeof(Slot); }

 private:
  void grow();

  std::vector<Slot> slots_;
  std::size_t room_ = 0;
};

}  // namespace docfold::mr
