#include "storage/columns/column_builder.h"

#include <algorithm>
#include <cassert>

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "lib/columns/shredder.h"

namespace docfold::storage {
namespace {

/// Segments are a scan's splits, so their number is a multiple of this, which two or four workers share evenly.
constexpr std::uint64_t even_shares = 4;
/// A worker holds its documents, and about as much again while it splits them.
constexpr std::uint64_t copies_in_memory = 2;

std::uint64_t divide_up(std::uint64_t total, std::uint64_t part) { return (total + part - 1) / part; }

std::uint64_t count_shares(const Store& store, const Census& census) {
  const std::uint64_t needed = std::max(divide_up(census.documents(), segment_rows(store)),
                                        divide_up(census.bytes(), store.column_options().segment_bytes));
  const std::uint64_t even = needed <= 2 ? needed : divide_up(needed, even_shares) * even_shares;
  return std::min(even, census.documents());
}

unsigned count_threads(const Census& census, std::uint64_t shares, const Resources& resources) {
  if (shares == 0) return 1;
  const std::uint64_t affordable = resources.memory_limit / (copies_in_memory * divide_up(census.bytes(), shares));
  return static_cast<unsigned>(std::clamp<std::uint64_t>(std::min(affordable, shares), 1, resources.threads));
}

/// The schema and the chunks, if the documents can be split.
std::vector<Buffer> values_of(std::string_view end_to_end) {
  std::vector<bson::View> documents;
  for (const char* at = end_to_end.begin(); at != end_to_end.end(); at += documents.back().bytes().size())
    documents.emplace_back(at);
  std::optional<columns::ShreddedSegment> shredded = columns::shred(documents);
  if (!shredded) return {};
  shredded->chunks.insert(shredded->chunks.begin(), std::move(shredded->schema));
  return std::move(shredded->chunks);
}

}  // namespace

Census::Census(std::span<const Census> parts) {
  for (const Census& part : parts) {
    for (const Landmark& landmark : part.landmarks_) landmarks_.push_back({documents_ + landmark.rank, landmark.key});
    documents_ += part.documents_;
    bytes_ += part.bytes_;
  }
}

Census Census::take(const Snapshot& snapshot, RangeId documents, const bson::KeyRange& keys,
                    const Resources& resources) {
  const std::vector<bson::KeyRange> splits = snapshot.split(documents, keys, resources.threads);
  std::vector<Census> parts(splits.size());
  run_tasks(resources.threads, splits.size(), [&](std::size_t split, unsigned /*worker*/) {
    InterruptPoll poll(resources.interrupt);
    for (const CursorPointer cursor = snapshot.scan(documents, splits[split]); cursor->next(); poll.tick())
      parts[split].add(cursor->record());
  });
  return Census(parts);
}

const Census::Landmark& Census::landmark_for(std::uint64_t rank) const {
  assert(rank < documents_);
  return *std::prev(std::ranges::upper_bound(landmarks_, rank, {}, &Landmark::rank));
}

void BuiltSegment::write_values(RangeId columns, FunctionRef<void(std::string_view key, std::string_view value)> put) {
  for (std::size_t number = 0; number < values.size(); ++number) {
    const std::string key = segment_value_key(entry.number, number);
    Buffer value = std::move(values[number]);
    append_checksum(columns, key, value);
    put(key, value.view());
  }
}

ColumnBuilder::ColumnBuilder(const Snapshot& snapshot, RangeId documents, bson::KeyRange keys, const Census& census,
                             const Resources& resources)
    : snapshot_(snapshot),
      documents_(documents),
      keys_(std::move(keys)),
      census_(census),
      resources_(resources),
      position_(snapshot.counts(documents).journal_end),
      shares_(count_shares(snapshot.store(), census)),
      threads_(count_threads(census, shares_, resources)) {}

void ColumnBuilder::build(std::uint64_t first_number, Consumer consume) const {
  if (shares_ == 0 && !keys_.end.empty()) {
    BuiltSegment empty{{.keys = keys_, .number = first_number, .position = position_}, {}};
    consume(empty);
  }
  Buffer scratch;
  for (std::uint64_t share = 0; share < shares_; ++share) build_share(share, first_number, scratch, consume);
}

// The directory is the first part. Each thread fills one other, since every part costs a file and its syncs.
std::size_t ColumnBuilder::parts() const { return 1 + threads_; }

void ColumnBuilder::fill(StagedRange& columns) const {
  std::vector<std::vector<SegmentEntry>> entries(threads_);
  run_tasks(threads_, threads_, [&](std::size_t task, unsigned /*worker*/) {
    StagedRange::Part& part = columns.part(1 + task);
    const auto write = [&](BuiltSegment& segment) {
      segment.write_values(columns.id(), [&](std::string_view key, std::string_view value) { part.add(key, value); });
      entries[task].push_back(std::move(segment.entry));
    };
    Buffer scratch;
    for (std::uint64_t share = shares_ * task / threads_; share < shares_ * (task + 1) / threads_; ++share)
      build_share(share, 0, scratch, write);
    part.finish();
  });
  for (const std::vector<SegmentEntry>& of_task : entries) {
    for (const SegmentEntry& entry : of_task) columns.part(0).add(entry.key(), entry.encode(columns.id()).view());
  }
  columns.part(0).finish();
}

void ColumnBuilder::build_share(std::uint64_t share, std::uint64_t first_number, Buffer& scratch,
                                Consumer consume) const {
  const std::uint64_t most_bytes = snapshot_.store().column_options().segment_bytes / 4 * 5;
  const std::uint64_t end_rank = first_rank(share + 1);
  const Census::Landmark& landmark = census_.landmark_for(first_rank(share));
  const CursorPointer cursor = snapshot_.scan(documents_, {landmark.key, keys_.end});
  const auto advance = [&] {
    if (!cursor->next()) fail(ErrorCode::InternalError, "a collection has fewer documents than were just counted");
  };
  advance();
  std::uint64_t rank = landmark.rank;
  for (; rank < first_rank(share); ++rank) advance();

  while (rank < end_rank) {
    resources_.interrupt.check();
    SegmentEntry entry{.keys = keys_, .number = first_number + rank, .position = position_};
    if (rank > 0) entry.keys.begin = cursor->record().key;
    scratch.clear();
    while (rank < end_rank && scratch.size() < most_bytes) {
      scratch.append(cursor->record().value);
      ++entry.rows;
      ++rank;
      if (rank < census_.documents()) advance();
    }
    if (rank < census_.documents()) {
      entry.keys.end = cursor->record().key;
    } else if (keys_.end.empty()) {
      entry.keys.end = std::string(cursor->record().key) + '\0';
    }
    BuiltSegment segment{std::move(entry), values_of(scratch.view())};
    segment.entry.bytes = scratch.size();
    segment.entry.values = segment.values.size();
    consume(segment);
  }
}

}  // namespace docfold::storage
