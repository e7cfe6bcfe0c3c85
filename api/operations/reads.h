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
  /// For the filter, and for an update that goes with it.
  query::Constants constants = {};
};

storage::Query make_query(const Context& context, const storage::Reader& reader, const storage::Namespace& name,
                          const FindRequest& request);

/// The cursor reads the store as it was at this call, and may outlive everything but the Instance.
storage::CursorPointer find(const Context& context, const storage::Namespace& name, const FindRequest& request);
std::optional<bson::OwnedDocument> find_one(const Context& context, const storage::Namespace& name,
                                            FindRequest request);
/// `stages` is an array. The cursor is as independent as that of `find`.
storage::CursorPointer aggregate(const Context& context, const storage::Namespace& name, bson::View stages);
std::uint64_t count(const Context& context, const storage::Namespace& name, const FindRequest& request);
/// Pushes the distinct values at a path, in BSON order. Arrays count as their items.
void distinct(const Context& context, const storage::Namespace& name, std::string_view path, bson::View filter,
              bson::Builder& values);

/// A cursor over documents that are at hand.
storage::CursorPointer list_cursor(std::vector<bson::OwnedDocument> documents);

}  // namespace docfold::api
