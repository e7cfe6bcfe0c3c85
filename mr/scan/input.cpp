#include "mr/scan/input.h"

#include <algorithm>

#include "storage/columns/column_scan.h"

namespace docfold::mr {
namespace {

/// Enough that no worker is left alone with much at the end.
constexpr std::uint64_t splits_per_thread = 16;
constexpr std::uint64_t smallest_split = 256;
/// Below this, size estimates are too rough to cut by, and cutting costs more than it saves.
constexpr std::uint64_t fewest_for_ranges = 10'000;
constexpr std::size_t most_ranges = 16;

/// Whether the documents come as they are stored, from a few stretches of the collection.
bool reads_stretches(const storage::Plan& plan) {
  return plan.index == nullptr && plan.clauses.empty() && !plan.sorts &&
         plan.direction == storage::Direction::Forward && plan.ranges.size() <= most_ranges;
}

/// Empty if the way that the query is answered does not rule them out.
std::string why_no_columns(const storage::Plan& plan, bool is_window, bool is_snapshot) {
  if (!is_snapshot) return "it is in a transaction";
  if (is_window) return "it has a limit or a skip";
  if (plan.index != nullptr || !plan.reads_everything()) return "an index chooses the documents";
  return plan.sorts || plan.direction != storage::Direction::Forward ? "the input is sorted" : "";
}

}  // namespace

ScanPlan plan_scan(const storage::Reader& reader, const storage::CollectionEntry& collection, const Input& input,
                   const storage::Resources& resources) {
  ScanPlan scan{.query = storage::without_costly_index(reader, collection, input.query)};
  scan.query.in_id_order = true;
  const storage::Query& query = scan.query;

  const std::uint64_t stored = reader.count(collection);
  scan.most_documents = std::min(stored, query.limit.value_or(stored));
  scan.known_documents = query.filter.matches_all() && query.skip == 0 ? scan.most_documents : 0;
  scan.splits = std::clamp<std::uint64_t>(scan.most_documents / (input.always_split ? 1 : smallest_split), 1,
                                          resources.threads * splits_per_thread);
  scan.threads = static_cast<unsigned>(std::min<std::uint64_t>(resources.threads, scan.splits));

  storage::Plan plan = storage::make_plan(collection, query);
  const bool is_window = query.limit || query.skip > 0;
  const auto* snapshot = dynamic_cast<const storage::Snapshot*>(&reader);
  scan.no_columns_because = why_no_columns(plan, is_window, snapshot != nullptr);
  if (query.adds_score) return scan;
  if (plan.sorts && !query.sort.empty() && !is_window && stored >= fewest_for_ranges) {
    scan.route = ScanPlan::Route::ParallelSort;
    return scan;
  }
  if (scan.no_columns_because.empty())
    scan.columns = storage::ColumnScan::plan(*snapshot, collection, query.filter, input.paths, resources.threads,
                                             scan.no_columns_because);
  if (scan.columns) {
    scan.route = ScanPlan::Route::Columns;
    return scan;
  }
  if (is_window || (scan.threads > 1 && stored < fewest_for_ranges)) return scan;
  if (reads_stretches(plan) && snapshot != nullptr) {
    scan.route = ScanPlan::Route::IdRanges;
    scan.ranges = std::move(plan.ranges);
  }
  return scan;
}

}  // namespace docfold::mr
