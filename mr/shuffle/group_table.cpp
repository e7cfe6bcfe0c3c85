#include "mr/shuffle/group_table.h"

#include "lib/base/hash.h"

#include <algorithm>
#include <cmath>

#include "lib/bson/builder.h"

namespace docfold::mr {

namespace {

using Group = GroupTable::Group;
using LogChunk = GroupTable::LogChunk;
using storage::KeyIndex;

constexpr int generation_bits = 32;
constexpr std::size_t smallest_chunk = 32;
constexpr std::size_t largest_chunk = 16 << 10;

std::uint64_t hash_of_note(const Group& group, char slot, std::string_view name) {
  const std::uint64_t owner = reinterpret_cast<std::uintptr_t>(&group) << 8 | static_cast<std::uint8_t>(slot);
  return hash_in_memory(name) ^ hash_short({reinterpret_cast<const char*>(&owner), sizeof owner});
}

class TableCursor final : public storage::RecordCursor {
 public:
  TableCursor(std::span<const KeyIndex::KeyPointer> entries, std::size_t accumulators, std::uint64_t generation)
      : entries_(entries), accumulators_(accumulators), generation_(generation) {}

  bool next() override {
    if (chunk_ != last_chunk_) {
      chunk_ = (chunk_ != nullptr ? chunk_ : last_chunk_)->next;
      record_.value = {chunk_->bytes(), chunk_ != last_chunk_ ? chunk_->size : last_size_};
      record_.order = chunk_order_bit | order(chunk_->split);
      return true;
    }
    if (entries_.empty()) return false;
    const char* at = storage::take_entry(entries_);
    Group& group = *(reinterpret_cast<Group*>(const_cast<char*>(at)) - 1);
    record_.key = take_sized(at);
    record_.value = head(group, take_sized(at));
    record_.order = order(group.first_split);
    chunk_ = nullptr;
    last_chunk_ = group.last_chunk;
    last_size_ = group.filled;
    return true;
  }

 private:
  std::uint64_t order(std::uint64_t split) const { return split << generation_bits | generation_; }

  /// `stored` is the head as it was when the group was new.
  std::string_view head(Group& group, std::string_view stored) {
    if (group.count == 1) return stored;
    head_.clear();
    head_.append_varint(group.count);
    head_.append(stored.substr(1));  // all but its count of 1
    for (std::size_t slot = 1; slot <= accumulators_; ++slot) {
      if (std::isnan(group.accumulator(slot))) continue;
      head_.push(static_cast<char>(slot));
      bson::write_tagged(head_, group.accumulator(slot));
    }
    return head_.view();
  }

  std::span<const KeyIndex::KeyPointer> entries_;
  std::size_t accumulators_;
  std::uint64_t generation_;
  LogChunk* chunk_ = nullptr;
  LogChunk* last_chunk_ = nullptr;
  std::uint32_t last_size_ = 0;
  Buffer head_;
};

class TableRun final : public storage::Run {
 public:
  TableRun(Arena memory, KeyIndex index, std::size_t accumulators, std::uint64_t generation)
      : memory_(std::move(memory)), index_(std::move(index)), accumulators_(accumulators), generation_(generation) {
    index_.sort();
  }

  storage::CursorPointer open(const bson::KeyRange& range) const override {
    return std::make_unique<TableCursor>(index_.within(range), accumulators_, generation_);
  }

  void sample(std::vector<Sample>& samples) const override { index_.sample(memory_.used(), samples); }

