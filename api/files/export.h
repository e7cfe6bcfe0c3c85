#pragma once

#include "api/context.h"
#include "api/files/output.h"
#include "lib/bson/json_writer.h"

namespace docfold::api {

/// An export as a user asks for it, on the command line or in a script.
class FileExport {
 public:
  /// "-" is standard output. `given` has the flags of `docfold export` that say how to write. Throws Error if one is
  /// wrong.
  FileExport(std::string path, bson::View given);

  /// Writes the documents in order, formatting them on every core. Returns how many there were.
  std::uint64_t run(const Context& context, storage::CursorPointer documents);

 private:
  void append_record(std::string& out, bson::View document, bool is_first) const;

  std::string path_;
  Compression compression_ = Compression::None;
  /// Zero for JSON.
  char delimiter_ = 0;
  bool has_header_ = true;
  bool is_array_ = false;
  bson::JsonStyle style_ = bson::JsonStyle::Lossless;
  /// Empty means all of them.
  std::vector<std::string> fields_;
};

}  // namespace docfold::api
