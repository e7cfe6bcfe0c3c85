#pragma once

#include <algorithm>

#include "lib/query/filter.h"

namespace docfold::query {

/// The specification as a tree, in the order in which it was written.
struct ProjectedField {
  enum class Kind { Parent, Include, Exclude, Slice, FirstMatch, Positional, Computed };

  std::string name;
  Kind kind = Kind::Parent;
  std::vector<ProjectedField> children = {};
  /// Whether it, or anything below it, is computed.
  bool computes = false;
  Expression value = {};
  ValueTest test = {};
  /// A negative `skip` counts from the end.
  std::int64_t skip = 0;
  std::int64_t limit = 0;

  const ProjectedField* child(std::string_view wanted) const {
    const auto found = std::ranges::find_if(
        children, [wanted](const ProjectedField& field) { return same_bytes(field.name, wanted); });
    return found != children.end() ? &*found : nullptr;
  }
};

struct ProjectionTree {
  /// With `$slice`, `$elemMatch` and `$`.
  static ProjectionTree of_find(bson::View specification, const Constants& constants);
  static ProjectionTree of_project(bson::View specification, const Constants& constants);
  /// `$addFields`, in which numbers and booleans are values.
  static ProjectionTree of_additions(bson::View specification, const Constants& constants);
  /// `$unset`, which takes a name or an array of them.
  static ProjectionTree of_removals(bson::ValueView names);

  ProjectedField root;
  /// Whether fields that are not named are kept.
  bool keeps_others = true;
};

}  // namespace docfold::query
