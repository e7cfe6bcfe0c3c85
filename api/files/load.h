#pragma once

#include <span>

#include "api/context.h"
#include "api/files/format.h"
#include "api/files/input.h"

namespace docfold::api {

struct RecordSource {
  InputFile file;
  std::shared_ptr<Format> format;
};

struct LoadOptions {
  /// What becomes of a record that matches a stored document, or an earlier record: it is an error, it replaces that,
  /// its fields are set in that, or it deletes that.
  enum class Mode { Insert, Upsert, Merge, Delete };

  Mode mode = Mode::Insert;
  /// The fields that must be equal for a match. None means `_id`.
  std::vector<std::string> match_fields = {};
  /// Replace the collection, indexes and all, instead of adding to it.
  bool drop = false;
  /// To be built with it, unless the collection has one of the same name.
  std::vector<storage::Index> indexes = {};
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
