#pragma once

#include <optional>

#include "storage/notes.h"

namespace docfold::storage {

/// A store's folder, held against every other opener. RocksDB's own lock comes too late to protect a folder that is
/// not ours, and misses a second opener in this process.
class Folder {
 public:
  /// Throws Error if it is in use or holds something else, and has then touched nothing.
  Folder(const std::string& path, bool create_if_missing);

  /// Canonical.
  const std::string& path() const { return path_; }

  /// They are in the file that carries the lock.
  Notes& notes() { return *notes_; }

 private:
  std::string path_;
  std::optional<File> marker_;
  std::optional<Notes> notes_;
};

/// Where files wait before they join the store.
inline constexpr std::string_view staging_name = "staging";

}  // namespace docfold::storage
