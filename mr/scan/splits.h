#pragma once

#include "mr/scan/input.h"
#include "storage/store.h"

/// Cutting documents into splits. dispatch.h hands them to workers.
namespace docfold::mr {

/// Documents in order, cut into numbered stretches. They can be read once.
///
/// Either each split can be opened by itself, as a range of `_id`s can, or one cursor is cut into batches as it goes.
/// Not thread-safe, but for the const members.
class Splits {
 public:
  using Opener = std::function<storage::CursorPointer(std::size_t number)>;

  /// A split that has been taken and is yet to be opened.
  struct Claim {
    std::size_t number;
    /// Its documents, if it was cut from a cursor.
    Buffer batch = {};
  };

  /// The documents of a collection, as `plan_scan` chooses to read them. Borrows the reader. A collection that does not
  /// exist is empty.
  static Splits of_input(const storage::Reader& reader, const Input& input, const storage::Resources& resources);
  static Splits of_sorted(std::shared_ptr<const storage::RunSet> documents, const storage::Resources& resources);

  /// Many threads may call `open` at once.
  Splits(std::size_t count, Opener open, const storage::Resources& resources);
  Splits(storage::CursorPointer documents, const storage::Resources& resources);

  /// How many threads they are worth.
  unsigned threads() const { return threads_; }
  /// How many documents there are, or 0 if only reading them would tell.
  std::uint64_t known_documents() const { return known_documents_; }
  /// How many there are, if each can be opened by itself.
  std::optional<std::size_t> count() const { return source_ ? std::nullopt : std::optional(count_); }
  /// How many have been taken, which is also the number of the next.
  std::size_t started() const { return started_; }
  /// The scan that reads the input's columns, or else why there is none.
  const storage::ColumnScan* columns() const { return columns_.get(); }
  const std::string& no_columns_because() const { return no_columns_because_; }
  const Interrupt& interrupt() const { return interrupt_; }

  /// The next split, if one is left.
  std::optional<Claim> take();
  storage::CursorPointer open(Claim claim) const;

  /// All the documents, for one thread. The cursor borrows this.
  storage::CursorPointer whole();

 private:
  static Splits of_ranges(const storage::Snapshot& snapshot, storage::RangeId documents, const ScanPlan& plan,
                          const storage::Resources& resources);
  static Splits of_columns(const ScanPlan& plan, const storage::Resources& resources);
  static Splits of_cursor(const storage::Reader& reader, const storage::CollectionPointer& collection,
                          const ScanPlan& plan, const storage::Resources& resources);
  static Splits of_parallel_sort(const storage::Reader& reader, Input input, storage::Resources resources);

  Buffer next_batch();

  Interrupt interrupt_;
  unsigned threads_;
  std::uint64_t known_documents_ = 0;
  std::size_t started_ = 0;
  std::shared_ptr<const storage::ColumnScan> columns_;
  std::string no_columns_because_;

  /// For the runs of a sorted input. It outlives `open_`, which owns them.
  std::unique_ptr<storage::SpillFile> spill_;
  std::size_t count_ = 0;
  Opener open_;

  storage::CursorPointer source_;
  std::uint64_t batch_documents_ = documents_per_batch;
};

/// A cursor over documents that lie back to back.
storage::CursorPointer read_documents(Buffer documents);

}  // namespace docfold::mr
