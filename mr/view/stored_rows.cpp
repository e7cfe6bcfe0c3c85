#include "mr/view/stored_rows.h"

#include <algorithm>

namespace docfold::mr::view {
namespace {

class StoredBlocks final : public Log {
 public:
  StoredBlocks(const storage::Reader& reader, storage::RangeId values, const KeyChoice& keys,
               const Interrupt& interrupt)
      : reader_(reader), values_(values), keys_(keys), poll_(interrupt) {}

  std::uint64_t count() const override { return 0; }
  std::string_view next_block() override {
    if (!records_) records_ = keys_.scan(reader_, values_);
    while (!at_end_ && records_->next()) {
      poll_.tick();
      if (is_block(records_->record().value)) return records_->record().value;
    }
    at_end_ = true;
    return {};
  }
  void rewind() override {
    records_.reset();
    at_end_ = false;
  }

 private:
  const storage::Reader& reader_;
  storage::RangeId values_;
  const KeyChoice& keys_;
  InterruptPoll poll_;
  storage::CursorPointer records_;
  bool at_end_ = false;
};

}  // namespace

storage::CursorPointer KeyChoice::scan(const storage::Reader& reader, storage::RangeId range,
                                       storage::Direction direction) const {
  const auto first =
      std::ranges::partition_point(ranges, [&](const auto& each) { return each.ends_before(within.begin); });
  const auto last =
      std::partition_point(first, ranges.end(), [&](const auto& each) { return !within.ends_before(each.begin); });
  return storage::make_cursor([&reader, range, direction, bounds = within, left = std::span(first, last),
                               current = storage::CursorPointer()](storage::Record& record) mutable {
    const bool forward = direction == storage::Direction::Forward;
    while (!current || !current->next()) {
      if (left.empty()) return false;
      const bson::KeyRange keys = (forward ? left.front() : left.back()).intersect(bounds);
      current = keys.empty() ? nullptr : reader.scan(range, keys, direction);
      left = left.subspan(forward ? 1 : 0, left.size() - 1);
    }
    record = current->record();
    return true;
  });
}

// Under each key lie its closed blocks, which are passed over, its open block, which holds its last values, and then
// the summaries.
std::optional<bson::View> reduce_stored(const storage::Reader& reader, storage::RangeId values, const KeyChoice& keys,
                                        EntryReducer& reducer, const Interrupt& interrupt, bson::ValueView key) {
  std::string open_block;
  InterruptPoll poll(interrupt);
  KeyChoice rest = keys;
  for (storage::CursorPointer records = rest.scan(reader, values); records->next(); poll.tick()) {
    const storage::Record& record = records->record();
    if (!is_block(record.value)) {
      reducer.add_summary(record.value);
      continue;
    }
    reducer.add_block(open_block);
    open_block.clear();
    rest.within.begin = bson::key_of(first_key(record.value)).append(1, blocks_tag).append(open_bound);
    if (record.key == rest.within.begin) {
      open_block = record.value;
    } else {
      records = rest.scan(reader, values);
    }
  }
  reducer.add_block(open_block);
  StoredBlocks blocks(reader, values, keys, interrupt);
  return reducer.finish(blocks, key);
}

}  // namespace docfold::mr::view
