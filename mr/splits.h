#pragma once

#include <mutex>

#include "lib/base/function_ref.h"
#include "mr/job.h"

namespace docfold::mr {

/// A job's input, cut into numbered stretches that follow each other in input order.
///
/// Where the input is just a stretch of the collection, a split is a range of `_id`s, and each worker scans its own.
/// Where it takes a sort, an index or a limit to know what comes next, one query runs and splits are batches from it.
class Splits {
 public:
  /// Gets each document of a split. Returns false to leave the split early.
  using Visitor = FunctionRef<bool(bson::View)>;

  /// Borrows the snapshot. A collection that does not exist is empty.
  Splits(const storage::Snapshot& snapshot, const Input& input, const storage::Resources& resources);

  /// How many threads the input is worth.
  unsigned threads() const { return threads_; }
  /// How many documents there are, or 0 if only reading them would tell.
  std::uint64_t known_documents() const { return known_documents_; }
  std::size_t started() const { return started_; }

  /// Has each thread pull splits: `read_split` gets a split's number, and a function that reads it. Rethrows the error
  /// from the earliest split that failed. `finish_worker` runs on each thread when it finds no more.
  void for_each(FunctionRef<void(std::size_t split, unsigned worker, FunctionRef<void(Visitor)> read)> read_split,
                FunctionRef<void(unsigned worker)> finish_worker);

 private:
  /// False when there is none left. Sets `number` even when it throws.
  bool take(std::size_t& number, Buffer& batch);
  void read(std::size_t number, const Buffer& batch, Visitor visit) const;

  const storage::Snapshot& snapshot_;
  storage::CollectionPointer collection_;
  query::Filter filter_;
  Interrupt interrupt_;
  unsigned threads_ = 1;
  std::uint64_t known_documents_ = 0;

  std::vector<bson::KeyRange> ranges_;
  storage::CursorPointer query_;
  std::uint64_t batch_documents_ = 0;
  std::mutex mutex_;
  std::size_t started_ = 0;
};

}  // namespace docfold::mr
