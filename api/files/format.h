#pragma once

#include <memory>
#include <string>

#include "docfold/error.h"
#include "lib/base/function_ref.h"
#include "lib/bson/value.h"

/// The kinds of file that can be imported. One thread cuts a file into chunks of whole records, and many parse them.
namespace docfold::api {

/// A fault in a file, at an offset in the text that was given. InvalidOptions means that the file could be read in two
/// ways, which skipping the record would not mend.
class RecordError : public Error {
 public:
  RecordError(ErrorCode code, const std::string& message, std::size_t offset) : Error(code, message), offset_(offset) {}

  std::size_t offset() const { return offset_; }

 private:
  std::size_t offset_;
};

class Format {
 public:
  /// Gets a document that is well-formed, and where its record starts. An Error that it throws is the record's.
  using Accept = FunctionRef<void(bson::View document, std::size_t offset)>;
  /// Gets a bad record's fault. If it returns, parsing goes on with the next record.
  using Reject = FunctionRef<void(const RecordError&)>;

  virtual ~Format() = default;

  virtual bool is_text() const { return true; }

  /// Reads what comes before the records, such as a header, from the start of the file. Returns how many bytes that is.
  /// It is called each time that the file is read.
  virtual std::size_t begin(std::string_view /*start*/) { return 0; }
  /// Where the last whole record ends, in text that starts with a record and may go on. Zero if there is none.
  virtual std::size_t cut(std::string_view text) const = 0;
  /// Thread-safe. JsonReader::padding readable bytes follow the chunk.
  virtual void parse(std::string_view chunk, bool is_last, Accept accept, Reject reject) const = 0;
};

/// Documents one after another, on one line each or not, or in one array; in Extended JSON or the shell's notation.
std::unique_ptr<Format> json_format();
/// Documents back to back, as mongodump writes them.
std::unique_ptr<Format> bson_format();

/// Throws RecordError at the first byte that is not UTF-8. `offset` is that of the text.
void require_utf8(std::string_view text, std::size_t offset);

}  // namespace docfold::api
