#pragma once

#include "api/operations/reads.h"

/// Updates and deletes, in a transaction that has the collection's lock. Each is atomic, however many documents it
/// changes: if it throws Error, it has changed nothing. Requests borrow their documents.
namespace docfold::api {

struct UpdateRequest {
  FindRequest target;
  /// Operators, a replacement, or an array of pipeline stages.
  bson::ValueView update;
  bson::View array_filters = {};
  bool upsert = false;
  bool many = false;
};

struct UpdateOutcome {
  std::uint64_t matched = 0;
  std::uint64_t modified = 0;
  /// Missing unless it inserted.
  bson::OwnedValue upserted_id = {};
  /// For an update of one document: as it was, and as it is.
  std::optional<bson::OwnedDocument> before = {};
  std::optional<bson::OwnedDocument> after = {};
};

UpdateOutcome update(const Context& context, storage::WriteTransaction& transaction, const storage::Namespace& name,
                     const UpdateRequest& request);

/// Returns how many documents it deleted.
std::uint64_t remove(const Context& context, storage::WriteTransaction& transaction, const storage::Namespace& name,
                     const FindRequest& target, bool many);

/// Updates the first match, or deletes it if the request has no update. Returns the document, before or after, as the
/// target's projection shapes it.
std::optional<bson::OwnedDocument> find_and_modify(const Context& context, const storage::Namespace& name,
                                                   const UpdateRequest& request, bool returns_new,
                                                   UpdateOutcome& result);

}  // namespace docfold::api
