#pragma once

#include <memory>

#include "lib/query/expression.h"
#include "lib/query/filter.h"

namespace docfold::query {

struct ProjectedField;
struct ProjectionTree;

/// Makes one document from another: a projection of `find`, or a pipeline stage that reshapes. It borrows its
/// specification. Copies are cheap, and safe to use from many threads.
class Projection {
 public:
  /// Keeps documents as they are.
  Projection() = default;
  /// With `$slice`, `$elemMatch`, and `$`, which needs the query's filter. Throws Error if it is invalid.
  static Projection for_find(bson::View specification, const Filter& filter, const Constants& constants);
  /// `$project`, `$addFields`, `$set`, `$unset`, `$replaceRoot` or `$replaceWith`. Nothing for another stage.
  static std::optional<Projection> for_stage(const bson::Element& stage, const Constants& constants);

  bool is_identity() const { return !root_ && !replacement_; }

  /// What it reads of a document, for a reader of `wanted` in the result.
  PathSet paths(const PathSet& wanted = PathSet::everything()) const;

  /// The result lasts until the evaluation next starts.
  bson::View apply(bson::View document, Evaluation& evaluation) const;

 private:
  Projection(ProjectionTree tree, const Constants& constants);
  bson::View reshape(bson::View document, Evaluation& evaluation) const;

  std::shared_ptr<const ProjectedField> root_;
  /// Whether fields that are not named are kept.
  bool keeps_others_ = true;
  bool keeps_score_ = false;
  Filter filter_;
  Expression replacement_;
};

}  // namespace docfold::query
