#include "storage/columns/column_refresh.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "storage/columns/column_builder.h"

namespace docfold::storage {
namespace {

/// A segment is rebuilt once more than one in this many of its documents have changed.
constexpr std::uint64_t stale_share = 64;
/// Appended documents are built once they would fill a segment to one part in this many.
constexpr std::uint64_t tail_share = 16;
/// Each scan reads this many changes from the journal sooner than have them moved into the directory.
constexpr std::uint64_t longest_backlog = 256;
constexpr std::size_t entries_in_batch = 32;

/// A stretch to build, and the entries that lie in it.
struct Rebuild {
  bson::KeyRange keys;
  std::vector<const SegmentEntry*> replaced = {};
};

bool is_stale(const SegmentEntry& segment) {
  return segment.is_outdated || segment.changed.size() * stale_share > segment.rows;
}

/// A lower bound on the documents that no entry covers, which needs no scan. Each change added at most one to an entry.
std::uint64_t fewest_uncovered(const ColumnDirectory& directory, std::uint64_t documents) {
  std::uint64_t covered = 0;
  for (const SegmentEntry& segment : directory.segments) covered += segment.rows + segment.changed.size();
  return documents - std::min(documents, covered);
}

/// Stale segments, gaps between segments, and a grown tail. Each takes in the segment before it if that is under half
/// full, so that appends and deletions leave no trail of slivers, and an append is split only a few times.
std::vector<Rebuild> plan_rebuilds(const Store& store, const ColumnDirectory& directory, std::uint64_t documents) {
  std::vector<Rebuild> rebuilds;
  const SegmentEntry* sliver = nullptr;
  const auto add = [&](Rebuild rebuild) {
    if (sliver != nullptr) {
      rebuild.keys.begin = sliver->keys.begin;
      rebuild.replaced.push_back(std::exchange(sliver, nullptr));
    }
    rebuilds.push_back(std::move(rebuild));
  };
  std::string_view covered_to;
  for (const SegmentEntry& segment : directory.segments) {
    if (covered_to < segment.keys.begin) add({{std::string(covered_to), segment.keys.begin}});
    if (is_stale(segment)) {
      add({segment.keys, {&segment}});
    } else {
      const bool is_sliver =
          segment.rows < segment_rows(store) / 2 && segment.bytes < store.column_options().segment_bytes / 2;
      sliver = is_sliver ? &segment : nullptr;
    }
    covered_to = segment.keys.end;
  }
  if (fewest_uncovered(directory, documents) > segment_rows(store) / tail_share) add({{std::string(covered_to), {}}});
  return rebuilds;
}

bool is_mostly_stale(const ColumnDirectory& directory, std::uint64_t documents) {
  std::uint64_t sound = 0;
  for (const SegmentEntry& segment : directory.segments) sound += is_stale(segment) ? 0 : segment.rows;
  return 2 * sound < documents;
}

class ColumnRound {
 public:
  ColumnRound(Store& store, RangeId documents, const Interrupt& interrupt)
      : store_(store), documents_(documents), interrupt_(interrupt) {}

  void run(const ColumnWork& work) {
    if (!take_snapshot()) return;
    const std::uint64_t documents = snapshot_->count(*collection_);
    const bool builds = work.builds && !collection_->temporary && deserves_columns(store_, documents);
    const std::optional<ColumnDirectory> directory = read_sound_directory(work);
    if (builds && (!directory || is_mostly_stale(*directory, documents))) return build_afresh();
    if (!directory) return;
    if (directory->backlog > 0) catch_up(*directory);
    if (!builds) return;
    for (const SegmentEntry& segment : directory->segments) next_number_ = std::max(next_number_, segment.number + 1);
    for (const Rebuild& rebuild : plan_rebuilds(store_, *directory, documents)) build_in_place(rebuild);
  }

 private:
  /// False if the collection has gone.
  bool take_snapshot() {
    collection_ = snapshot_.emplace(store_).find_by_id(documents_);
    return collection_ != nullptr;
  }

  std::optional<ColumnDirectory> read_sound_directory(const ColumnWork& work) const {
    if (work.damaged_ranges.contains(collection_->columns)) return std::nullopt;
    try {
      ColumnDirectory directory = read_directory(*snapshot_, *collection_);
      for (SegmentEntry& segment : directory.segments)
        segment.is_outdated |= work.damaged_segments.contains({collection_->columns, segment.number});
      return directory;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::ChecksumMismatch) throw;
      return std::nullopt;
    }
  }

