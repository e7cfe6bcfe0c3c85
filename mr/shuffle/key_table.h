#pragma once

#include <span>

#include "lib/base/buffer.h"
#include "lib/base/pages.h"

namespace docfold::mr {

/// A hash set of keys that lie elsewhere, each after its size as a varint. Open addressing, with linear probing.
class KeyTable {
 public:
  struct Bucket {
    /// Null in a free bucket.
    char* sized_key = nullptr;
    std::uint64_t hash = 0;
  };

  /// Hashes a key, and starts fetching its bucket. With many keys in hand, hash them all before finding the first.
  std::uint64_t hash(std::string_view key) const;

  void prefetch_bucket(std::uint64_t hash) const {
    if (!buckets_.empty()) __builtin_prefetch(&buckets_[hash & (buckets_.size() - 1)]);
    asm volatile("");  // or GCC finds that the function has no effect, and drops its calls
  }
  /// The key's bucket. If it is free, the caller must set `sized_key` before the next call.
  Bucket& find(std::string_view key, std::uint64_t hash) {
    if (room_ == 0) [[unlikely]] {
      grow();
    }
    const std::size_t mask = buckets_.size() - 1;
    for (std::size_t at = hash & mask;; at = (at + 1) & mask) {
      Bucket& bucket = buckets_[at];
      if (bucket.sized_key == nullptr) {
        bucket.hash = hash;
        --room_;
        return bucket;
      }
      if (const char* stored = bucket.sized_key; bucket.hash == hash && same_bytes(take_sized(stored), key))
        return bucket;
    }
  }

  /// Starts fetching the key that is most likely to have this hash, and what lies just before it.
  void prefetch_key(std::uint64_t hash) const {
    if (buckets_.empty()) return;
    const auto key = reinterpret_cast<std::uintptr_t>(buckets_[hash & (buckets_.size() - 1)].sized_key);
    __builtin_prefetch(std::bit_cast<const char*>(key - prefetched_before_key));
    __builtin_prefetch(std::bit_cast<const char*>(key + prefetched_into_key));
    asm volatile("");
  }

  /// Whether a lookup is likely to wait for memory.
  bool outgrows_cache() const { return buckets_.size() > most_cached_buckets; }

  std::size_t bytes() const { return buckets_.size() * sizeof(Bucket); }

 private:
  /// A group with one accumulator lies before its key, and a short key ends within a few bytes.
  static constexpr std::size_t prefetched_before_key = 40;
  static constexpr std::size_t prefetched_into_key = 8;
  static constexpr std::size_t most_cached_buckets = 2048;

  void grow();

  Pages memory_{nullptr, {0}};
  std::span<Bucket> buckets_;
  std::size_t room_ = 0;
};

}  // namespace docfold::mr
