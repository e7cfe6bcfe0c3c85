#pragma once

#include "lib/query/path_set.h"
#include "storage/plan.h"
#include "storage/sort/sorter.h"

namespace docfold::storage {
class ColumnScan;
}

/// Choosing the input: which documents a scan reads, and by what route.
namespace docfold::mr {

struct Input {
  storage::Namespace collection;
  storage::Query query = {};
  /// Whether to give every thread a share of even a tiny input, where one thread would be quicker.
  bool always_split = false;
  /// What will be read of the documents that the scan gives. The query's filter and sort read their own paths besides.
  query::PathSet paths = query::PathSet::everything();
};

/// The most documents in a split that is cut from a cursor, and about the fewest in one that is a range.
inline constexpr std::uint64_t documents_per_batch = 2048;

/// How to read an input.
struct ScanPlan {
  enum class Route {
    /// The parts of a ColumnScan, which workers open for themselves.
    Columns,
    /// Stretches of the collection itself, which workers open for themselves. The reader is a snapshot.
    IdRanges,
    /// The workers sort the matches first.
    ParallelSort,
    /// One cursor, as where an index or a limit decides what comes next.
    OneCursor,
  };

  Route route = Route::OneCursor;
  storage::Query query;
  /// For IdRanges: they hold every match.
  std::vector<bson::KeyRange> ranges = {};
  /// For Columns. For any other route, why it is not that.
  std::shared_ptr<const storage::ColumnScan> columns = {};
  std::string no_columns_because = {};
  std::uint64_t most_documents = 0;
  /// 0 if only reading them would tell.
  std::uint64_t known_documents = 0;
  /// How many splits and threads the input is worth.
  std::uint64_t splits = 1;
  unsigned threads = 1;
};

/// `collection` is the one that the input names.
ScanPlan plan_scan(const storage::Reader& reader, const storage::CollectionEntry& collection, const Input& input,
                   const storage::Resources& resources);

}  // namespace docfold::mr
