#pragma once

#include <array>

#include "lib/base/hash.h"

namespace docfold::bson {

/// A small Bloom filter, which clears most documents of repeated names without comparing any.
class NameFilter {
 public:
  void add(std::string_view name) {
    // Four bits of a hash choose a word, and the next eighteen choose three bits in it.
    const std::uint64_t hash = hash_short(name);
    const auto bit = [hash](int from) { return std::uint64_t{1} << (hash >> from & 63); };
    const std::uint64_t bits = bit(4) | bit(10) | bit(16);
    std::uint64_t& word = seen_[hash % seen_.size()];
    may_have_repeats_ |= (word & bits) == bits;
    word |= bits;
  }
  bool may_have_repeats() const { return may_have_repeats_; }

 private:
  std::array<std::uint64_t, 16> seen_{};
  bool may_have_repeats_ = false;
};

}  // namespace docfold::bson
