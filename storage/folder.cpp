#include "storage/folder.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/fail.h"
#include "lib/base/hash.h"

namespace docfold::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view marker_name = "docfold.lock";

struct SyncsNote {
  static constexpr std::uint64_t offset = 0;
  std::uint64_t count = 0;
};

struct ManifestNote {
  static constexpr std::uint64_t offset = 16;
  std::uint64_t number = 0;
  std::uint64_t size = 0;
  std::uint64_t hash = 0;
};

Buffer encode(const auto& note) {
  Buffer bytes(std::string_view(reinterpret_cast<const char*>(&note), sizeof note));
  bytes.append_number(hash_bytes(bytes.view()));
  return bytes;
}

/// All zeros if it is missing or torn.
template <class Note>
Note read_note(const File& marker) {
  Buffer bytes = encode(Note());
  if (marker.size() < Note::offset + bytes.size()) return {};
  marker.read_at(Note::offset, bytes.data(), bytes.size());
  const auto note = load<Note>(bytes.data());
  return bytes.view() == encode(note).view() ? note : Note();
}

void write_note(File& marker, const auto& make_note) {
  try {
    const auto note = make_note();
    marker.write_at(note.offset, encode(note).view());
  } catch (const Error&) {
    // What it is about has succeeded, and the next write will report the disk.
  }
}

std::string manifest_path(const std::string& folder, std::uint64_t number) {
  return fmt::format("{}/MANIFEST-{:06}", folder, number);
}

std::uint64_t hash_of_start(const std::string& path, std::uint64_t size) {
  Buffer start;
  File(path, O_RDONLY).read(start, size);
  return hash_bytes(start.view());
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

std::uint64_t Folder::noted_syncs() const { return read_note<SyncsNote>(*marker_).count; }

void Folder::note_syncs(std::uint64_t count) {
  write_note(*marker_, [count] { return SyncsNote{count}; });
}

bool Folder::has_damaged_manifest() const {
  const auto note = read_note<ManifestNote>(*marker_);
  const std::string manifest = manifest_path(path_, note.number);
  // One that is gone has been replaced, or else RocksDB reports it.
  return ::access(manifest.c_str(), F_OK) == 0 && hash_of_start(manifest, note.size) != note.hash;
}

void Folder::note_manifest(std::uint64_t number, std::uint64_t size) {
  write_note(*marker_, [&] { return ManifestNote{number, size, hash_of_start(manifest_path(path_, number), size)}; });
}

}  // namespace docfold::storage
