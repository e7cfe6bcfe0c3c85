#pragma once

#include <map>
#include <memory>
#include <string>

#include "lib/js/standard/regex/pattern.h"

namespace docfold::js {

/// What a heap keeps for its regular expressions.
struct RegExpState {
  /// By the text that a RegExp holds in place of Duktape's bytecode.
  std::map<std::string, std::shared_ptr<const regex::Pattern>, std::less<>> patterns;
  regex::SubjectCache subjects;
  /// What `RegExp.$1` and its kin tell of. Null if nothing has matched. The heap's stash has the subject.
  std::shared_ptr<const regex::Pattern> last_pattern;
  std::size_t last_offset = 0;
  /// Set while our own scripts are compiled. The literals in those leave `RegExp.$1` alone.
  bool compiling_library = false;
};

}  // namespace docfold::js
