#pragma once

#include "api/context.h"
#include "lib/base/file.h"
#include "lib/bson/json_writer.h"

namespace docfold::api {

struct ExportOptions {
  enum class Type { JsonLines, JsonArray, Csv };

  Type type = Type::JsonLines;
  bson::JsonStyle style = bson::JsonStyle::Lossless;
  /// The columns of a CSV file.
  std::vector<std::string> fields = {};
  bool header = true;
};

/// Writes the documents in order, formatting them on every core. Returns how many there were.
std::uint64_t export_documents(const Context& context, storage::CursorPointer documents, File& file,
                               const ExportOptions& options);

}  // namespace docfold::api
