#pragma once

#include "mr/shuffle/log.h"

namespace docfold::mr {

/// `_sum`, `_count` or `_stats`, as CouchDB defines them.
struct NamedReducer {
  std::string_view name;
  /// Appends the result, tagged. Throws Error for a value that it cannot take.
  void (*reduce)(Log& values, Buffer& result);
  /// A fold in JavaScript, so that plain numbers are combined while mapping. It gives null if it meets anything else.
  std::string_view fold;
};

/// Null if the text is a function. Throws Error if it is the name of a reducer that we lack.
const NamedReducer* find_named_reducer(std::string_view text);

}  // namespace docfold::mr
