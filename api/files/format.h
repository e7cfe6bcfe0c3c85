#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "docfold/error.h"
#include "lib/base/function_ref.h"
#include "lib/bson/value.h"

/// The kinds of file that can be imported. One thread cuts a file into chunks of whole records, and many parse them.
namespace docfold::api {

/// A fault in a file, at an offset in the text that was given.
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

struct TableOptions {
  /// Zero means the comma, semicolon or tab that the first line has.
  char delimiter = 0;
  /// Empty means that the first line has them.
  std::vector<std::string> fields = {};
  /// Fields are written `name.type()`.
  bool fields_have_types = false;
  bool ignore_blanks = false;
  /// Zero means a point, and that what looks like a decimal comma in a file with semicolons is an error.
  char decimal_mark = 0;
};

/// CSV and TSV.
std::unique_ptr<Format> table_format(TableOptions options);

/// Throws RecordError at the first byte that is not UTF-8. `offset` is that of the text.
void require_utf8(std::string_view text, std::size_t offset);

}  // namespace docfold::api
