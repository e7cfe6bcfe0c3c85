#pragma once

#include "mr/shuffle/log.h"
#include "storage/sort/sorter.h"

namespace docfold::mr {

/// The reduce side of the shuffle: merges the runs of GroupTables, and gives each key in a range with its log.
/// A long log is read from the runs as it is asked for. Not thread-safe.
class GroupReader final : public Log {
 public:
  GroupReader(const storage::RunSet& runs, bson::KeyRange range);

  /// Moves to the first or the next key. False at the end.
  bool next_key();

  std::string_view encoded_key() const { return key_.view(); }
  /// As it was first emitted. It lasts until `next_key`.
  bson::ValueView key() const { return bson::load_tagged(heads_.data()); }

  std::uint64_t count() const override { return count_; }
  std::string_view next_block() override;
  void rewind() override;

 private:
  /// The log entries that one run keeps in the key's head, as a part of `heads_`.
  struct Head {
    std::uint64_t order;
    std::size_t begin;
    std::size_t end;
  };

  void open();
  void advance();
  void load_key();
  /// The next head or chunk in input order. It lasts until the next call.
  std::string_view next_piece();

  const storage::RunSet& runs_;
  bson::KeyRange range_;
  storage::CursorPointer records_;
  bool more_ = false;
  /// Whether the cursor's record belongs to the current key, and whether it has been given out.
  bool on_key_ = false;
  bool given_ = false;

  Buffer key_;
  std::uint64_t count_ = 0;
  Buffer heads_;
  std::vector<Head> head_list_;
  std::size_t next_head_ = 0;

  Buffer joined_;
  std::string_view first_block_;
  bool first_block_read_ = false;
  bool read_further_ = false;
};

}  // namespace docfold::mr
