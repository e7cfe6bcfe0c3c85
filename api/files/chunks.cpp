// Workers take turns to read. Each adds to what the last one left over, has the format cut that at the end of a record,
// and leaves the rest for the next. Only that is done under the lock; parsing is not.
#include "api/files/chunks.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "lib/base/text.h"
#include "lib/bson/json_reader.h"

namespace docfold::api {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::size_t longest_utf8_character = 4;
constexpr std::size_t chunk_size = 512 << 10;
/// The JSON for a document can be several times its BSON.
constexpr std::size_t longest_record = 4 * bson::max_document_size;

bool has_utf16_mark(std::string_view start) { return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"); }

void refuse_other_kinds(std::string_view start) {
  constexpr std::size_t tar_signature_offset = 257;
  const auto refuse = [](const char* message) { throw RecordError(ErrorCode::FailedToParse, message, 0); };
  if (start.starts_with("PK\3\4"sv) || start.starts_with("\xD0\xCF\x11\xE0"))
    refuse("the file is a zip archive or a workbook; unpack it, or save it as CSV");
  if (start.substr(std::min(start.size(), tar_signature_offset)).starts_with("ustar") &&
      start.find('\0') < tar_signature_offset)
    refuse("the file is a tar archive; unpack it, and import the folder");
  if (start.starts_with("PAR1")) refuse("Parquet is not supported; save it as CSV or JSON");
  if (start.starts_with("\x6D\xE2\x99\x81")) refuse("the file is an archive from mongodump; use docfold restore");
  if (start.starts_with("```")) refuse("the file starts with a Markdown code fence; remove the lines of backticks");
  if (start.substr(0, 4).contains('\0'))
    refuse("the file is not UTF-8; for UTF-16 use --encoding utf-16le, and for BSON --type bson");
}

}  // namespace

Position Position::after(std::string_view text) const {
  std::uint64_t lines = 0;
  std::size_t last_line = 0;
  for (std::size_t at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', last_line)) {
    ++lines;
    last_line = at + 1;
  }
  return {byte + text.size(), line + lines, (lines > 0 ? 1 : column) + count_code_points(text.substr(last_line))};
}

ChunkReader::ChunkReader(const InputFile& file, Format& format, const std::string& encoding)
    : file_(file), unpacker_(file), format_(format) {
  InputChunk start;
  read_more(start.text);
  if (!encoding.empty() || (format.is_text() && has_utf16_mark(start.text.view()))) {
    iconv_t opened = iconv_open("UTF-8", encoding.empty() ? "UTF-16" : encoding.c_str());
    if (reinterpret_cast<std::intptr_t>(opened) == -1)
      fail(ErrorCode::BadValue, "unknown encoding '{}'; iconv --list shows the names", encoding);
    converter_.reset(opened);
    unconverted_ = std::exchange(start.text, {});
    convert(start.text);
  }
  if (format.is_text() && start.text.view().starts_with(byte_order_mark))
    start.text = Buffer(start.text.view(byte_order_mark.size()));
  try {
    if (format.is_text()) refuse_other_kinds(start.text.view());
    const std::size_t used = format.begin(start.text.view());
    position_ = position_.after(start.text.view().substr(0, used));
    rest_.assign(start.text.view(used));
  } catch (const RecordError& error) {
    throw locate(error, start);
  }
}

void ChunkReader::read_more(Buffer& text) {
  // A long record doubles what is read, so that looking for its end stays linear.
  const std::size_t wanted = std::max(chunk_size, text.size());
  at_end_ = unpacker_.read(converter_ ? unconverted_ : text, wanted) < wanted;
  bytes_read_ = unpacker_.stored_bytes_read();
  if (converter_) convert(text);
}

void ChunkReader::convert(Buffer& text) {
  char* from = unconverted_.data();
  std::size_t left = unconverted_.size();
  std::size_t room = longest_utf8_character * left;
  char* to = text.extend(room);
  const bool stopped = iconv(converter_.get(), &from, &left, &to, &room) == static_cast<std::size_t>(-1);
  bytes_converted_ += unconverted_.size() - left;
  if (stopped && (errno != EINVAL || at_end_))
    fail(ErrorCode::FailedToParse, "{}, byte {}: not in the encoding that was given", file_.name(), bytes_converted_);
  text.truncate(text.size() - room);
  unconverted_ = Buffer({from, left});
}

bool ChunkReader::next(InputChunk& chunk) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(finished_, true)) return false;  // and it stays so if this throws
  chunk.text.assign(rest_.view());
  chunk.number = chunks_++;
  chunk.start = position_;
  std::size_t end = 0;
  while (end == 0 && !at_end_) {
    if (chunk.text.size() > longest_record) {
      throw locate({ErrorCode::BSONObjectTooLarge,
                    fmt::format("this record is never closed, or is over {} MiB", longest_record >> 20), 0},
                   chunk);
    }
    read_more(chunk.text);
    end = format_.cut(chunk.text.view());
  }
  if (at_end_) end = chunk.text.size();
  rest_.assign(chunk.text.view(end));
  std::fill_n(chunk.text.extend(bson::JsonReader::padding), bson::JsonReader::padding, ' ');
  chunk.text.truncate(end);
  chunk.ids = bson::ObjectIds(end);
  position_ = position_.after(chunk.text.view());
  chunk.is_last = at_end_;
  finished_ = at_end_;
  return true;
}

void ChunkReader::read_all(unsigned threads, FunctionRef<void(const InputChunk&, unsigned worker)> read) {
  EarliestError errors;
  run_workers(at_end_ ? 1 : threads, [&](unsigned worker) {
    InputChunk chunk;
    const auto read_chunk = [&] {
      try {
        read(chunk, worker);
      } catch (const RecordError& error) {
        throw locate(error, chunk);
      }
    };
    try {
      while (!errors.any() && next(chunk)) read_chunk();
    } catch (...) {
      errors.record(chunk.number);
    }
  });
  errors.rethrow();
}

Error ChunkReader::locate(const RecordError& error, const InputChunk& chunk) const {
  const Position place = chunk.start.after(chunk.text.view().substr(0, error.offset()));
  const std::string where = format_.is_text() ? fmt::format("line {}, column {}", place.line, place.column)
                                              : fmt::format("byte {}", place.byte);
  return {error.code(), fmt::format("{}, {}: {}", file_.name(), where, error.what())};
}

}  // namespace docfold::api
