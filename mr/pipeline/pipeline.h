#pragma once

#include "lib/query/expression.h"
#include "storage/plan.h"
#include "storage/sort/sorter.h"
#include "storage/store.h"

/// Aggregation pipelines, on the engine's own splits, shuffle and sorter.
namespace docfold::mr::pipeline {

/// What the stages of one pipeline, and of those within it, share.
struct Environment {
  /// `$out` and `$merge` let go of it before they commit.
  std::shared_ptr<const storage::Reader> reader;
  std::string database;
  storage::Resources resources;
  storage::SpillFile spill{reader->store().spill_folder()};
};

/// Runs the stages, an array, on a collection. All but the last stretch of work is done before it returns. The cursor
/// owns what it needs, but for the store. Throws Error for a stage that is invalid or not supported.
storage::CursorPointer run(std::shared_ptr<Environment> environment, const storage::Namespace& input,
                           bson::View stages);

/// The same on documents that are at hand, with all the work done before it returns.
std::vector<bson::OwnedDocument> run_on(Environment& environment, storage::CursorPointer documents, bson::View stages);

/// What the stages read of their collection. Throws Error as `run` does.
query::PathSet paths_read(Environment& environment, bson::View stages);

/// The leading stages that become one query of the collection.
storage::Query leading_query(bson::View stages);

/// The collections that `$lookup` stages read, at any depth.
std::vector<std::string_view> looked_up(bson::View stages);
/// Whether the last stage writes to a collection.
bool writes(bson::View stages);

}  // namespace docfold::mr::pipeline
