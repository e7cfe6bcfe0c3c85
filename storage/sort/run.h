#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/file.h"
#include "lib/bson/key.h"
#include "storage/cursor.h"

namespace docfold::storage {

/// Records sorted by key and then order, in memory or on disk. Many threads may read one at the same time.
class Run {
 public:
  /// A key, and about how many bytes of the run come between it and the next sample.
  struct Sample {
    std::string_view key;
    std::uint64_t bytes;
  };

  virtual ~Run() = default;

  /// The cursor borrows the run.
  virtual CursorPointer open(const bson::KeyRange& range) const = 0;
  virtual void sample(std::vector<Sample>& samples) const = 0;
};

using RunPointer = std::unique_ptr<Run>;

/// The disk space for one operation's runs: a single file with no name, so that a crash leaves nothing behind. It is
/// created at the first spill. Thread-safe, and must outlive the runs.
class SpillFile {
 public:
  /// A cursor on a run holds one block in memory.
  static constexpr std::size_t block_size = 64 << 10;

  explicit SpillFile(std::string folder) : folder_(std::move(folder)) {}

  /// Copies the records, which must be in order, to disk in checksummed blocks.
  RunPointer write(RecordCursor& records);

  std::size_t runs_written() const { return runs_written_; }

 private:
  std::string folder_;
  std::once_flag created_;
  std::optional<File> file_;
  std::atomic<std::uint64_t> size_ = 0;
  std::atomic<std::size_t> runs_written_ = 0;
};

/// A record in a run is its sized key, its sized value, and its order as a varint.
inline void append_record(Buffer& out, const Record& record) {
  out.append_sized(record.key);
  out.append_sized(record.value);
  out.append_varint(record.order);
}

inline Record take_record(const char*& at) { return {take_sized(at), take_sized(at), take_varint(at)}; }

}  // namespace docfold::storage
