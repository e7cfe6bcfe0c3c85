#pragma once

#include "storage/catalog.h"

/// Where things are among RocksDB's keys. docs/format.md describes it; any change needs a new format version.
namespace docfold::storage::layout {

inline constexpr std::uint64_t format_version = 1;

/// Every key starts with its range's id, big-endian.
inline constexpr std::size_t prefix_size = 8;

/// The range that holds the format version, the next id, the catalog and the counts. Nearly every batch touches it, so
/// it has a column family of its own: otherwise each flushed file would overlap every collection, and compacting it
/// would rewrite them all.
inline constexpr std::string_view system_family = "catalog";
inline constexpr RangeId system_range{0};
inline constexpr std::string_view version_key = "version";
inline constexpr std::string_view next_id_key = "next id";
/// Followed by a collection's full name.
inline constexpr std::string_view catalog_prefix = "collection ";

inline std::string key(RangeId range, std::string_view within = {}) {
  std::string key(prefix_size + within.size(), '\0');
  store(key.data(), __builtin_bswap64(static_cast<std::uint64_t>(range)));
  copy_bytes(key.data() + prefix_size, within);
  return key;
}

/// In the system range: how many documents a collection has.
inline std::string count_key(RangeId documents) { return "count " + key(documents); }

/// The first key that is past the range.
inline std::string key_after(RangeId range) { return key(RangeId{static_cast<std::uint64_t>(range) + 1}); }

inline std::string number(std::uint64_t value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

}  // namespace docfold::storage::layout
