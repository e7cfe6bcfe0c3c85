#pragma once

#include <string>

#include "lib/bson/value.h"

namespace docfold::bson {

enum class JsonStyle {
  /// Extended JSON with every number wrapped in its type.
  Canonical,
  /// Extended JSON with bare numbers. A small int64 reads back as an int32.
  Relaxed,
  /// Relaxed, except where that would lose a type.
  Lossless,
  /// As people type it in the shell: `{_id: ObjectId("…"), n: 3}`.
  Shell,
};

void append_json(std::string& out, ValueView value, JsonStyle style);
std::string to_json(ValueView value, JsonStyle style = JsonStyle::Lossless);

/// The value in the shell's style, shortened for an error message.
std::string describe(ValueView value);

}  // namespace docfold::bson