 private:
  Arena memory_;
  KeyIndex index_;
  std::size_t accumulators_;
  std::uint64_t generation_;
};

}  // namespace

void GroupTable::collect(bson::ValueView key, bson::ValueView value) {
  if (key.is_nullish()) key = bson::ValueView(bson::Type::Null);
  key_.clear();
  bson::append_key(key_, key);
  const auto [group, is_new] =
      find_group(key_.view(), groups_.hash(key_.view()), [&](Buffer& key_form, Buffer& first_value) {
        bson::append_tagged(key_form, key);
        bson::append_tagged(first_value, value);
      });
  if (is_new) return;
  count_emits(group, 1);
  scratch_.clear();
  scratch_.push(value_slot);
  bson::append_tagged(scratch_, value);
  append(group, scratch_.view());
}

void GroupTable::add_group(KeyTable::Bucket& bucket, std::string_view encoded_key,
                           FunctionRef<void(Buffer&, Buffer&)> write_head) {
  head_.clear();
  head_.append_varint(1);
  scratch_.clear();
  scratch_.push(value_slot);
  write_head(head_, scratch_);
  head_.append(scratch_.view());
  scratch_.clear();
  scratch_.append_sized(encoded_key);
  scratch_.append_sized(head_.view());

  const std::size_t before_group = layout_.bookmarks * sizeof(char*) + layout_.accumulators * sizeof(double);
  auto* bookmarks = reinterpret_cast<char**>(memory_.allocate(before_group + sizeof(Group) + scratch_.size()));
  auto* accumulators = reinterpret_cast<double*>(std::fill_n(bookmarks, layout_.bookmarks, nullptr));
  auto* group = new (std::fill_n(accumulators, layout_.accumulators, NAN)) Group{.count = 1, .first_split = split_};
  bucket.sized_key = reinterpret_cast<char*>(group + 1);
  copy_bytes(bucket.sized_key, scratch_.view());
  index_.add(bucket.sized_key);
  ++emits_;
}

void GroupTable::add_chunk(Group& group, std::size_t at_least) {
  LogChunk* last = group.last_chunk;
  if (last != nullptr) last->size = group.filled;
  const std::size_t padding = -group.filled % alignof(LogChunk);
  char* memory = nullptr;
  if (last != nullptr &&
      group.room >= padding + sizeof(LogChunk) + at_least) {  // a new split carries on in the same memory
    memory = last->bytes() + last->size + padding;
    group.room -= static_cast<std::uint32_t>(padding + sizeof(LogChunk));
  } else {
    // Room for about as many entries as the group has had, so that chunks double. Its count may be behind.
    const std::size_t wanted = std::max(at_least * (group.count - 1), std::size_t{group.filled} * 3 / 2);
    group.room = static_cast<std::uint32_t>(std::max(at_least, std::clamp(wanted, smallest_chunk, largest_chunk)));
    memory = memory_.allocate(sizeof(LogChunk) + group.room);
  }
  auto* chunk = new (memory) LogChunk{nullptr, split_, 0};
  chunk->next = last != nullptr ? std::exchange(last->next, chunk) : chunk;
  group.last_chunk = chunk;
  group.last_split = split_;
  group.filled = 0;
}

void GroupTable::expect_note(const Group& group, char slot, std::string_view name) const {
  notes_.prefetch_bucket(hash_of_note(group, slot, name));
}

char*& GroupTable::note(const Group& group, char slot, std::string_view name) {
  key_.clear();
  key_.append_number(reinterpret_cast<std::uintptr_t>(&group));
  key_.push(slot);
  key_.append(name);
  KeyTable::Bucket& found = notes_.find(key_.view(), hash_of_note(group, slot, name));
  if (found.sized_key == nullptr) {
    scratch_.clear();
    scratch_.append_number<char*>(nullptr);
    scratch_.append_sized(key_.view());
    found.sized_key = const_cast<char*>(memory_.copy(scratch_.view()).data()) + sizeof(char*);
  }
  return *(reinterpret_cast<char**>(found.sized_key) - 1);
}

storage::RunPointer GroupTable::take_run() {
  groups_ = {};
  notes_ = {};
  return std::make_unique<TableRun>(std::exchange(memory_, Arena()), std::exchange(index_, {}), layout_.accumulators,
                                    runs_.size());
}

void GroupTable::spill() {
  if (settle_) settle_();
  if (index_.size() > 0) runs_.push_back(spill_->write(*take_run()->open({})));
}

std::vector<storage::RunPointer> GroupTable::finish() {
  if (index_.size() > 0) runs_.push_back(take_run());
  return std::move(runs_);
}

}  // namespace docfold::mr
