#pragma once

#include <iconv.h>

#include <atomic>
#include <mutex>

#include "api/files/format.h"
#include "api/files/input.h"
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
  /// Borrows both. An empty `encoding` means UTF-8, or what a byte order mark says. Throws Error if it is unknown, or
  /// the start of the file is at fault.
  ChunkReader(const InputFile& file, Format& format, const std::string& encoding);

  /// False at the end.
  bool next(InputChunk& chunk);
  /// Has that many threads `read` the chunks that are left. Throws the error of the earliest, with its place.
  void read_all(unsigned threads, FunctionRef<void(const InputChunk&, unsigned worker)> read);

  /// The error as users get it: "data.csv, line 3, column 7: …".
  Error locate(const RecordError& error, const InputChunk& chunk) const;
  /// Of the file as it is stored.
  std::uint64_t bytes_read() const { return bytes_read_; }

 private:
  void read_more(Buffer& text);
  /// Moves the whole characters of `unconverted_` to the text.
  void convert(Buffer& text);

  const InputFile& file_;
  Unpacker unpacker_;
  Format& format_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  Buffer unconverted_;
  std::uint64_t bytes_converted_ = 0;

  std::mutex mutex_;
  Buffer rest_;
  Position position_;
  std::size_t chunks_ = 0;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  bool at_end_ = false;
  bool finished_ = false;
};

}  // namespace docfold::api
