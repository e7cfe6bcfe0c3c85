#pragma once

#include "api/context.h"
#include "lib/base/file.h"

namespace docfold::api {

struct ImportOptions {
  /// Replace the collection, indexes and all, instead of adding to it.
  bool drop = false;
};

/// Loads a file of JSON lines into a collection: all of it, or, if it throws Error, none. Returns how many documents.
std::uint64_t import_file(const Context& context, const storage::Namespace& name, File& file,
                          const ImportOptions& options);

}  // namespace docfold::api
