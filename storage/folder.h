#pragma once

#include <optional>

#include "lib/base/file.h"

namespace docfold::storage {

/// A store's folder, held against every other opener. RocksDB's own lock comes too late to protect a folder that is
/// not ours, and misses a second opener in this process.
///
/// RocksDB takes a log or a manifest whose end is missing or unreadable for one that a crash cut short, and goes back
/// in time. So the file that carries the lock also has notes of how far each was synced, which tell the two apart.
/// A note need not be durable, since an older one only notices less.
class Folder {
 public:
  /// Throws Error if it is in use or holds something else, and has then touched nothing.
  Folder(const std::string& path, bool create_if_missing);

  /// Canonical.
  const std::string& path() const { return path_; }

  /// The store was synced at least this often.
  std::uint64_t noted_syncs() const;
  /// Call it after the sync.
  void note_syncs(std::uint64_t count);

  /// Whether the manifest that was last noted has lost or changed any of the bytes that it had then.
  bool has_damaged_manifest() const;
  /// Call it once so many bytes of the current manifest are synced. Safe to call from many threads.
  void note_manifest(std::uint64_t number, std::uint64_t size);

 private:
  std::string path_;
  std::optional<File> marker_;
};

/// Where files wait before they join the store.
inline constexpr std::string_view staging_name = "staging";

}  // namespace docfold::storage
