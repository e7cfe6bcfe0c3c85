#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/base/function_ref.h"
#include "lib/bson/value.h"
#include "lib/query/path_set.h"

namespace docfold::query {

using PathParts = std::span<const std::string>;

/// A dotted path, such as `items.0.price`.
class Path {
 public:
  /// Gets a value, and the position in the outermost array on the way to it. Returns true to stop.
  using Visitor = FunctionRef<bool(bson::ValueView value, std::string_view position)>;

  Path() = default;
  /// Throws Error if it has more parts than a document has levels.
  explicit Path(std::string_view dotted);

  const std::string& dotted() const { return dotted_; }
  const std::vector<std::string>& parts() const { return parts_; }
  std::size_t size() const { return parts_.size(); }
  const std::string& operator[](std::size_t index) const { return parts_[index]; }
  /// Whether some part could be a position in an array.
  bool has_position() const;
  /// Whether one is the other, or lies within it.
  bool overlaps(const Path& other) const;

  /// Visits what a filter sees at this path: through arrays, and a missing value where a document lacks the field.
  /// With `items`, an array at the end is visited after each of its items. Returns whether the visitor stopped.
  bool any(bson::View document, bool items, Visitor visitor) const;

  /// Follows fields and positions, without fanning out over arrays.
  bson::ValueView find(bson::View document) const;

 private:
  std::string dotted_;
  std::vector<std::string> parts_;
};

/// The position that a part of a path names, if it is all digits.
std::optional<std::size_t> array_position(std::string_view part);

/// What a walk does at an array when the path goes on.
enum class AtArray { Stop, TakePosition };

/// Where a walk ended. If any of the path is left, the value is an array.
struct Descent {
  bson::ValueView value;
  PathParts rest;
};

/// The one path walker. It follows fields as far as it can without fanning out over an array, which filters,
/// expressions and keys each do by their own rules. A path that leads nowhere ends at a missing value.
inline Descent descend(bson::ValueView value, PathParts rest, AtArray at_array = AtArray::Stop) {
  for (; !rest.empty(); rest = rest.subspan(1)) {
    if (value.is(bson::Type::Array) && (at_array == AtArray::Stop || !array_position(rest.front()))) break;
    value = value.is_container() ? value.as_document()[rest.front()] : bson::ValueView();
  }
  return {value, rest};
}

/// Makes the set read its way along a path, and returns the parts that it reads at the end, as `within` does.
PathSet& parts_at(PathSet& paths, PathParts path);
/// Whether one of the set's own branches could be a position in an array.
bool names_a_position(const PathSet& paths);

}  // namespace docfold::query
