#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lib/bson/value.h"

namespace docfold::query {

/// Why a value does not follow a schema.
struct Violation {
  /// Dotted. Empty for the value itself.
  std::string path;
  /// A keyword, such as "minimum".
  std::string_view rule;
  /// Such as "is -1, and breaks minimum: 0".
  std::string complaint;
  /// That of the schema which has the rule, if it has one.
  std::string_view description = {};

  std::string to_string() const;
};

/// A compiled `$jsonSchema`: draft 4, with `bsonType`. It borrows its specification. Thread-safe.
class JsonSchema {
 public:
  using Rule = std::function<std::optional<Violation>(bson::ValueView)>;

  /// Throws Error if it is invalid, or has a keyword that MongoDB does not support.
  explicit JsonSchema(bson::ValueView specification);

  /// The first rule that the value breaks, if any.
  std::optional<Violation> check(bson::ValueView value) const;

 private:
  std::vector<Rule> rules_;
  std::string_view description_;
};

}  // namespace docfold::query
