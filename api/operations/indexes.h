#pragma once

#include "api/context.h"

/// Creating, changing and dropping indexes. Each is atomic, and throws Error with MongoDB's code.
namespace docfold::api {

struct IndexChange {
  bool created_collection = false;
  /// Counting the `_id` index, as MongoDB does.
  std::size_t before = 1;
  std::size_t after = 1;
};

/// Whether it is the index on `_id`. Throws Error if it is on that field alone, but has options.
bool is_id_index(const storage::Index& index);
/// An index that exists already, with the same options, is left as it is.
IndexChange create_indexes(const Context& context, const storage::Namespace& name,
                           std::span<const bson::View> specifications);
/// `which` is a name, a key pattern, or "*" for all.
IndexChange drop_indexes(const Context& context, const storage::Namespace& name, bson::ValueView which);
/// The `index` of `collMod`, which sets `hidden` or `expireAfterSeconds`.
void modify_index(const Context& context, storage::CollectionEntry& collection, bson::View change);
/// Builds those again that were made under another version of their collation. One that fails stays as it is.
void rebuild_stale_indexes(const Context& context);

/// The specifications, with that of `_id` first.
std::vector<bson::OwnedDocument> list_indexes(const storage::CollectionEntry& collection);
/// The name of the index that a name or a key pattern stands for, or nothing.
std::optional<std::string> find_index(const storage::CollectionEntry& collection, bson::ValueView which);

}  // namespace docfold::api
