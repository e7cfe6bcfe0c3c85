#include "mr/shuffle/key_table.h"

#include <algorithm>

#include "lib/base/hash.h"

namespace docfold::mr {

std::uint64_t KeyTable::hash(std::string_view key) const {
  const std::uint64_t hash = hash_in_memory(key);
  prefetch_bucket(hash);
  return hash;
}

void KeyTable::grow() {
  constexpr std::size_t fewest_buckets = 16;
  const std::size_t count = std::max(fewest_buckets, 2 * buckets_.size());
  const Pages old_memory = std::exchange(memory_, allocate_pages(count * sizeof(Bucket)));
  const std::span<Bucket> old = std::exchange(buckets_, {reinterpret_cast<Bucket*>(memory_.get()), count});
  std::uninitialized_fill(buckets_.begin(), buckets_.end(), Bucket());
  const std::size_t mask = buckets_.size() - 1;
  room_ = (buckets_.size() - old.size()) / 2;
  for (const Bucket& bucket : old) {
    if (bucket.sized_key == nullptr) continue;
    std::size_t at = bucket.hash & mask;
    while (buckets_[at].sized_key != nullptr) at = (at + 1) & mask;
    buckets_[at] = bucket;
  }
}

}  // namespace docfold::mr
