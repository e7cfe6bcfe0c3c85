#pragma once

#include "api/context.h"
#include "api/files/file_list.h"
#include "api/files/output.h"

/// Dumps as mongodump writes them and mongorestore reads them.
namespace docfold::api {

struct DumpOptions {
  /// A folder, or with `is_archive` a file. "-" is standard input or output.
  std::string path;
  bool is_archive = false;
  Compression compression = Compression::None;
  /// Empty means all of them.
  std::string database = {};
  std::string collection = {};
  /// Hears of each collection when it is done. A view is restored from its definition, and so has no count.
  std::function<void(const storage::Namespace&, std::optional<std::uint64_t> documents)> report;
  Notice notice;
};

/// Writes one snapshot of the store.
void dump(const Context& context, const DumpOptions& options);

/// For a restore, the path may also be an archive that is not said to be one, or a single .bson file. Then, or for the
/// folder of one database, `database` and `collection` are the names to restore it under.
struct RestoreOptions : DumpOptions {
  /// Patterns: see NamePattern.
  std::vector<std::string> include = {};
  std::vector<std::string> exclude = {};
  std::vector<std::string> rename_from = {};
  std::vector<std::string> rename_to = {};
  /// Without it, a restore adds to what is there, and an `_id` that is taken is an error.
  bool drop = false;
  bool skips_errors = false;
  bool restores_indexes = true;
  bool restores_options = true;
};

/// Checks what all the metadata asks for, and then loads each collection atomically, with its indexes.
void restore(const Context& context, const RestoreOptions& options);

}  // namespace docfold::api
