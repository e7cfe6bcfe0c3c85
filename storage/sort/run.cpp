// A run on disk is a list of blocks, each of whole records, which lie among those of other runs in the spill file. Only
// the list stays in memory, with each block's first key and checksum. A cursor finds its first block by binary search.
#include "storage/sort/run.h"

#include <algorithm>
#include <cassert>
#include <span>

#include "lib/base/fail.h"
#include "lib/base/hash.h"

namespace docfold::storage {
namespace {

/// A block ends once less than this is left, so that the last record seldom takes it past its size.
constexpr std::size_t block_slack = 1024;

struct RunBlock {
  std::string first_key;
  std::uint64_t offset = 0;
  std::size_t size = 0;
  std::uint64_t checksum = 0;
};

class DiskCursor final : public RecordCursor {
 public:
  DiskCursor(const File& file, std::span<const RunBlock> blocks, bson::KeyRange range)
      : file_(file), blocks_(blocks), range_(std::move(range)) {}

  bool next() override {
    do {
      if (at_ == bytes_.view().end() && !read_block()) return false;
      record_ = take_record(at_);
      started_ = started_ || record_.key >= range_.begin;
    } while (!started_);
    return !range_.ends_before(record_.key);
  }

 private:
  bool read_block() {
    if (blocks_.empty() || range_.ends_before(blocks_.front().first_key)) return false;
    const RunBlock& block = blocks_.front();
    blocks_ = blocks_.subspan(1);
    bytes_.clear();
    file_.read_at(block.offset, bytes_.extend(block.size), block.size);
    if (hash_bytes(bytes_.view()) != block.checksum) fail(ErrorCode::ChecksumMismatch, "{} is damaged", file_.path());
    at_ = bytes_.data();
    return true;
  }

  const File& file_;
  std::span<const RunBlock> blocks_;
  bson::KeyRange range_;
  Buffer bytes_;
  const char* at_ = nullptr;
  bool started_ = false;
};

class DiskRun final : public Run {
 public:
  DiskRun(const File& file, std::vector<RunBlock> blocks) : file_(file), blocks_(std::move(blocks)) {}

  CursorPointer open(const bson::KeyRange& range) const override {
    auto first = std::ranges::lower_bound(blocks_, range.begin, {}, &RunBlock::first_key);
    if (first != blocks_.begin()) --first;
    return std::make_unique<DiskCursor>(file_, std::span(first, blocks_.end()), range);
  }

  void sample(std::vector<Sample>& samples) const override {
    for (const RunBlock& block : blocks_) samples.push_back({block.first_key, block.size});
  }

 private:
  const File& file_;
  std::vector<RunBlock> blocks_;
};

}  // namespace

RunPointer SpillFile::write(RecordCursor& records) {
  std::call_once(created_, [this] { file_.emplace(File::anonymous(folder_)); });
  File& file = file_.value();
  std::vector<RunBlock> blocks;
  Buffer bytes;
  for (bool more = records.next(); more; bytes.clear()) {
    RunBlock& block = blocks.emplace_back(RunBlock{std::string(records.record().key)});
    for (; more && bytes.size() < block_size - block_slack; more = records.next()) {
      assert(block.first_key <= records.record().key);
      append_record(bytes, records.record());
    }
    block.size = bytes.size();
    block.offset = size_.fetch_add(block.size);
    block.checksum = hash_bytes(bytes.view());
    file.write_at(block.offset, bytes.view());
  }
  assert(std::ranges::is_sorted(blocks, {}, &RunBlock::first_key));
  ++runs_written_;
  return std::make_unique<DiskRun>(file, std::move(blocks));
}

}  // namespace docfold::storage
