// A most-significant-byte radix sort. Each step finds the first byte in which a slice's windows differ, and deals the
// slice into buckets by that byte. When the windows are all equal, it loads the next eight bytes of each key.
#include "storage/sort/key_index.h"

#include <algorithm>
#include <array>

namespace docfold::storage {
namespace {

using Entry = KeyIndex::Entry;

constexpr std::size_t smallest_to_deal = 32;
constexpr std::size_t samples_per_run = 256;

struct Slice {
  std::span<Entry> entries;
  /// Where in the keys the windows come from.
  std::size_t offset;
};

/// Returns false if no key reaches that far.
bool load_windows(const Slice& slice) {
  bool reached = false;
  for (Entry& entry : slice.entries) {
    const std::string_view key = entry.key();
    const std::string_view bytes = key.substr(std::min(slice.offset, key.size()), 8);
    std::array<char, 8> window{};
    if (bytes.size() < 8) copy_bytes(window.data(), bytes);
    entry.window = load_ordered(bytes.size() < 8 ? window.data() : bytes.data());
    reached |= !bytes.empty();
  }
  return reached;
}

void insertion_sort(std::span<Entry> entries) {
  for (std::size_t i = 1; i < entries.size(); ++i) {
    const Entry moving = entries[i];
    const auto after_moving = [&](const Entry& other) {
      return other.window != moving.window ? other.window > moving.window : other.key() > moving.key();
    };
    std::size_t at = i;
    for (; at > 0 && after_moving(entries[at - 1]); --at) entries[at] = entries[at - 1];
    entries[at] = moving;
  }
}

void deal(const Slice& slice, int shift, Entry* scratch, std::vector<Slice>& pending) {
  std::array<std::size_t, 256> ends{};
  for (const Entry& entry : slice.entries) ++ends[entry.window >> shift & 0xFF];
  std::size_t begin = 0;
  for (std::size_t& end : ends) {
    if (end > 1) pending.push_back({slice.entries.subspan(begin, end), slice.offset});
    begin += std::exchange(end, begin);
  }
  for (const Entry& entry : slice.entries) scratch[ends[entry.window >> shift & 0xFF]++] = entry;
  std::copy_n(scratch, slice.entries.size(), slice.entries.begin());
}

}  // namespace

void KeyIndex::sort() {
  if (std::ranges::is_sorted(entries_, {}, &Entry::key)) return;
  const auto scratch = std::make_unique_for_overwrite<Entry[]>(entries_.size());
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
    for (const Entry& entry : slice.entries) differing |= entry.window ^ slice.entries[0].window;
    if (differing != 0) {
      deal(slice, std::max(0, 56 - std::countl_zero(differing)), scratch.get(), pending);
    } else if (slice.offset += 8; load_windows(slice)) {
      pending.push_back(slice);
    }
  }
}

std::span<const Entry> KeyIndex::within(const bson::KeyRange& range) const {
  const auto first_from = [this](std::string_view key) {
    return std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  };
  return {first_from(range.begin), range.end.empty() ? entries_.end() : first_from(range.end)};
}

void KeyIndex::sample(std::uint64_t total_bytes, std::vector<Run::Sample>& samples) const {
  const std::size_t count = std::min(entries_.size(), samples_per_run);
  for (std::size_t i = 0; i < count; ++i)
    samples.push_back({entries_[i * entries_.size() / count].key(), total_bytes / count});
}

}  // namespace docfold::storage