  void catch_up(const ColumnDirectory& directory) {
    const RangeId columns = collection_->columns;
    const std::span<const SegmentEntry> segments = directory.segments;
    for (std::size_t first = 0; first < segments.size(); first += entries_in_batch) {
      write([&](WriteTransaction& transaction) {
        for (const SegmentEntry& segment :
             segments.subspan(first, std::min(entries_in_batch, segments.size() - first))) {
          if (segment.is_outdated) {
            erase_segment(transaction, columns, segment);
          } else {
            transaction.put(columns, segment.key(), segment.encode(columns).view());
          }
        }
      });
    }
  }

  void build_in_place(const Rebuild& rebuild) {
    const RangeId columns = collection_->columns;
    const Resources resources{.interrupt = interrupt_};
    const Census census = Census::take(*snapshot_, documents_, rebuild.keys, resources);
    std::span<const SegmentEntry* const> replaced = rebuild.replaced;
    ColumnBuilder(*snapshot_, documents_, rebuild.keys, census, resources)
        .build(next_number_, [&](BuiltSegment& built) {
          write([&](WriteTransaction& transaction) {
            for (const SegmentEntry* old : std::exchange(replaced, {})) erase_segment(transaction, columns, *old);
            built.write_values(
                columns, [&](std::string_view key, std::string_view value) { transaction.put(columns, key, value); });
            transaction.put(columns, built.entry.key(), built.entry.encode(columns).view());
          });
        });
    next_number_ += census.documents() + 1;
  }

  void build_afresh() {
    if (!collection_->has_columns() && !start_journal()) return;
    const Resources resources{.threads = core_count(), .interrupt = interrupt_};
    const Census census = Census::take(*snapshot_, documents_, {}, resources);
    const ColumnBuilder builder(*snapshot_, documents_, {}, census, resources);
    StagedRange columns(store_, builder.parts());
    builder.fill(columns);

    const std::unique_ptr<WriteTransaction> transaction = lock_out_writers();
    columns.install(*transaction);
    name_range(*transaction, columns.id());
    columns.keep();
    snapshot_.reset();  // so that the commit can free the old range's files
    transaction->commit();
  }

  /// Names an empty range. Writers that came before the lock have ended, and later ones see the name and keep the
  /// journal, so it has every change after the new snapshot. False if the collection has gone.
  bool start_journal() {
    name_range(*lock_out_writers(), store_.new_range());
    // Recovery from a failed write may have lost the name again.
    return take_snapshot() && collection_->has_columns();
  }

  void name_range(WriteTransaction& transaction, RangeId columns) const {
    CollectionEntry changed = *transaction.require(collection_->name);
    changed.columns = columns;
    transaction.define(std::move(changed));
    transaction.checkpoint();
  }

  std::unique_ptr<WriteTransaction> lock_out_writers() {
    follow_rename();
    auto transaction = collection_->view
                           ? std::make_unique<WriteTransaction>(store_, Upkeep(), collection_->name, interrupt_)
                           : std::make_unique<WriteTransaction>(store_, std::vector{collection_->name}, interrupt_);
    check_still_current(*transaction);
    return transaction;
  }

  /// If the collection is dropped just before the commit, the next opening of the store sweeps up the batch.
  void write(FunctionRef<void(WriteTransaction&)> change) {
    follow_rename();
    WriteTransaction transaction(store_, Upkeep(), collection_->name, interrupt_);
    check_still_current(transaction);
    change(transaction);
    transaction.commit();
  }

  void follow_rename() {
    if (CollectionPointer now = Snapshot(store_).find_by_id(documents_)) collection_ = std::move(now);
  }

  void check_still_current(const WriteTransaction& transaction) const {
    const CollectionPointer now = transaction.find(collection_->name);
    if (!now || now->id != documents_ || !transaction.follows(*snapshot_))
      fail(ErrorCode::WriteConflict, "{} was replaced while its columns were built", collection_->name.to_string());
  }

  Store& store_;
  RangeId documents_;
  const Interrupt& interrupt_;
  std::optional<Snapshot> snapshot_;
  CollectionPointer collection_;
  std::uint64_t next_number_ = 0;
};

}  // namespace

bool needs_refresh(const Store& store, const ColumnDirectory& directory, std::uint64_t documents) {
  return directory.segments.empty() || directory.backlog > longest_backlog ||
         !plan_rebuilds(store, directory, documents).empty();
}

void refresh_columns(Store& store, RangeId documents, const ColumnWork& work, const Interrupt& interrupt) {
  try {
    ColumnRound(store, documents, interrupt).run(work);
  } catch (const Error& error) {
    // If anything is left to do, the next scan asks for it.
    if (error.code() != ErrorCode::WriteConflict) throw;
  }
}

}  // namespace docfold::storage
