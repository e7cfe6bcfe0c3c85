#include "storage/columns/stored_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>

#include "storage/columns/column_upkeep.h"

namespace docfold::storage {
namespace {

bool is_usable(const SegmentEntry& segment) { return segment.values > 0 && !segment.is_outdated; }

std::string why_none_is_usable(const Store& store, const ColumnDirectory& directory) {
  if (directory.segments.empty())
    return store.is_read_only() ? "there are none, and the store is read-only" : "they have yet to be built";
  if (std::ranges::any_of(directory.segments, &SegmentEntry::is_outdated))
    return "too many documents have changed since they were built";
  return "the documents have too many different field names";
}

/// Reads one segment's values, and asks for what it finds damaged to be rebuilt.
struct SegmentReader {
  const Snapshot* snapshot;
  RangeId documents;
  RangeId columns;
  std::uint64_t segment;

  void read(std::size_t number, std::string& value) const {
    ColumnUpkeep& upkeep = snapshot->store().column_upkeep();
    try {
      if (read_segment_value(*snapshot, columns, segment_value_key(segment, number), value)) return;
    } catch (const Error& error) {
      // Only dropping the whole range gets rid of a bad file.
      if (error.code() == ErrorCode::ChecksumMismatch)
        upkeep.request(documents, {.builds = true, .damaged_ranges = {columns}});
      throw ColumnDamage(error.what());
    }
    upkeep.request(documents, {.builds = true, .damaged_segments = {{columns, segment}}});
    throw ColumnDamage(fmt::format("value {} of segment {} is missing or damaged", number, segment));
  }
};

}  // namespace

std::shared_ptr<const StoredColumns> StoredColumns::open(const Snapshot& snapshot, const CollectionEntry& collection,
                                                         std::string& why_not) {
  Store& store = snapshot.store();
  const std::uint64_t documents = snapshot.count(collection);
  if (collection.temporary || !deserves_columns(store, documents)) {
    why_not = collection.temporary ? "the collection is temporary" : "the collection is small";
    return nullptr;
  }
  ColumnDirectory directory;
  try {
    directory = read_directory(snapshot, collection);
  } catch (const Error&) {
    store.column_upkeep().request(collection.id, {.builds = true});
    why_not = "they cannot be read";
    return nullptr;
  }
  if (needs_refresh(store, directory, documents)) snapshot.build_columns_later(collection.id);
  if (std::ranges::none_of(directory.segments, is_usable)) {
    why_not = why_none_is_usable(store, directory);
    return nullptr;
  }
  return std::shared_ptr<const StoredColumns>(new StoredColumns(snapshot, collection, std::move(directory.segments)));
}

StoredColumns::StoredColumns(const Snapshot& snapshot, const CollectionEntry& collection,
                             std::vector<SegmentEntry> segments)
    : snapshot_(snapshot), documents_(collection.id), columns_(collection.columns) {
  const auto add = [this](ColumnStretch stretch, std::uint64_t segment_number) {
    stretches_.push_back(std::move(stretch));
    segment_numbers_.push_back(segment_number);
  };
  std::string covered_to;
  for (SegmentEntry& segment : segments) {
    if (covered_to < segment.keys.begin) add({{covered_to, segment.keys.begin}}, 0);
    covered_to = segment.keys.end;
    if (is_usable(segment)) {
      add({std::move(segment.keys), true, std::move(segment.changed)}, segment.number);
    } else {
      add({std::move(segment.keys)}, 0);
    }
  }
  add({{covered_to, {}}}, 0);
}

std::unique_ptr<columns::Segment> StoredColumns::segment(std::size_t stretch) const {
  assert(stretches_[stretch].has_segment);
  const SegmentReader reader{&snapshot_, documents_, columns_, segment_numbers_[stretch]};
  std::string schema;
  reader.read(0, schema);
  return std::make_unique<columns::Segment>(
      schema, [reader](std::size_t number, std::string& chunk) { reader.read(1 + number, chunk); });
}

}  // namespace docfold::storage
