#pragma once

#include <cassert>
#include <span>
#include <vector>

#include "storage/sort/run.h"

namespace docfold::storage {

/// Sorts entries that lie elsewhere in memory. An entry is a pointer to a sized key, with whatever its owner keeps
/// around it. No key may be a prefix of another.
class KeyIndex {
 public:
  struct KeyPointer {
    const char* sized_key;
    /// Eight bytes of the key, so that sorting seldom follows the pointer.
    std::uint64_t window;

    std::string_view key() const {
      const char* at = sized_key;
      return take_sized(at);
    }
  };

  /// What each entry costs, counting the room to sort it in.
  static constexpr std::size_t bytes_per_entry = 2 * sizeof(KeyPointer);

  void reserve(std::size_t count) { entries_.reserve(count); }
  void add(const char* sized_key) { entries_.push_back({sized_key, 0}); }
  std::size_t size() const { return entries_.size(); }

  /// Entries with equal keys keep the order in which they were added.
  void sort();

  /// These two need it sorted.
  std::span<const KeyPointer> within(const bson::KeyRange& range) const;
  void sample(std::uint64_t total_bytes, std::vector<Run::Sample>& samples) const;

 private:
  std::vector<KeyPointer> entries_;
};

/// Takes the first of the entries, and starts fetching one that is needed soon, since they lie all over memory.
inline const char* take_entry(std::span<const KeyIndex::KeyPointer>& entries) {
  assert(!entries.empty());
  constexpr std::size_t ahead = 8;
  constexpr std::size_t half_cache_line = 32;  // an owner keeps bytes on both sides of the key
  if (entries.size() > ahead) {
    __builtin_prefetch(entries[ahead].sized_key - half_cache_line);
    __builtin_prefetch(entries[ahead].sized_key + half_cache_line);
  }
  return std::exchange(entries, entries.subspan(1)).front().sized_key;
}

}  // namespace docfold::storage
