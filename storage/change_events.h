#pragma once

#include "storage/catalog.h"

/// The events of the change feed, as MongoDB's change streams have them, but without their `_id`.
namespace docfold::storage {

/// No `before` is an insert, and no `after` a delete. With both, it is an update, unless the document was replaced.
bson::OwnedDocument document_event(const Namespace& name, std::optional<bson::View> before,
                                   std::optional<bson::View> after, bool is_replacement);

bson::OwnedDocument drop_event(const Namespace& name);
bson::OwnedDocument rename_event(const Namespace& from, const Namespace& to);
bson::OwnedDocument drop_database_event(std::string_view database);
/// The collection was written in bulk, so there are no events for its documents.
bson::OwnedDocument rewrite_event(const Namespace& name);

inline constexpr std::string_view rewrite_operation = "rewrite";

}  // namespace docfold::storage
