#pragma once

#include <cstdint>
#include <string>

namespace docfold::storage {

/// RocksDB's `format_version` for tables. Its default rises with its releases, and this is the newest that 7.8 reads,
/// so that a store moves between systems.
inline constexpr std::uint32_t table_format = 5;

/// Throws Error (UnsupportedFormat) if a table in the folder has a newer format. RocksDB would report it as damage, and
/// only once it came to read that table.
void refuse_newer_tables(const std::string& folder);

}  // namespace docfold::storage
