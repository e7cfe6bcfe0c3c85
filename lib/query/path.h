#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/base/function_ref.h"
#include "lib/bson/value.h"

namespace docfold::query {

/// A dotted path, such as `items.0.price`.
class Path {
 public:
  /// Gets a value, and the position in the outermost array on the way to it. Returns true to stop.
  using Visitor = FunctionRef<bool(bson::Value value, std::string_view position)>;

  Path() = default;
  /// Throws Error if it has more parts than a document has levels.
  explicit Path(std::string_view dotted);

  const std::string& dotted() const { return dotted_; }
  const std::vector<std::string>& parts() const { return parts_; }
  std::size_t size() const { return parts_.size(); }
  const std::string& operator[](std::size_t index) const { return parts_[index]; }
  /// Whether some part could be a position in an array.
  bool has_position() const;

  /// Visits what a filter sees at this path: through arrays, and a missing value where a document lacks the field.
  /// With `items`, an array at the end is visited after each of its items. Returns whether the visitor stopped.
  bool any(bson::View document, bool items, Visitor visitor) const;

  /// Follows fields and positions, without fanning out over arrays.
  bson::Value find(bson::View document) const;

 private:
  std::string dotted_;
  std::vector<std::string> parts_;
};

/// The position that a part of a path names, if it is all digits.
std::optional<std::size_t> array_position(std::string_view part);

}  // namespace docfold::query
