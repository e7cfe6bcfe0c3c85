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
  bool bypasses_validation = false;
  storage::SpillFile spill{reader->store().spill_folder()};
};

/// What a pipeline is run on, and with.
struct Request {
  /// A collection or a view. Nothing if the first stage is `$documents`.
  std::optional<storage::Namespace> source;
  /// An array.
  bson::View stages;
  query::Constants constants = {};
  /// As in storage::Query.
  std::optional<std::string> hint = {};
};

/// All but the last stretch of work is done before it returns. The cursor owns what it needs, but for the store. Throws
/// Error for a stage that is invalid or not supported.
storage::CursorPointer run(std::shared_ptr<Environment> environment, const Request& request);

/// The same on documents that are at hand, with all the work done before it returns.
std::vector<bson::OwnedDocument> run_on(Environment& environment, storage::CursorPointer documents, bson::View stages);

/// What the stages read of their collection. Throws Error as `run` does.
query::PathSet paths_read(Environment& environment, bson::View stages, const query::Constants& constants = {});

/// The collection that is read in the end, and the leading stages that become one query of it.
std::pair<storage::Namespace, storage::Query> leading_query(Environment& environment, const Request& request);

/// The collections that stages such as `$lookup` name, at any depth.
std::vector<std::string_view> looked_up(bson::View stages);
/// Whether the last stage writes to a collection.
bool writes(bson::View stages);

}  // namespace docfold::mr::pipeline
