#pragma once

#include "api/context.h"
#include "api/files/file_list.h"
#include "shell/arguments.h"
#include "shell/opened_store.h"
#include "shell/progress_bar.h"

namespace docfold::shell {

inline constexpr Flag dbpath_flag{"dbpath"};
inline constexpr Flag database_flag{"db", true, 'd'};
inline constexpr Flag collection_flag{"collection", true, 'c'};
inline constexpr Flag quiet_flag{"quiet", false};

/// Tells the user of a subcommand how it is going, on standard error.
class Reporter {
 public:
  explicit Reporter(const CommandLine& arguments) : is_quiet_(arguments.has("quiet")) {}

  /// For work on the store, which then shows its progress, and stops at Ctrl-C.
  api::Context context_for(const OpenedStore& store);

  /// The work is done whether or not the user can be told, so this never throws. Thread-safe.
  void say(const std::string& line);
  /// Goes to `say`, even under `--quiet`.
  api::Notice notice();
  /// Such as "test.orders: imported 5 documents". No count means a view.
  void report(std::string_view verb, const storage::Namespace& name, std::optional<std::uint64_t> count);
  /// Whether someone is watching, and has not asked for quiet.
  bool is_watched() const;

 private:
  bool is_quiet_;
  ProgressBar bar_;
};

}  // namespace docfold::shell
