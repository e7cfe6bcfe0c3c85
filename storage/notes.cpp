#include "storage/notes.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/hash.h"

namespace docfold::storage {
namespace {

struct FileNote {
  std::uint64_t number = 0;
  std::uint64_t size = 0;
  std::uint64_t hash_of_end = 0;
};

/// Each note is followed by its hash.
constexpr std::uint64_t hash_size = sizeof(std::uint64_t);
constexpr std::uint64_t syncs_offset = 0;
constexpr std::uint64_t manifest_offset = syncs_offset + sizeof(std::uint64_t) + hash_size;
constexpr std::uint64_t file_note_size = sizeof(FileNote) + hash_size;
constexpr std::uint64_t logs_offset = manifest_offset + file_note_size;

/// RocksDB itself reports damage anywhere before the last of its 32 KiB blocks.
constexpr std::uint64_t end_size = 64 << 10;

Buffer encode(const auto& note) {
  Buffer bytes(std::string_view(reinterpret_cast<const char*>(&note), sizeof note));
  bytes.append_number(hash_bytes(bytes.view()));
  return bytes;
}

/// All zeros if it is missing or torn.
template <class Note>
Note read_note(const File* file, std::uint64_t offset) {
  Buffer bytes = encode(Note());
  if (file == nullptr || file->size() < offset + bytes.size()) return {};
  file->read_at(offset, bytes.data(), bytes.size());
  const auto note = load<Note>(bytes.data());
  return bytes.view() == encode(note).view() ? note : Note();
}

void write_note(File* file, std::uint64_t offset, const auto& make_note) {
  try {
    file->write_at(offset, encode(make_note()).view());
  } catch (const Error&) {
    // The sync has succeeded, and the next write will report the disk.
  }
}

FileNote describe(const File& file, std::uint64_t number, std::uint64_t size) {
  std::string end(std::min(size, end_size), '\0');
  file.read_at(size - end.size(), end.data(), end.size());
  return {number, size, hash_bytes(end)};
}

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

bool still_holds(const FileNote& note, const std::string& path) {
  const File file(path, O_RDONLY);
  return file.size() >= note.size && describe(file, note.number, note.size).hash_of_end == note.hash_of_end;
}

}  // namespace

std::uint64_t Notes::syncs() const { return read_note<std::uint64_t>(file_, syncs_offset); }

void Notes::note_syncs(std::uint64_t count) {
  write_note(file_, syncs_offset, [count] { return count; });
}

// One that is gone has been replaced, or else RocksDB reports it.
bool Notes::has_damaged_manifest() const {
  const auto note = read_note<FileNote>(file_, manifest_offset);
  return exists(manifest_path(note.number)) && !still_holds(note, manifest_path(note.number));
}

void Notes::note_manifest(std::uint64_t number, std::uint64_t synced_size) {
  write_note(file_, manifest_offset, [&] { return describe({manifest_path(number), O_RDONLY}, number, synced_size); });
}

bool Notes::has_damaged_log(std::uint64_t oldest_needed) const {
  if (file_ == nullptr) return false;
  for (std::uint64_t offset = logs_offset; offset < file_->size(); offset += file_note_size) {
    const auto note = read_note<FileNote>(file_, offset);
    if (note.size == 0 || note.number < oldest_needed) continue;
    if (!exists(log_path(note.number)) || !still_holds(note, log_path(note.number))) return true;
  }
  return false;
}

// What is left of a longer list is still true.
void Notes::note_logs(std::span<const std::uint64_t> numbers) {
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    write_note(file_, logs_offset + i * file_note_size, [&] {
      const File log(log_path(numbers[i]), O_RDONLY);
      return describe(log, numbers[i], log.size());
    });
  }
}

std::string Notes::manifest_path(std::uint64_t number) const {
  return fmt::format("{}/MANIFEST-{:06}", folder_, number);
}

std::string Notes::log_path(std::uint64_t number) const { return fmt::format("{}/{:06}.log", folder_, number); }

}  // namespace docfold::storage
