#pragma once

#include <optional>

#include "storage/notes.h"

namespace docfold::storage {

/// A store's folder, held against other openers. RocksDB's own lock comes too late to protect a folder that is not
/// ours, and misses a second opener in this process.
class Folder {
 public:
  enum class Access {
    /// Changes nothing, and shares the folder with other readers.
    Read,
    Write,
    /// Also makes a store, for its owner alone, of a folder that is absent or empty.
    Create,
  };

  /// Throws Error if it is in use, holds something else or has tables that are too new, and has then touched nothing.
  Folder(const std::string& path, Access access);

  /// Canonical.
  const std::string& path() const { return path_; }

  /// The permissions for new files. They are those of the file that carries the lock, so a store stays as private, or
  /// as shared, as its owner has made it.
  unsigned file_mode() const { return file_mode_; }

  /// They are in the file that carries the lock.
  Notes& notes() { return *notes_; }

 private:
  std::string path_;
  unsigned file_mode_ = 0;
  /// The folder itself, which carries the lock if the marker was missing.
  std::optional<File> directory_;
  std::optional<File> marker_;
  std::optional<Notes> notes_;
};

/// Where files wait before they join the store.
inline constexpr std::string_view staging_name = "staging";

}  // namespace docfold::storage
