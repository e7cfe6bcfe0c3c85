#include "storage/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/fail.h"
#include "storage/table_format.h"

namespace docfold::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view marker_name = "docfold.lock";

/// Bytes of the marker that carry locks. The writer's says which process it is.
constexpr std::uint64_t readers_byte = 1 << 20;
constexpr std::uint64_t steady_byte = readers_byte + 2;
constexpr std::uint64_t first_writer_byte = 1 << 21;
constexpr std::uint64_t most_processes = 1 << 22;

// People delete lock files that look stale, so the marker alone cannot decide.
bool is_store(const fs::path& folder) {
  return fs::exists(folder / marker_name) || (fs::exists(folder / "CURRENT") && fs::exists(folder / staging_name));
}

void prepare_new_store(const std::string& path, Folder::Access access) {
  if (fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path)))
    fail(ErrorCode::UnsupportedFormat, "{} is not a docfold store, nor an empty folder", path);
  if (access != Folder::Access::Create) fail(ErrorCode::FileNotOpen, "there is no store at {}", path);
  create_private_folder(path);
  // An empty folder may belong to someone else. The files in it are private all the same.
  std::error_code not_ours;
  fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove, not_ours);
}

}  // namespace

Folder::Folder(const std::string& path, Access access) : writes_(access != Access::Read) {
  try {
    if (!is_store(path)) prepare_new_store(path, access);
    path_ = fs::canonical(path);
    refuse_newer_tables(path_);
    const fs::path marker = fs::path(path_) / marker_name;
    const bool has_marker = fs::exists(marker);
    if (!has_marker) lock(directory_.emplace(path_, O_RDONLY));
    if (has_marker || writes_) {
      marker_.emplace(marker, writes_ ? O_RDWR | O_CREAT : O_RDONLY);
      if (writes_) lock(*marker_);
      const std::uint64_t own_byte =
          writes_ ? first_writer_byte + static_cast<std::uint64_t>(::getpid()) : readers_byte;
      marker_->lock_byte(own_byte, File::Lock::Shared);
      file_mode_ = static_cast<unsigned>(fs::status(marker).permissions() & fs::perms::all);
    }
  } catch (const fs::filesystem_error& error) {
    fail(ErrorCode::FileNotOpen, "cannot open {}: {}", path, error.code().message());
  }
  notes_.emplace(marker_ ? &*marker_ : nullptr, path_);
}

void Folder::lock(File& file) const {
  if (file.try_lock(writes_ ? File::Lock::Exclusive : File::Lock::Shared)) return;
  const std::optional<std::uint64_t> byte = file.locked_byte(first_writer_byte, most_processes);
  const auto process = static_cast<pid_t>(byte.value_or(first_writer_byte) - first_writer_byte);
  const std::string owner = !byte                   ? "this process or another"
                            : process == ::getpid() ? "this process"
                                                    : fmt::format("process {}", process);
  fail(ErrorCode::DBPathInUse,
       "the store at {} is already open, in {}. Close it there, or have it served from there and connect to that. To "
       "only read it, use --readOnly or Database::open_read_only",
       path_, owner);
}

bool Folder::has_readers() const { return marker_ && marker_->locked_byte(readers_byte, 1); }

void Folder::keep_tables_steady(FunctionRef<void()> work) {
  if (!marker_) return work();
  const std::lock_guard turn(steady_mutex_);
  marker_->lock_byte(steady_byte, writes_ ? File::Lock::Exclusive : File::Lock::Shared);
  const std::shared_ptr<void> unlocks(nullptr, [this](void* /*nothing*/) { marker_->unlock_byte(steady_byte); });
  work();
}

}  // namespace docfold::storage
