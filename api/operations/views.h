#pragma once

#include "api/context.h"

/// Map-reduce views: collections whose documents are always those of a job on their source.
namespace docfold::api {

/// Stores the definition, which has the options of a job but for `out`, `sort`, `limit` and `rereduce`. The first read
/// builds it. Returns false if that very view is there already. Throws Error if anything else has the name, or the job
/// is invalid or not pure.
bool define_view(const Context& context, const storage::Namespace& name, const storage::ViewDefinition& view);
/// Also builds it, and changes nothing if that fails. With the option `replace`, it takes the place of another view of
/// that name. Returns whether the name is new.
bool create_view(const Context& context, const storage::Namespace& name, std::string_view source, bson::View given);

/// A collection's options, as `listCollections` and a dump give them and `create` takes them.
bson::OwnedDocument collection_options(const storage::CollectionEntry& collection);
/// Nothing unless they are those of a map-reduce view.
std::optional<storage::ViewDefinition> view_in_options(const storage::Namespace& name, bson::Options& options);

/// Throws Error unless it is a map-reduce view.
storage::CollectionPointer require_view(const storage::Reader& reader, const storage::Namespace& name);
/// Brings the collection up to date if it is a view. Every read of documents starts with this.
void refresh(const Context& context, const storage::Namespace& name);

/// Whether it is a view that `refresh` would write to.
bool needs_refresh(const storage::Reader& reader, const storage::Namespace& name);
/// Copies a view's definition, and all that it is made from, into a store where it can be refreshed.
void copy_with_sources(const Context& context, const storage::Namespace& name, storage::Store& target);

}  // namespace docfold::api
