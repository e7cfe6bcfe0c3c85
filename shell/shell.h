#pragma once

#include "api/context.h"
#include "lib/js/runtime/heap.h"
#include "shell/opened_store.h"
#include "shell/progress_bar.h"

namespace docfold::shell {

/// The bytecode of the .js files in shell/js, which the build compiles.
extern const std::string_view library;

/// A JavaScript heap with `db` in it. The objects there are a thin layer, in shell/js, over the command layer.
///
/// Writes are synced before anything is printed and when the shell ends, rather than one by one.
class Shell {
 public:
  /// An empty folder means a store in memory.
  Shell(const std::string& folder, bool read_only, std::string_view database);
  Shell(const Shell&) = delete;
  /// Its store then finishes the columns that scans asked for, unless Ctrl-C comes first.
  ~Shell();

  /// These throw Error for whatever the script does not catch. After `quit()` they return, and `exit_status` is set.
  void run(std::string source, const std::string& name, bool echo = false);
  void run_file(const std::string& path);

  /// Calls a global function.
  bson::OwnedValue call(std::string_view function, bson::ValueView argument);

  const OpenedStore& opened() const { return opened_; }
  std::optional<int> exit_status() const { return exit_status_; }
  /// Throws Error if the writes so far, or the output, cannot be made durable.
  void finish();

 private:
  void define_natives();
  void print(std::string_view line);
  void warn(std::string_view line);

  OpenedStore opened_;
  ProgressBar progress_;
  api::Context context_;
  js::Heap heap_;
  std::optional<int> exit_status_;
};

/// "report.js:3:7: message", for an error from a script.
std::string describe_error(const std::exception& error);

/// Whether the file is a terminal, and NO_COLOR is not set.
bool wants_colour(int descriptor);

}  // namespace docfold::shell
