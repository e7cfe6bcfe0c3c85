#pragma once

#include "api/context.h"

/// Creating, dropping and renaming collections. Each is atomic, and throws Error with MongoDB's code.
namespace docfold::api {

/// It may be a view on a pipeline.
void create_collection(const Context& context, const storage::Namespace& name, storage::CollectionOptions options = {});
/// Reads the remaining options of `collMod`: those of a validator, a view's `viewOn` and `pipeline`, or an `index`.
void modify_collection(const Context& context, const storage::Namespace& name, bson::Options& changes);
/// Returns what was dropped, or null if there was nothing.
storage::CollectionPointer drop_collection(const Context& context, const storage::Namespace& name);
void drop_database(const Context& context, std::string_view database);
void rename_collection(const Context& context, const storage::Namespace& from, const storage::Namespace& to,
                       bool drop_target);

/// In order of name.
std::vector<storage::CollectionPointer> list_collections(const storage::Reader& reader, std::string_view database);
/// The collections of its database that a view of either kind reads. They borrow the entry.
std::vector<std::string_view> sources_of(const storage::CollectionEntry& collection);
/// Throws Error if a view of either kind may not have its name, would read itself, or lies too deep.
void check_view(const storage::Reader& reader, const storage::CollectionEntry& view);
/// Throws Error, naming the operation, if it is a view on a pipeline.
void refuse_pipeline_view(const storage::Reader& reader, const storage::Namespace& name, std::string_view operation);

}  // namespace docfold::api
