#pragma once

#include <span>

#include "lib/base/file.h"

namespace docfold::storage {

/// What is known to have been synced, kept outside the database. RocksDB takes a log or a manifest that is missing, or
/// whose end is unreadable, for one that a crash cut short, and goes back in time. The notes tell the two apart.
///
/// A note is taken after the sync that it describes. It need not be durable, or even succeed, since an older one only
/// notices less. Thread-safe.
class Notes {
 public:
  /// They are kept in `file`, and are about the files in `folder`. Without a file there are none, and none can be
  /// taken.
  Notes(File* file, std::string folder) : file_(file), folder_(std::move(folder)) {}

  /// The store was synced at least this often. That guards the log that is being written.
  std::uint64_t syncs() const;
  void note_syncs(std::uint64_t count);

  bool has_damaged_manifest() const;
  void note_manifest(std::uint64_t number, std::uint64_t synced_size);

  bool has_damaged_log(std::uint64_t oldest_needed) const;
  /// For the logs that will not be written again.
  void note_logs(std::span<const std::uint64_t> numbers);

  /// A file in the folder that is already open.
  File& file() const { return *file_; }

 private:
  std::string manifest_path(std::uint64_t number) const;
  std::string log_path(std::uint64_t number) const;

  File* file_;
  std::string folder_;
};

}  // namespace docfold::storage
