#include "lib/columns/chunk_writer.h"

#include <zstd.h>

#include <algorithm>

#include "lib/base/hash.h"

namespace docfold::columns {
namespace {

constexpr std::size_t sample_size = 4096;
/// A sample with more distinct entries than this comes from some 20,000 or more, which a segment would hardly repeat.
constexpr std::size_t most_distinct_in_sample = 3700;
constexpr std::size_t smallest_index = 64;
/// A mask has a bit for each plane.
constexpr std::size_t most_planes = 16;
/// Shorter entries are often keys, which a job reads in full and does little with, so they must be quick to load.
constexpr std::size_t shortest_compressed = 48;
constexpr int quickest_with_entropy_coding = 1;

void write_compressed(std::string_view bytes, Buffer& out) {
  const std::size_t room = ZSTD_compressBound(bytes.size());
  const std::size_t size =
      ZSTD_compress(out.extend(room), room, bytes.data(), bytes.size(), quickest_with_entropy_coding);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();  // with that much room, nothing else can fail
  out.truncate(out.size() - room + size);
}

}  // namespace

std::uint32_t ChunkWriter::add(bson::Type type, std::string_view payload) {
  if (codes_.size() == sample_size && entries() > most_distinct_in_sample && !needs_dictionary_) drop_dictionary();
  if (!has_dictionary_) return append_entry(type, payload);
  const auto is_entry = [&](std::uint32_t code) {
    return static_cast<bson::Type>(entry(code).front()) == type && same_bytes(entry(code).substr(1), payload);
  };
  if (entries() == 1 && is_entry(0)) return codes_.emplace_back(0);
  if (2 * entries() >= index_.size()) grow_index();
  const std::size_t mask = index_.size() - 1;
  std::size_t at = hash_in_memory(payload) & mask;
  while (index_[at] != 0 && !is_entry(index_[at] - 1)) at = (at + 1) & mask;
  if (index_[at] == 0) index_[at] = append_entry(type, payload) + 1;
  return codes_.emplace_back(index_[at] - 1);
}

std::uint32_t ChunkWriter::append_entry(bson::Type type, std::string_view payload) {
  is_uniform_ &=
      entries() == 0 || (static_cast<bson::Type>(entry(0).front()) == type && entry(0).size() == payload.size() + 1);
  tagged_.push(static_cast<char>(type));
  tagged_.append(payload);
  starts_.push_back(static_cast<std::uint32_t>(tagged_.size()));
  return static_cast<std::uint32_t>(entries() - 1);
}

void ChunkWriter::grow_index() {
  index_.assign(std::max(smallest_index, 4 * index_.size()), 0);
  const std::size_t mask = index_.size() - 1;
  for (std::uint32_t code = 0; code < entries(); ++code) {
    std::size_t at = hash_in_memory(entry(code).substr(1)) & mask;
    while (index_[at] != 0) at = (at + 1) & mask;
    index_[at] = code + 1;
  }
}

void ChunkWriter::drop_dictionary() {
  ChunkWriter plain(false);
  plain.has_dictionary_ = false;
  for (const std::uint32_t code : codes_)
    plain.add(static_cast<bson::Type>(entry(code).front()), entry(code).substr(1));
  *this = std::move(plain);
}

Buffer ChunkWriter::finish() const {
  Buffer out;
  out.append_varint(has_dictionary_ ? codes_.size() : entries());
  out.append_varint(entries());
  write_codes(out);
  const bool has_planes = is_uniform_ && entries() > 1 && entry(0).size() - 1 <= most_planes;
  if (has_planes) {
    out.append_number(Packing::Planes);
    write_planes(out);
  } else if (tagged_.size() >= shortest_compressed * entries()) {
    out.append_number(Packing::Compressed);
    write_compressed(tagged_.view(), out);
  } else {
    out.append_number(Packing::Tagged);
    out.append(tagged_.view());
  }
  return out;
}

void ChunkWriter::write_codes(Buffer& out) const {
  if (!has_dictionary_ || codes_.size() == entries()) return out.append_number(codes_are_slots);
  const auto write_as = [&]<class Code>(Code /*sample*/) {
    out.append_number<std::uint8_t>(sizeof(Code));
    char* at = out.extend(codes_.size() * sizeof(Code));
    for (std::size_t slot = 0; slot < codes_.size(); ++slot)
      store(at + slot * sizeof(Code), static_cast<Code>(codes_[slot]));
  };
  if (entries() == 1) return out.append_number<std::uint8_t>(0);
  if (entries() <= UINT8_MAX + 1) return write_as(std::uint8_t{});
  if (entries() <= UINT16_MAX + 1) return write_as(std::uint16_t{});
  write_as(std::uint32_t{});
}

void ChunkWriter::write_planes(Buffer& out) const {
  const std::size_t stride = entry(0).size();
  const std::size_t count = entries();
  out.append_sized(entry(0));
  const std::size_t mask_at = out.size();
  out.extend(sizeof(std::uint16_t));
  std::uint16_t varying = 0;
  for (std::size_t place = 0; place + 1 < stride; ++place) {
    const char* bytes = tagged_.data() + 1 + place;
    char* plane = out.extend(count);
    for (std::size_t code = 0; code < count; ++code) plane[code] = bytes[code * stride];
    if (std::equal(plane + 1, plane + count, plane)) {
      out.truncate(out.size() - count);
    } else {
      varying |= static_cast<std::uint16_t>(1U << place);
    }
  }
  store(out.data() + mask_at, varying);
}

}  // namespace docfold::columns
