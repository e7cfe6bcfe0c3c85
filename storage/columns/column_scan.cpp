// A part with a segment is read in three steps, all before it gives its first document, so that it can still turn to
// the rows if anything goes wrong.
//
// 1. Each `_id` that has changed is looked up among the segment's. Its old row, if there is one, is struck out, and a
//    *detour* notes where its current document, if there is one, belongs.
// 2. The filter thins out the other rows.
// 3. The wanted columns are loaded. Or, if whole documents are wanted, each row that is left becomes a detour.
//
// The cursor then alternates between batches of rows and detours, which fetch a document by its key.
#include "storage/columns/column_scan.h"

#include <algorithm>
#include <numeric>

#include "docfold/error.h"
#include "lib/columns/filtering.h"
#include "lib/columns/rows.h"
#include "storage/cursors.h"

namespace docfold::storage {
namespace {

/// Fetching a document by its key costs about as much as scanning this many.
constexpr std::size_t cost_of_lookup = 24;
/// Rows of this many stored bytes are worth a part of their own.
constexpr std::uint64_t bytes_per_part = 1 << 20;
constexpr std::uint64_t most_parts_per_thread = 16;

struct Detour {
  /// It comes before this row.
  std::uint32_t row;
  std::string id_key;
};

}  // namespace

class ColumnScan::SegmentCursor final : public RecordCursor {
 public:
  SegmentCursor(const ColumnScan& scan, std::size_t stretch, const Interrupt& interrupt)
      : scan_(scan), segment_(scan.columns_->segment(stretch)), rows_(segment_->rows()), poll_(interrupt) {
    std::iota(rows_.begin(), rows_.end(), 0);
    take_changes(scan.columns_->stretches()[stretch].changed);
    columns::keep_matching(*segment_, scan.filter_, rows_);
    if (scan.gives_columns() && !rows_.empty()) selection_ = segment_->select(scan.paths_);
  }

  /// False if whole documents are wanted, and so many match that scanning them is cheaper.
  bool prepare_whole_documents() {
    if (scan_.gives_columns()) return true;
    if (rows_.size() * cost_of_lookup > segment_->rows()) return false;
    for (const std::uint32_t row : std::exchange(rows_, {}))
      detours_.push_back({row, bson::key_of(segment_->ids().at(row))});
    std::ranges::sort(detours_, {}, &Detour::id_key);
    return true;
  }

  const columns::Rows* next_rows() override {
    if (follow_detours()) return nullptr;
    const auto first = rows_.begin() + static_cast<std::ptrdiff_t>(next_row_);
    const auto end = has_detour() ? std::lower_bound(first, rows_.end(), detours_[next_detour_].row) : rows_.end();
    if (first == end) return nullptr;
    batch_ = {segment_.get(), &selection_.value(), {first, end}, rows_, batch_.segment == nullptr};
    next_row_ += batch_.numbers.size();
    return &batch_;
  }

  bool next() override {
    poll_.tick();
    if (follow_detours()) {
      has_fetched_ = false;
      record_.value = fetched_;
      return true;
    }
    if (next_row_ == rows_.size()) return false;
    record_.value = selection_.value().document(rows_[next_row_++], assembled_).bytes();
    return true;
  }

 private:
  bool has_detour() const { return next_detour_ < detours_.size(); }

  void take_changes(std::span<const std::string> changed) {
    if (changed.empty()) return;
    const columns::Column& ids = segment_->ids();
    Buffer key;
    const auto key_at = [&](std::uint32_t row) {
      key.clear();
      bson::append_key(key, ids.at(row));
      return key.view();
    };
    std::vector<std::uint32_t> unchanged;
    auto from = rows_.begin();
    for (const std::string& id_key : changed) {
      const auto place = std::ranges::lower_bound(from, rows_.end(), std::string_view(id_key), {}, key_at);
      unchanged.insert(unchanged.end(), from, place);
      detours_.push_back({static_cast<std::uint32_t>(place - rows_.begin()), id_key});
      from = place != rows_.end() && key_at(*place) == id_key ? place + 1 : place;
    }
    unchanged.insert(unchanged.end(), from, rows_.end());
    rows_ = std::move(unchanged);
  }

  /// Follows those that come before the next row, until one finds a match. Returns whether a match is waiting.
  bool follow_detours() {
    while (!has_fetched_ && has_detour() &&
           (next_row_ == rows_.size() || detours_[next_detour_].row <= rows_[next_row_])) {
      poll_.tick();
      has_fetched_ = scan_.snapshot_.get(scan_.documents_, detours_[next_detour_++].id_key, fetched_) &&
                     scan_.filter_.matches(bson::View(fetched_.data()));
    }
    return has_fetched_;
  }

  const ColumnScan& scan_;
  std::unique_ptr<columns::Segment> segment_;
  std::vector<std::uint32_t> rows_;
  std::vector<Detour> detours_;
  std::optional<columns::Selection> selection_;
  std::size_t next_row_ = 0;
  std::size_t next_detour_ = 0;
  columns::Rows batch_{};
  InterruptPoll poll_;
  Buffer assembled_;
  std::string fetched_;
  bool has_fetched_ = false;
};

std::shared_ptr<const ColumnScan> ColumnScan::plan(const Snapshot& snapshot, const CollectionEntry& collection,
                                                   query::Filter filter, query::PathSet paths, unsigned threads,
                                                   std::string& why_not) {
  if (filter.paths().is_everything() || (paths.is_everything() && filter.matches_all())) {
    why_not = "whole documents are read";
    return nullptr;
  }
  std::shared_ptr<const StoredColumns> columns = StoredColumns::open(snapshot, collection, why_not);
  if (!columns) return nullptr;
  const std::shared_ptr<ColumnScan> scan(new ColumnScan(snapshot, collection.id, std::move(filter), std::move(paths)));
  for (std::size_t number = 0; number < columns->stretches().size(); ++number) {
    const ColumnStretch& stretch = columns->stretches()[number];
    if (stretch.has_segment) {
      scan->parts_.push_back({stretch.keys, number});
      continue;
    }
    const std::uint64_t pieces = std::clamp<std::uint64_t>(
        snapshot.estimate_size(collection.id, stretch.keys) / bytes_per_part, 1, threads * most_parts_per_thread);
    for (bson::KeyRange& keys : snapshot.split(collection.id, stretch.keys, pieces))
      scan->parts_.push_back({std::move(keys)});
  }
  scan->columns_ = std::move(columns);
  return scan;
}

CursorPointer ColumnScan::open(std::size_t part, const Interrupt& interrupt) const {
  const auto& [keys, stretch] = parts_[part];
  if (!stretch) return open_rows(keys, interrupt);
  try {
    auto cursor = std::make_unique<SegmentCursor>(*this, *stretch, interrupt);
    if (!cursor->prepare_whole_documents()) return open_rows(keys, interrupt);
    ++parts_from_columns_;
    return cursor;
  } catch (const Error&) {
    // The columns are damaged, or the filter has failed. If it is to fail, the rows show at which document.
    return open_rows(keys, interrupt);
  }
}

CursorPointer ColumnScan::open_rows(const bson::KeyRange& keys, const Interrupt& interrupt) const {
  return matching(snapshot_.scan(documents_, keys), filter_, interrupt);
}

}  // namespace docfold::storage
