#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/base/regex.h"

namespace docfold::api {

/// A pattern for "database.collection", as mongorestore takes them. `*` and `$name$` match anything, and a backslash
/// makes the next character an ordinary one.
class NamePattern {
 public:
  /// Throws Error if it is malformed.
  explicit NamePattern(std::string_view pattern);

  bool matches(std::string_view name) const;
  /// Fills in `target` with what the same wildcards match in the name. Nothing if this does not match.
  std::optional<std::string> rename(std::string_view name, const NamePattern& target) const;
  /// Whether `rename` could fill in all of the target.
  bool can_fill(const NamePattern& target) const;

 private:
  /// Literal text, with a wildcard after each but the last.
  std::vector<std::string> literals_{1};
  /// Asterisks are numbered, in order.
  std::vector<std::string> wildcards_;
  std::optional<Regex> regex_;
};

}  // namespace docfold::api
