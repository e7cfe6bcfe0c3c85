#pragma once

#include <iconv.h>

#include <atomic>
#include <mutex>

#include "api/files/format.h"
#include "lib/base/file.h"
#include "lib/bson/object_id.h"

namespace docfold::api {

/// A place in a file.
struct Position {
  std::uint64_t byte = 0;
  std::uint64_t line = 1;
  std::uint64_t column = 1;

  /// The place just after the text, which starts here.
  Position after(std::string_view text) const;
};

struct InputChunk {
  Buffer text;
  std::size_t number = 0;
  Position start;
  bool is_last = false;
  /// One for each byte, so that a record's offset gives it an id in file order.
  bson::ObjectIds ids{0};
};

/// Reads a file as chunks of whole records, in UTF-8 and without a byte order mark. Thread-safe.
class ChunkReader {
 public:
  /// An empty `encoding` means UTF-8. Throws Error if it is unknown, or the start of the file is at fault.
  ChunkReader(File& file, Format& format, const std::string& encoding);

  /// False at the end.
  bool next(InputChunk& chunk);

  /// The error as users get it: "data.csv, line 3, column 7: …".
  Error locate(const RecordError& error, const InputChunk& chunk) const;
  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  void read_more(Buffer& text);

  File& file_;
  Format& format_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  Buffer unconverted_;

  std::mutex mutex_;
  Buffer rest_;
  Position position_;
  std::size_t chunks_ = 0;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  bool at_end_ = false;
  bool finished_ = false;
};

}  // namespace docfold::api
