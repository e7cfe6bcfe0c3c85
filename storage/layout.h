#pragma once

#include <algorithm>
#include <bit>
#include <utility>

#include "storage/catalog.h"

/// Where things are among RocksDB's keys. docs/format.md describes it; any change needs a new format version.
namespace docfold::storage::layout {

inline constexpr std::uint64_t format_version = 2;

/// Every key starts with its range's id, big-endian.
inline constexpr std::size_t prefix_size = 8;

/// The range that holds the format version, the next id, the catalog and the counts. Nearly every batch touches it, so
/// it has a column family of its own: otherwise each flushed file would overlap every collection, and compacting it
/// would rewrite them all.
inline constexpr std::string_view system_family = "catalog";
inline constexpr RangeId system_range{0};
inline constexpr RangeId first_range{1};
inline constexpr std::string_view version_key = "version";
inline constexpr std::string_view syncs_key = "syncs";
inline constexpr std::string_view next_id_key = "next id";
inline constexpr std::string_view feed_key = "feed";
/// Followed by a collection's full name.
inline constexpr std::string_view catalog_prefix = "collection ";

inline constexpr std::string_view count_prefix = "count ";

inline std::string key(RangeId range, std::string_view within = {}) {
  std::string key(prefix_size + within.size(), '\0');
  store(key.data(), std::byteswap(std::to_underlying(range)));
  copy_bytes(key.data() + prefix_size, within);
  return key;
}

/// In the system range: a collection's Counts.
inline std::string count_key(RangeId documents) { return std::string(count_prefix) + key(documents); }

/// A collection's journal changes with it, so it lies in the system family too.
inline constexpr std::uint64_t journal_bit = std::uint64_t{1} << 63;
constexpr RangeId journal_of(RangeId documents) { return RangeId{std::to_underlying(documents) | journal_bit}; }
inline bool is_in_system_family(RangeId range) { return range == system_range || range >= RangeId{journal_bit}; }

/// The first key that is past the range.
inline std::string key_after(RangeId range) { return key(RangeId{std::to_underlying(range) + 1}); }

inline std::string number(std::uint64_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }
/// As a key, so that numbers sort.
inline std::string ordered(std::uint64_t value) { return number(std::byteswap(value)); }
/// Bytes that are lacking count as zeros.
inline std::uint64_t read_number(std::string_view bytes) {
  std::uint64_t value = 0;
  copy_bytes(reinterpret_cast<char*>(&value), bytes.substr(0, sizeof value));
  return value;
}

/// A key about halfway between two others, read as fractions. It is above `low`, and not above `high`.
inline std::string midpoint(std::string_view low, std::string_view high) {
  const auto common = static_cast<std::size_t>(std::ranges::mismatch(low, high).in1 - low.begin());
  const auto next_bytes = [common](std::string_view whole) { return std::byteswap(read_number(whole.substr(common))); };
  Buffer middle(low.substr(0, common));
  middle.append_ordered(next_bytes(high) - (next_bytes(high) - next_bytes(low)) / 2);
  return std::string(std::min(middle.view(), high));
}

}  // namespace docfold::storage::layout
