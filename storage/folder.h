#pragma once

#include <mutex>
#include <optional>

#include "storage/notes.h"

namespace docfold::storage {

/// A store's folder, held against other writers. RocksDB's own lock comes too late to protect a folder that is not
/// ours, and misses a second opener in this process.
///
/// Readers open it beside the writer. They take RocksDB's manifest and then its logs, which give one past state if the
/// writer deletes no file while they are there, and adds no table behind the logs' back while they are opening.
class Folder {
 public:
  enum class Access {
    /// Changes nothing, and shares the folder with anyone.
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

  /// Whether any other opener is reading it.
  bool has_readers() const;
  /// A reader opens the store within this, and the writer adds tables within it. Each waits for the other.
  void keep_tables_steady(FunctionRef<void()> work);

 private:
  void lock(File& file) const;

  std::string path_;
  bool writes_;
  unsigned file_mode_ = 0;
  /// The folder itself, which carries the lock if the marker was missing.
  std::optional<File> directory_;
  std::optional<File> marker_;
  std::optional<Notes> notes_;
  /// A lock on a byte is the whole opener's, so its threads take turns.
  std::mutex steady_mutex_;
};

/// Where files wait before they join the store.
inline constexpr std::string_view staging_name = "staging";

}  // namespace docfold::storage
