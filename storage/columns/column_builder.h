// Makes segments of the documents in a range of keys.
//
// 1. A census counts the documents and their bytes, and notes a key now and then with its rank. An import takes it as
//    it writes them.
// 2. The totals give the number of *shares*, which have equal numbers of documents. So the cuts depend on nothing but
//    the documents.
// 3. A worker finds a share from the last noted key before it, reads it, and splits it into columns. A share is one
//    segment, unless it has far more than its part of the bytes.
#pragma once

#include "storage/columns/column_directory.h"
#include "storage/sort/sorter.h"
#include "storage/staged_range.h"

namespace docfold::storage {

/// Not thread-safe: give each worker its own, and join them.
class alignas(64) Census {
 public:
  struct Landmark {
    std::uint64_t rank;
    std::string key;
  };

  Census() = default;
  /// Joins those of neighbouring ranges, which are in order.
  explicit Census(std::span<const Census> parts);
  static Census take(const Snapshot& snapshot, RangeId documents, const bson::KeyRange& keys,
                     const Resources& resources);

  /// Keys must ascend.
  void add(const Record& document) {
    if (documents_ % landmark_spacing == 0) landmarks_.push_back({documents_, std::string(document.key)});
    ++documents_;
    bytes_ += document.value.size();
  }

  std::uint64_t documents() const { return documents_; }
  std::uint64_t bytes() const { return bytes_; }
  /// The last one that is not past that rank.
  const Landmark& landmark_for(std::uint64_t rank) const;

 private:
  static constexpr std::uint64_t landmark_spacing = 1024;

  std::uint64_t documents_ = 0;
  std::uint64_t bytes_ = 0;
  std::vector<Landmark> landmarks_;
};

struct BuiltSegment {
  SegmentEntry entry;
  std::vector<Buffer> values;

  /// Gives each value, with its checksum, in the order of their keys. The entry is not among them.
  void write_values(RangeId columns, FunctionRef<void(std::string_view key, std::string_view value)> put);
};

/// It borrows the snapshot, the census and the resources. The segments cover all the keys, or if those have no end, all
/// up to the last document.
class ColumnBuilder {
 public:
  using Consumer = FunctionRef<void(BuiltSegment&)>;

  ColumnBuilder(const Snapshot& snapshot, RangeId documents, bson::KeyRange keys, const Census& census,
                const Resources& resources);

  /// On this thread, in order. Each segment's number is `first_number` plus the rank of its first document.
  void build(std::uint64_t first_number, Consumer consume) const;

  /// In parallel, into a new range that has this many parts.
  std::size_t parts() const;
  void fill(StagedRange& columns) const;

 private:
  std::uint64_t first_rank(std::uint64_t share) const { return census_.documents() * share / shares_; }
  void build_share(std::uint64_t share, std::uint64_t first_number, Buffer& scratch, Consumer consume) const;

  const Snapshot& snapshot_;
  RangeId documents_;
  bson::KeyRange keys_;
  const Census& census_;
  const Resources& resources_;
  std::uint64_t position_;
  std::uint64_t shares_;
  unsigned threads_;
};

}  // namespace docfold::storage
