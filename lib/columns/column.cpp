#include "lib/columns/column.h"

#include <zstd.h>

#include <algorithm>
#include <array>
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

void read_tagged(const char* at, Column& column) {
  bool has_shapes = false;
  std::size_t largest = 0;
  for (bson::ValueView& place : column.entries) {
    const bson::ValueView entry = bson::load_tagged(at);
    const bool is_ours = entry.is(shape_type) || entry.is(list_type);
    const std::size_t size = is_ours ? load<std::uint32_t>(entry.data()) : entry.payload().size();
    has_shapes |= entry.is(shape_type);
    largest = std::max(largest, size);
    at = entry.data() + size;
    place = entry;
  }
  column.has_shapes = has_shapes;
  column.largest_entry = largest;
}

void read_compressed(std::string_view frame, Column& column) {
  const std::size_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  column.unpacked = std::make_unique_for_overwrite<std::uint64_t[]>(size / sizeof(std::uint64_t) + 1);
  if (ZSTD_decompress(column.unpacked.get(), size, frame.data(), frame.size()) != size)
    throw std::bad_alloc();  // the frame is trusted, so nothing else can fail
  read_tagged(reinterpret_cast<const char*>(column.unpacked.get()), column);
}

/// Fills one word of each value, from those planes that lie in it. `at` moves past them.
void read_word(const char*& at, std::uint64_t first, unsigned varying, std::span<std::uint64_t> words) {
  for (std::size_t place = 0; place < sizeof first; ++place) {
    if ((varying >> place & 1) != 0) first &= ~(std::uint64_t{UINT8_MAX} << 8 * place);
  }
  std::ranges::fill(words, first);
  for (std::size_t place = 0; place < sizeof first; ++place) {
    if ((varying >> place & 1) == 0) continue;
    const auto* plane = reinterpret_cast<const std::uint8_t*>(std::exchange(at, at + words.size()));
    for (std::size_t code = 0; code < words.size(); ++code) words[code] |= std::uint64_t{plane[code]} << 8 * place;
  }
}

/// Each value is put together in one word or two, since whole words are much quicker to write than their bytes.
void read_planes(const char* at, Column& column) {
  const std::size_t count = column.entries.size();
  const std::string_view first = take_sized(at);
  const auto type = static_cast<bson::Type>(first.front());
  const auto varying = load<std::uint16_t>(at);
  at += sizeof varying;
  std::array<std::uint64_t, 2> first_words{};
  first.copy(reinterpret_cast<char*>(first_words.data()), sizeof first_words, 1);
  column.has_shapes = type == shape_type;
  column.largest_entry = first.size() - 1;

  const std::size_t words = column.largest_entry <= sizeof(std::uint64_t) ? 1 : 2;
  column.unpacked = std::make_unique_for_overwrite<std::uint64_t[]>(words * count);
  std::uint64_t* values = column.unpacked.get();
  if (words == 1) {
    read_word(at, first_words[0], varying, {values, count});
  } else {
    std::vector<std::uint64_t> half(count);
    for (std::size_t word = 0; word < words; ++word) {
      read_word(at, first_words[word], varying >> word * sizeof(std::uint64_t), half);
      for (std::size_t code = 0; code < count; ++code) values[words * code + word] = half[code];
    }
  }
  for (bson::ValueView& entry : column.entries)
    entry = bson::ValueView(type, reinterpret_cast<const char*>(std::exchange(values, values + words)));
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
  const std::size_t slots = take_varint(at);
  codes.reserve(slots + 1);
  codes.resize(slots);
  const std::size_t count = take_varint(at);
  entries.reserve(count + 1);
  entries.resize(count);
  read_codes(at, codes);
  switch (static_cast<Packing>(*at++)) {
    case Packing::Tagged: read_tagged(at, *this); break;
    case Packing::Planes: read_planes(at, *this); break;
    case Packing::Compressed: read_compressed({at, chunk.data() + chunk.size()}, *this); break;
  }
  if (parent != nullptr && codes.size() < parent->codes.size()) spread_over_parent(*this, *parent, place);
  if (items) find_item_starts(*this);
}

}  // namespace docfold::columns
