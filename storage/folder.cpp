#include "storage/folder.h"

#include <fcntl.h>

#include <filesystem>

#include "lib/base/fail.h"

namespace docfold::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view marker_name = "docfold.lock";

// People delete lock files that look stale, so the marker alone cannot decide.
bool is_store(const fs::path& folder) {
  return fs::exists(folder / marker_name) || (fs::exists(folder / "CURRENT") && fs::exists(folder / staging_name));
}

/// A power cut must not take the folder away from under what is synced in it.
void create_durably(const fs::path& folder) {
  if (fs::exists(folder)) return;
  create_durably(folder.parent_path());
  fs::create_directory(folder);
  File(folder.parent_path(), O_RDONLY).sync();
}

}  // namespace

Folder::Folder(const std::string& path, bool create_if_missing) {
  try {
    if (!is_store(path)) {
      if (fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path)))
        fail(ErrorCode::UnsupportedFormat, "{} is not a docfold store, nor an empty folder", path);
      if (!create_if_missing) fail(ErrorCode::FileNotOpen, "there is no store at {}", path);
      create_durably(fs::absolute(path));
    }
    path_ = fs::canonical(path);
  } catch (const fs::filesystem_error& error) {
    fail(ErrorCode::FileNotOpen, "cannot open {}: {}", path, error.code().message());
  }
  if (!marker_.emplace(fs::path(path_) / marker_name, O_RDWR | O_CREAT).try_lock())
    fail(ErrorCode::DBPathInUse, "the store at {} is already open, in this process or another", path);
  notes_.emplace(*marker_, path_);
}

}  // namespace docfold::storage
