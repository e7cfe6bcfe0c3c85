#include "lib/columns/column.h"

#include <algorithm>
#include <cassert>
#include <numeric>

namespace docfold::columns {
namespace {

template <class Stored>
void widen_codes(const char*& at, std::span<Code> codes) {
  const char* stored = at;
  for (std::size_t slot = 0; slot < codes.size(); ++slot) codes[slot] = load<Stored>(stored + slot * sizeof(Stored));
  at += codes.size() * sizeof(Stored);
}

void read_codes(const char*& at, std::span<Code> codes) {
  switch (static_cast<std::uint8_t>(*at++)) {
    case codes_are_slots: return std::iota(codes.begin(), codes.end(), 0);
    case sizeof(std::uint8_t): return widen_codes<std::uint8_t>(at, codes);
    case sizeof(std::uint16_t): return widen_codes<std::uint16_t>(at, codes);
    case sizeof(std::uint32_t): return widen_codes<std::uint32_t>(at, codes);
    default: return;  // there is one entry, and the codes are 0 already
  }
}

void read_tagged(const char* at, std::span<bson::ValueView> entries) {
  for (bson::ValueView& entry : entries) {
    entry = bson::load_tagged(at);
    const bool is_ours = entry.is(shape_type) || entry.is(list_type);
    at = entry.data() + (is_ours ? load<std::uint32_t>(entry.data()) : entry.payload().size());
  }
}

void read_planes(const char* at, std::span<bson::ValueView> entries, Buffer& unpacked) {
  const std::string_view first = take_sized(at);
  const auto type = static_cast<bson::Type>(first.front());
  const std::string_view payload = first.substr(1);
  const auto varying = load<std::uint16_t>(at);
  at += sizeof varying;
  const std::size_t size = payload.size();
  const std::size_t count = entries.size();
  char* values = unpacked.extend(size * count);
  for (std::size_t code = 0; code < count; ++code) {
    copy_bytes(values + code * size, payload);
    entries[code] = bson::ValueView(type, values + code * size);
  }
  for (std::size_t place = 0; place < size; ++place) {
    if ((varying >> place & 1) == 0) continue;
    for (std::size_t code = 0; code < count; ++code) values[code * size + place] = at[code];
    at += count;
  }
}

bool has_field(bson::ValueView entry, std::size_t place) {
  if (!entry.is(shape_type)) return false;
  const Shape shape(entry);
  for (std::size_t position = 0; position < shape.size(); ++position) {
    if (shape[position] == place) return true;
  }
  return false;
}

/// A chunk has slots only for the objects that have the field. This gives the column one for each of its parent's.
void spread_over_parent(Column& column, const Column& parent, std::size_t place) {
  std::vector<std::uint8_t> is_present;
  for (const bson::ValueView entry : parent.entries) is_present.push_back(has_field(entry, place) ? 1 : 0);
  const auto missing = static_cast<Code>(column.entries.size());
  column.entries.emplace_back();
  std::vector<Code> stored = std::exchange(column.codes, std::vector<Code>(parent.codes.size()));
  stored.push_back(missing);  // read, and not used, after the last one
  std::size_t next = 0;
  for (std::size_t slot = 0; slot < parent.codes.size(); ++slot) {
    const std::size_t present = is_present[parent.codes[slot]];
    const Code code = stored[next];
    column.codes[slot] = present != 0 ? code : missing;
    next += present;
  }
  assert(next + 1 == stored.size());
}

void find_item_starts(Column& column) {
  std::vector<std::uint32_t> lengths;
  for (const bson::ValueView entry : column.entries) lengths.push_back(entry.is(list_type) ? list_length(entry) : 0);
  column.item_starts.resize(column.codes.size());
  std::uint32_t start = 0;
  for (std::size_t slot = 0; slot < column.codes.size(); ++slot) {
    column.item_starts[slot] = start;
    start += lengths[column.codes[slot]];
  }
}

}  // namespace

void Column::decode(const Column* parent, std::size_t place) {
  const char* at = chunk.data();
  codes.resize(take_varint(at));
  const std::size_t count = take_varint(at);
  entries.reserve(count + 1);
  entries.resize(count);
  read_codes(at, codes);
  if (static_cast<Packing>(*at++) == Packing::Planes) {
    read_planes(at, entries, unpacked);
  } else {
    read_tagged(at, entries);
  }
  if (parent != nullptr && codes.size() < parent->codes.size()) spread_over_parent(*this, *parent, place);
  has_shapes = std::ranges::any_of(entries, [](bson::ValueView entry) { return entry.is(shape_type); });
  if (items) find_item_starts(*this);
}

}  // namespace docfold::columns
