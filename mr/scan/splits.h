#pragma once

#include <mutex>

#include "lib/base/function_ref.h"
#include "mr/scan/input.h"
#include "storage/sort/sorter.h"
#include "storage/store.h"

namespace docfold::mr {

/// Documents in order, cut into numbered stretches for workers to pull. They can be read once.
///
/// Either each split can be opened by itself, as a range of `_id`s can, or one cursor is cut into batches as it goes.
class Splits {
 public:
  /// A job's input. It takes a cursor where an index or a limit decides what comes next. Borrows the reader.
  /// A collection that does not exist is empty.
  Splits(const storage::Reader& reader, const Input& input, const storage::Resources& resources);
  Splits(std::size_t count, std::function<storage::CursorPointer(std::size_t)> open,
         const storage::Resources& resources);
  Splits(std::shared_ptr<const storage::RunSet> documents, const storage::Resources& resources);
  Splits(storage::CursorPointer documents, const storage::Resources& resources);

  /// How many threads they are worth.
  unsigned threads() const { return threads_; }
  /// How many documents there are, or 0 if only reading them would tell.
  std::uint64_t known_documents() const { return known_documents_; }
  std::size_t started() const { return started_; }

  /// Has each thread pull splits and `read` them, and then `finish`. Rethrows the error from the earliest split that
  /// failed; later splits end early once there is one.
  void for_each(FunctionRef<void(std::size_t split, unsigned worker, storage::CursorPointer documents)> read,
                FunctionRef<void(unsigned worker)> finish);

  /// Sorts on every thread. `add` gives a split's documents to a sorter, with the split's number as their order.
  std::shared_ptr<storage::RunSet> sort(
      storage::SpillFile& spill, const storage::Resources& resources, std::optional<std::uint64_t> wanted,
      FunctionRef<void(std::size_t split, storage::CursorPointer, storage::Sorter&)> add);

  /// All the documents, for one thread. The cursor borrows this.
  storage::CursorPointer whole();

 private:
  void split_sorted(std::shared_ptr<const storage::RunSet> documents, const storage::Resources& resources);
  void sort_input(const storage::Reader& reader, Input input, storage::Resources resources);
  /// Null when there is none left. Sets `number` even when it throws.
  storage::CursorPointer take(std::size_t& number);

  Interrupt interrupt_;
  unsigned threads_ = 1;
  std::uint64_t known_documents_ = 0;

  std::optional<storage::SpillFile> spill_;
  std::size_t count_ = 0;
  std::function<storage::CursorPointer(std::size_t)> open_;
  /// What is still to be applied to the documents that `open_` gives.
  query::Filter filter_;

  storage::CursorPointer source_;
  std::uint64_t batch_documents_ = 2048;

  std::mutex mutex_;
  std::size_t started_ = 0;
};

/// A cursor over documents that lie back to back.
storage::CursorPointer read_documents(Buffer documents);

}  // namespace docfold::mr
