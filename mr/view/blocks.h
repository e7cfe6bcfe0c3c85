// What a view keeps besides its documents is lists of entries, each from one source document, in `_id` order:
//
//     in the range `emitted`    one list, with the keys that each document emitted
//     in the range `values`     a list for each key, with each pair that was emitted under it; and see stages.h
//
// A list is stored in blocks, so that a first build writes few records and a change rewrites few bytes. A block lies
// under its list's prefix and its bound, which is at or above every `_id` in it, and below those in later blocks. So
// one seek finds an `_id`'s block. The last block of a list may be open, with a bound above all `_id`s.
//
// A block is a log, as in the shuffle, whose values are binary: the sized key of the `_id`, and then the content.
#pragma once

#include <span>

#include "storage/transaction.h"

namespace docfold::mr::view {

inline constexpr std::string_view open_bound = "\xFF";

/// A block is full when it has at least this much of both.
struct BlockSize {
  std::size_t bytes;
  std::size_t entries = 1;
};

inline constexpr BlockSize emitted_block_size{.bytes = 4 << 10};
inline constexpr BlockSize values_block_size{.bytes = 16 << 10};
/// However long a key is, each level of its summaries is a fraction of the one below.
inline constexpr BlockSize summaries_block_size{.bytes = 4 << 10, .entries = 8};
/// A first build closes a key's last block too, if it has this many bytes, so that a roll-up need not read it.
inline constexpr std::size_t least_summarized = 2 << 10;

struct ListEntry {
  std::string_view id_key;
  std::string_view content;
  /// All of it, as it lies in a block.
  std::string_view bytes;

  bson::ValueView as_value() const { return bson::load_tagged(bytes.data() + 1); }
};

/// The result lasts until `block` next changes.
ListEntry append_entry(Buffer& block, std::string_view id_key, std::string_view content);
ListEntry take_entry(const char*& at);

void for_each_entry(std::string_view block, const auto& visit) {
  for (const char* at = block.begin(); at != block.end();) visit(take_entry(at));
}

/// Gets a block to store, or an empty one to delete.
using BlockSink = FunctionRef<void(std::string_view bound, std::string_view block)>;

/// Cuts a list into blocks. One document's entries stay together.
class BlockCutter {
 public:
  explicit BlockCutter(BlockSize block_size) : block_size_(block_size) {}

  void add(const ListEntry& entry, BlockSink sink);
  /// What has not been given to the sink, and the least bound that it can have.
  std::string_view rest() const { return block_.view(); }
  std::string_view last_id_key() const;
  void clear();

 private:
  BlockSize block_size_;
  Buffer block_;
  std::size_t entries_ = 0;
  std::size_t last_entry_ = 0;
};

/// The entries that a document now has in a list, which may be none.
struct Replacement {
  std::string id_key;
  Buffer entries = {};
};

/// A stored list.
struct BlockList {
  const storage::WriteTransaction& transaction;
  storage::RangeId range;
  std::string prefix;
  BlockSize block_size;

  /// Gives `sink` the blocks that change, and `removed` the entries that go. These and the replacements are in order.
  void replace(std::span<const Replacement> replacements, BlockSink sink,
               FunctionRef<void(const ListEntry&)> removed) const;
};

}  // namespace docfold::mr::view
