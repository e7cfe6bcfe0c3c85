#include "storage/folder.h"

#include <fcntl.h>

#include <filesystem>

#include "lib/base/fail.h"
#include "storage/table_format.h"

namespace docfold::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view marker_name = "docfold.lock";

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

Folder::Folder(const std::string& path, Access access) {
  const bool writes = access != Access::Read;
  const auto lock = [&](File& file) {
    if (!file.try_lock(writes ? File::Lock::Exclusive : File::Lock::Shared))
      fail(ErrorCode::DBPathInUse, "the store at {} is already open, in this process or another", path);
  };
  try {
    if (!is_store(path)) prepare_new_store(path, access);
    path_ = fs::canonical(path);
    refuse_newer_tables(path_);
    const fs::path marker = fs::path(path_) / marker_name;
    const bool has_marker = fs::exists(marker);
    if (!has_marker) lock(directory_.emplace(path_, O_RDONLY));
    if (has_marker || writes) {
      lock(marker_.emplace(marker, writes ? O_RDWR | O_CREAT : O_RDONLY));
      file_mode_ = static_cast<unsigned>(fs::status(marker).permissions() & fs::perms::all);
    }
  } catch (const fs::filesystem_error& error) {
    fail(ErrorCode::FileNotOpen, "cannot open {}: {}", path, error.code().message());
  }
  notes_.emplace(marker_ ? &*marker_ : nullptr, path_);
}

}  // namespace docfold::storage
