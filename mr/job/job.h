#pragma once

#include <chrono>

#include "mr/job/program.h"
#include "mr/scan/input.h"
#include "mr/scan/progress.h"
#include "storage/store.h"

namespace docfold::mr {

struct Output {
  enum class Mode { Inline, Replace, Merge, Reduce };

  Mode mode = Mode::Inline;
  /// Any mode but Inline.
  std::optional<storage::Namespace> collection = {};
  bool temporary = false;
};

struct JobResult;

struct Job {
  Input input;
  Output output = {};
  storage::Resources resources = {};
  /// Reduce a key that has one value, too.
  bool reduce_singles = false;
  /// Reduce in chunks, feeding each result back.
  bool rereduce = false;
  bool bypasses_validation = false;
  ProgressCallback progress = {};
  /// Called when every key has been reduced, while the input can still be read.
  std::function<void(const storage::Snapshot&, const JobResult&)> review = {};
};

/// How a job's input is read.
struct ColumnUse {
  /// Whether the query, and whether `map`, reads columns.
  bool for_query = false;
  bool for_map = false;
  /// Why either does not.
  std::string rows_because = {};
  /// How many splits have been read from columns. The rest were new, much changed or damaged.
  std::size_t splits = 0;
};

struct JobResult {
  std::uint64_t input = 0;
  std::uint64_t emitted = 0;
  std::uint64_t reduced = 0;
  std::uint64_t skipped_reduce = 0;
  std::uint64_t output = 0;
  /// Inline output: the documents, back to back, in key order.
  Buffer documents;
  /// Signs of a mistake: the first output document that holds NaN, and whether some key is null.
  std::optional<bson::OwnedDocument> first_with_nan;
  bool has_null_key = false;

  unsigned threads = 0;
  std::size_t splits = 0;
  ColumnUse columns;
  std::size_t spilled_runs = 0;
  unsigned restarts = 0;
  std::chrono::duration<double, std::milli> map_time{};
  std::chrono::duration<double, std::milli> reduce_time{};
  std::chrono::duration<double, std::milli> commit_time{};
};

/// Runs a job on the snapshot, and commits its output atomically. The snapshot is released before the commit.
/// Throws Error, and the old output is then as it was.
JobResult run(const Job& job, Program& program, std::unique_ptr<storage::Snapshot> snapshot);

}  // namespace docfold::mr
