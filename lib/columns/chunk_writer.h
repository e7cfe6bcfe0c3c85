#pragma once

#include <vector>

#include "lib/columns/layout.h"

namespace docfold::columns {

/// Makes one column's chunk from its slots, in order. Equal entries share a code, unless the first few thousand show
/// that they hardly ever repeat.
class ChunkWriter {
 public:
  /// A column that has shapes or lists always has a dictionary, since readers prepare something for each shape.
  explicit ChunkWriter(bool needs_dictionary) : needs_dictionary_(needs_dictionary) {}

  /// Copies the payload, and returns the entry's code.
  std::uint32_t add(bson::Type type, std::string_view payload);
  std::size_t entries() const { return starts_.size() - 1; }

  Buffer finish() const;

 private:
  std::string_view entry(std::size_t code) const {
    return {tagged_.data() + starts_[code], starts_[code + 1] - starts_[code]};
  }
  std::uint32_t append_entry(bson::Type type, std::string_view payload);
  void grow_index();
  void drop_dictionary();
  void write_codes(Buffer& out) const;
  void write_planes(Buffer& out) const;

  bool needs_dictionary_;
  bool has_dictionary_ = true;
  /// Whether all entries have the first one's type and size.
  bool is_uniform_ = true;
  Buffer tagged_;
  std::vector<std::uint32_t> starts_ = {0};
  std::vector<std::uint32_t> codes_;
  /// A hash table of codes, counted from 1.
  std::vector<std::uint32_t> index_;
};

}  // namespace docfold::columns
