#pragma once

#include <filesystem>

#include "api/context.h"

/// mongodump's layout: FOLDER/database/collection.bson, with the indexes in collection.metadata.json beside it.
namespace docfold::api {

struct DumpOptions {
  /// Empty means all of them.
  std::string database = {};
  std::string collection = {};
  /// Hears of each collection when it is done. Of a view there is only the definition.
  std::function<void(const storage::Namespace&, std::optional<std::uint64_t> documents)> report = {};
};

/// Writes one snapshot of the store. Each file replaces an earlier one only once it is whole.
void dump(const Context& context, const std::filesystem::path& folder, const DumpOptions& options);

/// Checks what all the metadata asks for, and then loads each collection atomically, with its indexes. Without `drop`
/// it adds to what is there, and an `_id` that is taken is an error.
void restore(const Context& context, const std::filesystem::path& folder, const DumpOptions& options, bool drop);

}  // namespace docfold::api
