#include "storage/memtable.h"

#include <rocksdb/memtablerep.h>

#include <algorithm>

#include "lib/base/buffer.h"

namespace docfold::storage::rocks {
namespace {

constexpr std::size_t word = sizeof(std::uint64_t);

/// An entry's key is ours and then a word, which has the sequence number above a byte for the type of the write.
std::uint64_t sequence_of(std::string_view entry) { return load<std::uint64_t>(entry.end() - word) >> 8; }

int three_way(std::uint64_t left, std::uint64_t right) { return left < right ? -1 : static_cast<int>(left > right); }

/// By our keys' bytes, and then the latest first.
int compare_entries(std::string_view left, std::string_view right) {
  const std::size_t common = std::min(left.size(), right.size()) - word;
  for (std::size_t at = 0; at < common; at += word) {
    // The last of these reads into the word that follows the key, and shifts those bytes out.
    const std::size_t excess_bits = 8 * (word - std::min(word, common - at));
    const std::uint64_t left_bytes = load_ordered(left.data() + at) >> excess_bits;
    const std::uint64_t right_bytes = load_ordered(right.data() + at) >> excess_bits;
    if (left_bytes != right_bytes) return three_way(left_bytes, right_bytes);
  }
  if (left.size() != right.size()) return three_way(left.size(), right.size());
  return three_way(sequence_of(right), sequence_of(left));
}

class EntryOrder final : public rocksdb::MemTableRep::KeyComparator {
 public:
  DecodedType decode_key(const char* sized) const override { return take_sized(sized); }
  int operator()(const char* left, const char* right) const override {
    return compare_entries(take_sized(left), take_sized(right));
  }
  int operator()(const char* left, const rocksdb::Slice& right) const override {
    return compare_entries(take_sized(left), right.ToStringView());
  }
};

class Factory final : public rocksdb::SkipListFactory {
 public:
  using SkipListFactory::CreateMemTableRep;
  rocksdb::MemTableRep* CreateMemTableRep(const rocksdb::MemTableRep::KeyComparator& /*usual*/,
                                          rocksdb::Allocator* allocator, const rocksdb::SliceTransform* prefixes,
                                          rocksdb::Logger* logger) override {
    return SkipListFactory::CreateMemTableRep(order_, allocator, prefixes, logger);
  }

 private:
  EntryOrder order_;
};

}  // namespace

std::shared_ptr<rocksdb::MemTableRepFactory> memtable_factory() { return std::make_shared<Factory>(); }

}  // namespace docfold::storage::rocks
