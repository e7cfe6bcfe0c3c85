// The map side of the shuffle. Each worker groups what it emits in a table of its own, and writes the table out as a
// sorted run when it is full. Nothing is shared until the runs are merged.
//
// In a run, a key has one head record, and then one record for each chunk of the rest of its log:
//
//     head     count, the key as first emitted, the first value, the accumulators
//     chunk    log entries that all come from one split
//
// A record's order is its split, then how many times the worker had spilled; chunks rank after all heads. A split is
// mapped by one worker, so merging by that order gives back the order of the input.
#pragma once

#include <cassert>
#include <functional>

#include "lib/base/function_ref.h"
#include "mr/shuffle/key_table.h"
#include "mr/shuffle/log.h"
#include "storage/sort/sorter.h"

namespace docfold::mr {

inline constexpr std::uint64_t chunk_order_bit = std::uint64_t{1} << 63;

/// What a table keeps for each group, beside its log.
struct GroupLayout {
  /// Most tables need only accumulators, so their number converts to a layout.
  GroupLayout(std::size_t numbers = 0) : accumulators(numbers) {}

  std::size_t accumulators;
  std::size_t bookmarks = 0;
};

/// Not thread-safe.
class GroupTable {
 public:
  struct LogChunk {
    LogChunk* next;
    std::uint32_t split;
    /// Set when another chunk follows it.
    std::uint32_t size;

    char* bytes() { return reinterpret_cast<char*>(this + 1); }
  };

  /// In memory a group comes after its bookmarks and accumulators, and before its key and its head.
  struct Group {
    std::uint64_t count;
    /// The chunks form a ring, so this also leads to the first.
    LogChunk* last_chunk;
    std::uint32_t first_split;
    /// The last chunk's split, its bytes, and those free after it. They are here so that appending reads nothing else.
    std::uint32_t last_split;
    std::uint32_t filled;
    std::uint32_t room;

    /// For slots from 1. NaN until it is given a value; then it joins the log as an operand for its slot.
    double& accumulator(std::size_t slot) { return *(reinterpret_cast<double*>(this) - slot); }
  };

  GroupTable(storage::SpillFile& spill, std::size_t memory_limit, GroupLayout layout)
      : spill_(&spill), memory_limit_(memory_limit), layout_(layout) {}

  /// Splits must come in rising order.
  void start_split(std::size_t number) {
    assert(number >= split_);
    split_ = static_cast<std::uint32_t>(number);
  }
  std::uint32_t split() const { return split_; }

  /// For `hash` and `prefetch_key`.
  const KeyTable& keys() const { return groups_; }

  struct FoundGroup {
    Group& group;
    /// The emit has then been counted and taken whole, as the group's first value.
    bool is_new;
  };
  /// The group for an emit. For a new key, `write_head` is asked for its tagged form and its tagged first value.
  FoundGroup find_group(std::string_view encoded_key, std::uint64_t hash,
                        FunctionRef<void(Buffer& key_form, Buffer& first_value)> write_head) {
    KeyTable::Bucket& bucket = groups_.find(encoded_key, hash);
    const bool is_new = bucket.sized_key == nullptr;
    if (is_new) add_group(bucket, encoded_key, write_head);
    return {*(reinterpret_cast<Group*>(bucket.sized_key) - 1), is_new};
  }

  /// Counts emits to a group that it has already given.
  void count_emits(Group& group, std::uint64_t emits) {
    emits_ += emits;
    group.count += emits;
  }

  /// Counts and collects a value. An undefined or missing key counts as null.
  void collect(bson::ValueView key, bson::ValueView value);

  /// Appends whole entries to the group's log. They stay where they are until the next spill.
  char* append(Group& group, std::string_view entries) {
    char* at = extend(group, entries.size());
    copy_bytes(at, entries);
    return at;
  }
  /// The same for `bytes` that the caller fills.
  char* extend(Group& group, std::size_t bytes) {
    assert(bytes > 0);
    if (bytes > group.room || group.last_split != split_) add_chunk(group, bytes);
    const auto size = static_cast<std::uint32_t>(bytes);
    char* at = group.last_chunk->bytes() + group.filled;
    group.filled += size;
    group.room -= size;
    return at;
  }

  /// One of the pointers that the layout gives each group, to keep a place in its log. It starts as null.
  char*& bookmark(Group& group, std::size_t index) const {
    assert(index < layout_.bookmarks);
    return *(reinterpret_cast<char**>(&group.accumulator(layout_.accumulators)) - 1 - index);
  }

  /// A pointer that is kept for this name in this group until the next spill. It starts as null.
  char*& note(const Group& group, char slot, std::string_view name);
  /// Starts fetching one, which pays once there are many.
  void expect_note(const Group& group, char slot, std::string_view name) const;
  bool has_many_notes() const { return notes_.outgrows_cache(); }

  bool is_full() const {
    return memory_.used() + groups_.bytes() + notes_.bytes() + index_.size() * storage::KeyIndex::bytes_per_entry >=
           memory_limit_;
  }
  /// Call it between emits.
  void spill_if_full() {
    if (is_full()) spill();
  }
  /// For whoever holds back what belongs in the table's groups. It is called until it is replaced.
  void before_spilling(std::function<void()> settle) { settle_ = std::move(settle); }
  /// It changes when the table's groups go.
  std::size_t spills() const { return runs_.size(); }

  std::uint64_t emits() const { return emits_; }

  /// The last run is still in memory.
  std::vector<storage::RunPointer> finish();

 private:
  void add_group(KeyTable::Bucket& bucket, std::string_view encoded_key,
                 FunctionRef<void(Buffer&, Buffer&)> write_head);
  void add_chunk(Group& group, std::size_t at_least);
  storage::RunPointer take_run();
  void spill();

  storage::SpillFile* spill_;
  std::size_t memory_limit_;
  GroupLayout layout_;
  std::uint32_t split_ = 0;
  std::uint64_t emits_ = 0;

  Arena memory_;
  KeyTable groups_;
  KeyTable notes_;
  storage::KeyIndex index_;
  std::vector<storage::RunPointer> runs_;
  std::function<void()> settle_;
  Buffer key_;
  Buffer head_;
  Buffer scratch_;
};

}  // namespace docfold::mr
