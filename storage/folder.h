#pragma once

#include <optional>

#include "lib/base/file.h"

namespace docfold::storage {

/// A store's folder, held against every other opener. RocksDB's own lock comes too late to protect a folder that is
/// not ours, and misses a second opener in this process.
///
/// The file that carries the lock also notes how many times the store has been synced. RocksDB takes a log that is
/// missing, or whose end is unreadable, for one that a crash cut short. The note tells the two apart.
class Folder {
 public:
  /// Throws Error if it is in use or holds something else, and has then touched nothing.
  Folder(const std::string& path, bool create_if_missing);

  /// Canonical.
  const std::string& path() const { return path_; }

  /// The store was synced at least this often.
  std::uint64_t noted_syncs() const;
  /// Call it after the sync. The note need not be durable, since an older one only notices less.
  void note_syncs(std::uint64_t count);

 private:
  std::string path_;
  std::optional<File> marker_;
};

/// Where files wait before they join the store.
inline constexpr std::string_view staging_name = "staging";

}  // namespace docfold::storage
