// The external sorter: for a job's shuffle, sorted queries, index builds and bulk loads.
//
// 1. Each worker fills a Sorter of its own, or any other kind of Run. At its memory limit a Sorter sorts what it holds
//    and writes it to the SpillFile as a run.
// 2. The workers' runs go into one RunSet. If there are too many to read at once, it merges neighbours into longer
// runs.
// 3. `partition` cuts the keys into ranges of about equal size, and each thread merges one range at a time with `open`.
//
// Records come out by key, then by order, then as they were added.
#pragma once

#include "lib/base/arena.h"
#include "lib/base/interrupt.h"
#include "storage/sort/key_index.h"

namespace docfold::storage {

inline constexpr std::size_t default_memory_limit = std::size_t{256} << 20;

/// What a long operation may use, and when it must stop.
struct Resources {
  unsigned threads = 1;
  std::size_t memory_limit = default_memory_limit;
  Interrupt interrupt = {};
};

/// The memory for a sort whose result may wait in an open cursor. It is less than `wanted` once the process holds much
/// in sorted runs, so that cursors share one bound, and the rest waits on disk.
std::size_t memory_for_cursor(std::size_t wanted);

/// Sorts more records than fit in memory. Not thread-safe: give each worker its own.
class alignas(64) Sorter {
 public:
  /// If only the first `wanted` records will be read, it may drop those that cannot be among them.
  Sorter(SpillFile& spill, std::size_t memory_limit, std::optional<std::uint64_t> wanted = {});

  /// Copies the record. Those with equal keys must come with rising or equal orders. Throws Error if a spill fails.
  void add(const Record& record);

  /// The last run is still in memory. The sorter is left empty.
  std::vector<RunPointer> finish();

 private:
  bool may_be_wanted(std::string_view key);
  RunPointer take_run();

  SpillFile* spill_;
  std::size_t memory_limit_;
  std::size_t wanted_;
  /// The first keys so far, as a heap with the last of them on top.
  std::vector<std::string> first_keys_;
  Arena records_;
  KeyIndex index_;
  Buffer encoded_;
  std::vector<RunPointer> runs_;
};

/// Runs that read as one. Reading is thread-safe.
class RunSet {
 public:
  RunSet() = default;
  explicit RunSet(std::vector<RunPointer> runs) : runs_(std::move(runs)) {}
  /// Takes each worker's runs, and merges some until every thread can read them all within the memory limit.
  RunSet(std::vector<std::vector<RunPointer>> runs, SpillFile& spill, const Resources& resources);
  /// Finishes the sorters, in parallel, first.
  RunSet(std::span<Sorter> sorters, SpillFile& spill, const Resources& resources);

  /// Roughly.
  std::uint64_t bytes() const;
  /// Ranges that cover all keys: enough to keep the threads busy, and just one if there is little to read.
  std::vector<bson::KeyRange> partition(const Resources& resources) const;
  /// The cursor borrows the set.
  CursorPointer open(const bson::KeyRange& range = {}) const;

 private:
  std::vector<Run::Sample> samples() const;

  std::vector<RunPointer> runs_;
};

/// Merges cursors by key and order. On a tie the earlier cursor wins.
CursorPointer merge(std::vector<CursorPointer> cursors);

}  // namespace docfold::storage
