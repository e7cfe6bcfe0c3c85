#pragma once

#include "api/context.h"

/// Creating, dropping and renaming collections and their indexes. Each is atomic, and throws Error with MongoDB's code.
namespace docfold::api {

void create_collection(const Context& context, const storage::Namespace& name);
/// Returns what was dropped, or null if there was nothing.
storage::CollectionPointer drop_collection(const Context& context, const storage::Namespace& name);
void drop_database(const Context& context, std::string_view database);
void rename_collection(const Context& context, const storage::Namespace& from, const storage::Namespace& to,
                       bool drop_target);

/// In order of name.
std::vector<storage::CollectionPointer> list_collections(const storage::Reader& reader, std::string_view database);

struct IndexChange {
  bool created_collection = false;
  /// Counting the `_id` index, as MongoDB does.
  std::size_t before = 1;
  std::size_t after = 1;
};

/// Whether it is the index on `_id`. Throws Error if it is on that field alone, but has options.
bool is_id_index(const storage::Index& index);
/// An index that exists already, with the same options, is left as it is.
IndexChange create_indexes(const Context& context, const storage::Namespace& name, std::vector<storage::Index> indexes);
/// `which` is a name, a key pattern, or "*" for all.
IndexChange drop_indexes(const Context& context, const storage::Namespace& name, bson::ValueView which);
/// The specifications, with that of `_id` first.
std::vector<bson::OwnedDocument> list_indexes(const storage::CollectionEntry& collection);
/// The name of the index that a name or a key pattern stands for, or nothing.
std::optional<std::string> find_index(const storage::CollectionEntry& collection, bson::ValueView which);

}  // namespace docfold::api
