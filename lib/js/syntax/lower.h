#pragma once

#include <set>
#include <string>
#include <vector>

#include "lib/js/syntax/tree.h"

namespace docfold::js {

/// What one line of lowered code stands for in the user's text.
struct Origin {
  std::uint32_t position = 0;
  /// What is read or called. On a function's last line, the whole function.
  Span subject = {};
  /// The object whose property is read or called.
  Span object = {};
};

/// ES5 for Duktape, which knows lines but not columns, and keeps no source. So whatever can fail gets a line of its
/// own, and so does the end of each function; `origins` leads from those lines back to the user's text.
struct Lowered {
  std::string source;
  std::string code;
  /// One for each line of `code`.
  std::vector<Origin> origins;

  std::string_view text(Span span) const { return std::string_view(source).substr(span.begin, span.end - span.begin); }
};

/// The code calls the helpers in runtime/support.js.
/// `constants` are the globals that earlier scripts declared with `const`.
Lowered lower(const Tree& tree, const std::set<std::string>& constants = {});

}  // namespace docfold::js
