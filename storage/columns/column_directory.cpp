#include "storage/columns/column_directory.h"

#include <algorithm>
#include <bit>

#include "lib/base/fail.h"
#include "lib/base/hash.h"
#include "lib/columns/layout.h"
#include "storage/transaction.h"

namespace docfold::storage {
namespace {

/// Entries sort first, so that a file which holds newer ones does not span the files of values.
constexpr char entry_prefix = 'd';
constexpr char value_prefix = 'v';
/// Looking up a changed document costs about as much as scanning this many.
constexpr std::uint64_t cost_of_lookup = 8;
constexpr std::size_t checksum_size = sizeof(std::uint64_t);

std::uint64_t checksum(RangeId columns, std::string_view key, std::string_view value) {
  const std::uint64_t place = XXH3_64bits_withSeed(key.data(), key.size(), static_cast<std::uint64_t>(columns));
  return XXH3_64bits_withSeed(value.data(), value.size(), place);
}

bool is_intact(RangeId columns, std::string_view key, std::string_view stored) {
  if (stored.size() < checksum_size) return false;
  const std::string_view value = stored.substr(0, stored.size() - checksum_size);
  return load<std::uint64_t>(value.end()) == checksum(columns, key, value);
}

SegmentEntry decode_entry(const Record& record) {
  const char* at = record.value.data();
  SegmentEntry segment{{std::string(record.key.substr(1)), std::string(take_sized(at))}};
  for (std::uint64_t* field : {&segment.number, &segment.values, &segment.rows, &segment.bytes, &segment.position})
    *field = take_varint(at);
  while (at != record.value.end() - checksum_size) segment.changed.emplace_back(take_sized(at));
  return segment;
}

std::vector<SegmentEntry> read_entries(const Snapshot& snapshot, RangeId columns) {
  std::vector<SegmentEntry> segments;
  // Bounds that share a prefix let the cursor keep its blocks in the cache.
  const bson::KeyRange entries{{entry_prefix}, {entry_prefix, '\xFF'}};
  for (const CursorPointer cursor = snapshot.scan(columns, entries); cursor->next();) {
    const Record& record = cursor->record();
    const bool overlaps = !segments.empty() && record.key.substr(1) < segments.back().keys.end;
    if (overlaps || !is_intact(columns, record.key, record.value))
      fail(ErrorCode::ChecksumMismatch, "the directory of segments is damaged");
    segments.push_back(decode_entry(record));
  }
  return segments;
}

/// Null if the key lies in none.
SegmentEntry* find_segment(std::vector<SegmentEntry>& segments, std::string_view id_key) {
  const auto found =
      std::ranges::partition_point(segments, [id_key](const SegmentEntry& each) { return each.keys.end <= id_key; });
  return found != segments.end() && found->keys.begin <= id_key ? &*found : nullptr;
}

void sort_changes(std::vector<std::string>& changed) {
  const auto unsorted = std::ranges::is_sorted_until(changed);
  std::sort(unsorted, changed.end());
  std::inplace_merge(changed.begin(), unsorted, changed.end());
  changed.erase(std::unique(changed.begin(), changed.end()), changed.end());
}

}  // namespace

std::string SegmentEntry::key() const { return entry_prefix + keys.begin; }

Buffer SegmentEntry::encode(RangeId columns) const {
  Buffer out;
  out.append_sized(keys.end);
  for (const std::uint64_t field : {number, values, rows, bytes, position}) out.append_varint(field);
  for (const std::string& id_key : changed) out.append_sized(id_key);
  append_checksum(columns, key(), out);
  return out;
}

bool deserves_columns(const Store& store, std::uint64_t documents) {
  return documents > 0 && documents >= store.column_options().fewest_documents;
}

std::uint64_t segment_rows(const Store& store) {
  return std::min<std::uint64_t>(store.column_options().segment_rows, columns::most_rows);
}

ColumnDirectory read_directory(const Snapshot& snapshot, const CollectionEntry& collection) {
  if (!collection.has_columns()) return {};
  std::vector<SegmentEntry> segments = read_entries(snapshot, collection.columns);
  if (segments.empty()) return {};
  const std::uint64_t oldest = std::ranges::min_element(segments, {}, &SegmentEntry::position)->position;
  const std::uint64_t end = journal_end(snapshot, collection);
  const auto note = [&](std::uint64_t number, std::string_view id_key) {
    SegmentEntry* segment = find_segment(segments, id_key);
    if (segment != nullptr && number >= segment->position) segment->changed.emplace_back(id_key);
  };
  const std::uint64_t known_from = oldest == end ? end : for_each_change(snapshot, collection, oldest, note);
  for (SegmentEntry& segment : segments) {
    sort_changes(segment.changed);
    const bool is_known = segment.position >= known_from && segment.position <= end;
    segment.is_outdated = !is_known || segment.changed.size() > (segment.rows + cost_of_lookup - 1) / cost_of_lookup;
    segment.position = end;
  }
  return {std::move(segments), end - oldest};
}

std::string segment_value_key(std::uint64_t segment, std::uint64_t value) {
  std::string key(1 + sizeof segment + sizeof(std::uint16_t), value_prefix);
  assert(value <= UINT16_MAX);
  store(&key[1], std::byteswap(segment));
  store(&key[1 + sizeof segment], std::byteswap(static_cast<std::uint16_t>(value)));
  return key;
}

void append_checksum(RangeId columns, std::string_view key, Buffer& value) {
  value.append_number(checksum(columns, key, value.view()));
}

bool read_segment_value(const Snapshot& snapshot, RangeId columns, std::string_view key, std::string& value) {
  if (!snapshot.get(columns, key, value) || !is_intact(columns, key, value)) return false;
  value.resize(value.size() - checksum_size);
  return true;
}

void erase_segment(WriteTransaction& transaction, RangeId columns, const SegmentEntry& segment) {
  transaction.erase(columns, segment.key());
  for (std::uint64_t value = 0; value < segment.values; ++value)
    transaction.erase(columns, segment_value_key(segment.number, value));
}

}  // namespace docfold::storage
