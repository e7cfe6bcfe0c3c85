// A most-significant-byte radix sort. Each step finds the first byte in which a slice's windows differ, and deals the
// slice into buckets by that byte. When the windows are all equal, it loads the next eight bytes of each key.
#include "storage/sort/key_index.h"

#include <algorithm>
#include <array>
#include <cassert>

namespace docfold::storage {
namespace {

using KeyPointer = KeyIndex::KeyPointer;

constexpr std::size_t window_size = sizeof(KeyPointer::window);
/// The shift that leaves a window's first byte.
constexpr int first_byte_shift = 8 * (window_size - 1);

constexpr std::size_t smallest_to_deal = 32;
constexpr std::size_t samples_per_run = 256;

struct Slice {
  std::span<KeyPointer> entries;
  /// Where in the keys the windows come from.
  std::size_t offset;
};

/// Returns false if no key reaches that far.
bool load_windows(const Slice& slice) {
  bool reached = false;
  for (KeyPointer& entry : slice.entries) {
    const std::string_view key = entry.key();
    const std::string_view bytes = key.substr(std::min(slice.offset, key.size()), window_size);
    std::array<char, window_size> window{};
    if (bytes.size() < window_size) copy_bytes(window.data(), bytes);
    entry.window = load_ordered(bytes.size() < window_size ? window.data() : bytes.data());
    reached |= !bytes.empty();
  }
  return reached;
}

void insertion_sort(std::span<KeyPointer> entries) {
  for (std::size_t i = 1; i < entries.size(); ++i) {
    const KeyPointer moving = entries[i];
    const auto after_moving = [&](const KeyPointer& other) {
      return other.window != moving.window ? other.window > moving.window : other.key() > moving.key();
    };
    std::size_t at = i;
    for (; at > 0 && after_moving(entries[at - 1]); --at) entries[at] = entries[at - 1];
    entries[at] = moving;
  }
}

void deal(const Slice& slice, int shift, KeyPointer* scratch, std::vector<Slice>& pending) {
  std::array<std::size_t, 256> ends{};
  for (const KeyPointer& entry : slice.entries) ++ends[entry.window >> shift & 0xFF];
  std::size_t begin = 0;
  for (std::size_t& end : ends) {
    if (end > 1) pending.push_back({slice.entries.subspan(begin, end), slice.offset});
    begin += std::exchange(end, begin);
  }
  for (const KeyPointer& entry : slice.entries) scratch[ends[entry.window >> shift & 0xFF]++] = entry;
  std::copy_n(scratch, slice.entries.size(), slice.entries.begin());
}

}  // namespace

void KeyIndex::sort() {
  if (std::ranges::is_sorted(entries_, {}, &KeyPointer::key)) return;
  const auto scratch = std::make_unique_for_overwrite<KeyPointer[]>(entries_.size());
  std::vector<Slice> pending = {{entries_, 0}};
  load_windows(pending.back());
  while (!pending.empty()) {
    Slice slice = pending.back();
    pending.pop_back();
    if (slice.entries.size() < smallest_to_deal) {
      insertion_sort(slice.entries);
      continue;
    }
    std::uint64_t differing = 0;
    for (const KeyPointer& entry : slice.entries) differing |= entry.window ^ slice.entries[0].window;
    if (differing != 0) {
      deal(slice, std::max(0, first_byte_shift - std::countl_zero(differing)), scratch.get(), pending);
    } else {
      slice.offset += window_size;
      if (load_windows(slice)) pending.push_back(slice);
    }
  }
  assert(std::ranges::is_sorted(entries_, {}, &KeyPointer::key));
}

std::span<const KeyPointer> KeyIndex::within(const bson::KeyRange& range) const {
  const auto first_from = [this](std::string_view key) {
    return std::ranges::lower_bound(entries_, key, {}, &KeyPointer::key);
  };
  return {first_from(range.begin), range.end.empty() ? entries_.end() : first_from(range.end)};
}

void KeyIndex::sample(std::uint64_t total_bytes, std::vector<Run::Sample>& samples) const {
  const std::size_t count = std::min(entries_.size(), samples_per_run);
  for (std::size_t i = 0; i < count; ++i)
    samples.push_back({entries_[i * entries_.size() / count].key(), total_bytes / count});
}

}  // namespace docfold::storage
