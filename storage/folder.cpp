#include "storage/folder.h"

#include <fcntl.h>

#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/hash.h"

namespace docfold::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view marker_name = "docfold.lock";

Buffer encode_note(std::uint64_t count) {
  Buffer note;
  note.append_number(count);
  note.append_number(hash_bytes(note.view()));
  return note;
}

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
}

std::uint64_t Folder::noted_syncs() const {
  Buffer note = encode_note(0);
  if (marker_->size() < note.size()) return 0;
  marker_->read_at(0, note.data(), note.size());
  const auto count = load<std::uint64_t>(note.data());
  return note.view() == encode_note(count).view() ? count : 0;
}

void Folder::note_syncs(std::uint64_t count) {
  try {
    marker_->write_at(0, encode_note(count).view());
  } catch (const Error&) {
    // The sync itself has succeeded, and the next write will report the disk.
  }
}

}  // namespace docfold::storage
