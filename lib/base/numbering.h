#pragma once

#include <cstdint>
#include <vector>

namespace docfold {

/// Gives each distinct key the next number, from 0. A key has `==`, and is small enough to copy.
template <class Key>
class Numbering {
 public:
  /// Equal keys must have equal hashes. They need not be well mixed.
  std::uint32_t number(const Key& key, std::uint64_t hash) {
    if (2 * keys_.size() >= places_.size()) [[unlikely]] {
      grow();
    }
    const auto mixed = static_cast<std::uint32_t>((hash ^ hash >> 32) * golden_ratio >> 32);
    const std::size_t mask = places_.size() - 1;
    for (std::size_t at = mixed >> shift_;; at = (at + 1) & mask) {
      Place& place = places_[at];
      if (place.number == none) {
        place = {mixed, static_cast<std::uint32_t>(keys_.size())};
        keys_.push_back(key);
        return place.number;
      }
      if (place.hash == mixed && keys_[place.number] == key) return place.number;
    }
  }

  std::size_t size() const { return keys_.size(); }

 private:
  static constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  static constexpr std::uint32_t none = UINT32_MAX;
  struct Place {
    std::uint32_t hash = 0;
    std::uint32_t number = none;
  };

  void grow() {
    shift_ -= places_.empty() ? 8 : 2;
    std::vector<Place> larger(std::size_t{1} << (32 - shift_));
    for (const Place& place : places_) {
      if (place.number == none) continue;
      std::size_t at = place.hash >> shift_;
      while (larger[at].number != none) at = (at + 1) & (larger.size() - 1);
      larger[at] = place;
    }
    places_.swap(larger);
  }

  std::vector<Place> places_;
  std::vector<Key> keys_;
  /// What is left of a hash is its first place.
  int shift_ = 32;
};

}  // namespace docfold
