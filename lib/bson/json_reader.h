#pragma once

#include <memory>
#include <string_view>

#include "lib/bson/value.h"

namespace docfold::bson {

/// Turns Extended JSON, canonical, relaxed or version 1, into BSON. An integer becomes the narrowest type that holds
/// it. Query operators that look like wrappers (`{$type: 2}`, `{$regex: "a"}`) stay documents.
/// Not thread-safe: give each worker its own.
class JsonReader {
 public:
  /// How many readable bytes must follow the text given to `read_padded`.
  static constexpr std::size_t padding = 64;

  JsonReader();
  ~JsonReader();

  /// Appends the payload of the one value in `text`. Throws Error, with the cause, if the text is not one.
  Type read(std::string_view text, Buffer& out);
  /// The same without copying the text.
  Type read_padded(std::string_view text, Buffer& out);

 private:
  struct DomParser;
  std::unique_ptr<DomParser> parser_;
};

/// Throws Error unless the text is one JSON object.
OwnedDocument from_json(std::string_view text);

}  // namespace docfold::bson
