#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lib/base/buffer.h"
#include "lib/base/function_ref.h"

namespace docfold {

/// An open file. Every call throws Error, naming the file, when it fails.
class File {
 public:
  /// Takes open(2)'s flags. A file that it creates is its owner's alone.
  File(std::string path, int flags);
  static File standard_input();
  static File standard_output();
  /// A file with no name in `folder`. The system deletes it when it is closed, however the process ends.
  static File anonymous(const std::string& folder);

  File(File&& other) noexcept : path_(std::move(other.path_)), descriptor_(std::exchange(other.descriptor_, -1)) {}
  File& operator=(File&&) = delete;
  ~File();

  const std::string& path() const { return path_; }
  /// Zero for a pipe or a terminal.
  std::uint64_t size() const;

  /// Appends up to `count` bytes to `out`, fewer only at the end of the file. Returns how many.
  std::size_t read(Buffer& out, std::size_t count);
  void write(std::string_view bytes);

  void sync();
  /// Syncs every file on its file system. That is slow, but opens none of them.
  void sync_file_system();

  /// These two are safe to call from many threads.
  void read_at(std::uint64_t offset, char* out, std::size_t count) const;
  void write_at(std::uint64_t offset, std::string_view bytes);

  enum class Lock { Shared, Exclusive };
  /// Takes a lock that lasts until the file is closed. False if that of another opener is in the way.
  bool try_lock(Lock kind);

  /// Locks on single bytes, which need not exist. They are apart from the lock above, and last as long.
  void lock_byte(std::uint64_t offset, Lock kind);
  void unlock_byte(std::uint64_t offset);
  /// A byte among these that another opener has locked.
  std::optional<std::uint64_t> locked_byte(std::uint64_t offset, std::uint64_t count) const;

 private:
  File(int descriptor, std::string path) : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  int descriptor_;
};

/// A new folder that only its owner can open. It is deleted with this object, unless it has been moved.
class ScratchFolder {
 public:
  /// The path is `prefix` and six random characters.
  explicit ScratchFolder(const std::string& prefix);
  ScratchFolder(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }
  /// Durably, to a sibling's path. Takes renameat2(2)'s flags.
  void move_to(const std::string& target, unsigned flags = 0);

 private:
  std::string path_;
};

/// Creates a folder, and those above it, durably and for their owner alone. One that exists stays as it is.
void create_private_folder(const std::string& path);

/// $TMPDIR, or else /tmp.
std::string temporary_folder();

/// How many files and sockets the process may have open.
std::size_t descriptor_limit();

/// Runs `work`, and turns what std::filesystem throws into Error.
void translating_file_errors(FunctionRef<void()> work);

/// Has `write` fill a new file, which takes the place of the one at `path` only once it is whole and synced. It
/// gets that one's permissions, or else is its owner's alone. A device or a pipe is written in place.
void replace_file(const std::string& path, FunctionRef<void(File&)> write);

/// Throws Error if the file cannot be read or holds more than `limit` bytes.
std::string read_file(File file, std::size_t limit);

}  // namespace docfold
