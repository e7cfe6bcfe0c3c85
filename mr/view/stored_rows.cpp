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
      if (BlockPlace(records_->record()).level == 0) return records_->record().value;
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

/// Gathers a key's open blocks, which are stored from the lowest level up, and gives them to a reducer in input order.
class OpenBlocks {
 public:
  OpenBlocks(const storage::Reader& reader, storage::RangeId values, EntryReducer& reducer)
      : reader_(reader), values_(values), reducer_(reducer) {}

  void add(const BlockPlace& place, std::string_view block) {
    if (place.encoded_key != encoded_key_) {
      finish_key();
      encoded_key_ = place.encoded_key;
    }
    if (by_level_.size() <= place.level) by_level_.resize(place.level + 1);
    by_level_[place.level] = block;
  }

  void finish_key() {
    for (auto level = static_cast<unsigned>(by_level_.size()); level-- > 0;) {
      give(level, by_level_[level]);
      by_level_[level].clear();
    }
  }

 private:
  void give(unsigned level, std::string_view block) {
    if (level == 0) return reducer_.add_block(block);
    for_each_entry(block, [&](const ListEntry& entry) {
      const Summary summary(entry);
      if (!summary.log.empty() || level == 1 || reducer_.needs_values()) return reducer_.add_summary(summary);
      // Summaries that could not be made into one may still serve side by side.
      std::string parts;
      if (!reader_.get(values_, list_prefix(encoded_key_, level - 1).append(entry.id_key), parts))
        return reducer_.add_summary(summary);
      give(level - 1, parts);
    });
  }

  const storage::Reader& reader_;
  storage::RangeId values_;
  EntryReducer& reducer_;
  std::string encoded_key_;
  std::vector<std::string> by_level_;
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

std::optional<bson::View> reduce_stored(const storage::Reader& reader, storage::RangeId values, const KeyChoice& keys,
                                        EntryReducer& reducer, const Interrupt& interrupt, bson::ValueView key) {
  OpenBlocks open_blocks(reader, values, reducer);
  InterruptPoll poll(interrupt);
  KeyChoice rest = keys;
  for (storage::CursorPointer records = rest.scan(reader, values); records->next(); poll.tick()) {
    const BlockPlace place(records->record());
    if (place.is_open) {
      open_blocks.add(place, records->record().value);
    } else {
      // The level above stands for this block, and for the rest that are closed.
      rest.within.begin = list_prefix(place.encoded_key, place.level).append(open_bound);
      records = rest.scan(reader, values);
    }
  }
  open_blocks.finish_key();
  StoredBlocks blocks(reader, values, keys, interrupt);
  return reducer.finish(blocks, key);
}

}  // namespace docfold::mr::view
