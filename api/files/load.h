#pragma once

#include <span>

#include "api/files/format.h"
#include "api/files/input.h"
#include "api/operations/bulk_load.h"

namespace docfold::api {

struct RecordSource {
  InputFile file;
  std::shared_ptr<Format> format;
};

struct LoadOptions {
  MergeRules rules = {};
  /// Empty means UTF-8.
  std::string encoding = {};
  /// If this is set, bad records go to it, one at a time, and are left out. Otherwise the first one ends the import.
  std::function<void(const Error&)> skip = {};
};

/// Loads the files into a collection, on every core and in bounded memory: all of them or, if it throws Error, none.
/// Returns how many records it took.
std::uint64_t load_records(const Context& context, const storage::Namespace& name,
                           std::span<const RecordSource> sources, const LoadOptions& options);

}  // namespace docfold::api
