#pragma once

#include "api/files/dump/dumped.h"
#include "api/files/file_list.h"
#include "storage/catalog.h"

/// What a dump says of a collection besides its documents.
namespace docfold::api {

/// A map-reduce view is written as a plain collection, which any MongoDB restores, with its definition where only we
/// look.
std::string write_metadata(const storage::CollectionEntry& collection);

/// The collection's name, if the metadata has it.
std::optional<std::string> name_in_metadata(const DumpedCollection& dumped);

struct MetadataUse {
  bool indexes = true;
  bool options = true;
};

/// What to make of a dumped collection.
struct Blueprint {
  std::vector<storage::Index> indexes = {};
  /// Its source is in the database that was dumped.
  std::optional<storage::ViewDefinition> view = {};
  storage::CollectionOptions options = {};

  bool is_view() const { return view || options.pipeline_view; }
};

/// Tells `notice` of each index or option that we lack. If that one guards the data, it throws Error instead.
Blueprint read_metadata(const DumpedCollection& dumped, MetadataUse use, const Notice& notice);

}  // namespace docfold::api
