#pragma once

#include "api/context.h"

namespace docfold::api {

/// Borrows its documents until the operation returns.
struct FindRequest {
  bson::View filter = {};
  bson::View sort = {};
  bson::View projection = {};
  std::uint64_t skip = 0;
  std::optional<std::uint64_t> limit = {};
  /// An index's name or key pattern, or missing.
  bson::ValueView hint = {};
  /// With no options, it is the collection's own.
  bson::View collation = {};
  /// For the filter, and for an update that goes with it. Without them, it has those of `Context::constants`.
  const query::Constants* constants = nullptr;
};

/// A request, compiled for one collection.
struct CompiledFind {
  CompiledFind(const Context& context, const storage::Reader& reader, const storage::Namespace& name,
               const FindRequest& request);

  /// For its projection, or an update.
  query::Constants constants;
  storage::Query query;
};

struct AggregateRequest {
  /// An array.
  bson::View stages;
  /// These are as in FindRequest.
  bson::ValueView hint = {};
  bson::View collation = {};
  const query::Constants* constants = nullptr;
};

/// The collection that is read, which for a view on a pipeline is another, and the query that is made of it.
std::pair<storage::Namespace, storage::Query> first_query(const Context& context, const storage::Namespace& name,
                                                          const FindRequest& request);
std::pair<storage::Namespace, storage::Query> first_query(const Context& context, const storage::Namespace& name,
                                                          const AggregateRequest& request);

/// The cursor reads the store as it was at this call, and may outlive everything but the Instance.
storage::CursorPointer find(const Context& context, const storage::Namespace& name, const FindRequest& request);
std::optional<bson::OwnedDocument> find_one(const Context& context, const storage::Namespace& name,
                                            FindRequest request);
/// The cursor is as independent as that of `find`. With no collection, the first stage has to be `$documents`.
storage::CursorPointer aggregate(const Context& context, std::string_view database,
                                 std::optional<std::string_view> collection, const AggregateRequest& request);
std::uint64_t count(const Context& context, const storage::Namespace& name, const FindRequest& request);
/// Pushes the distinct values at a path, in BSON order. Arrays count as their items.
void distinct(const Context& context, const storage::Namespace& name, std::string_view path, const FindRequest& request,
              bson::Builder& values);

/// A transaction goes on changing, and may end, so what it finds is read at once.
storage::CursorPointer detached(const Context& context, storage::CursorPointer documents);
/// A cursor over documents that are at hand.
storage::CursorPointer list_cursor(std::vector<bson::OwnedDocument> documents);

}  // namespace docfold::api
