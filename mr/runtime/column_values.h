#pragma once

#include "lib/columns/selection.h"
#include "mr/runtime/containers.h"

namespace docfold::mr::runtime {

/// Gives the slots of some selected columns as values, by the same rules as `from_bson`, with no BSON in between. The
/// values point into the columns, which it borrows.
class ColumnValues {
 public:
  /// At the root of a segment.
  explicit ColumnValues(const columns::Selection& selection);

  JsValue read(CallArena& arena, std::size_t slot) const {
    const columns::Code code = codes_[slot];
    const JsValue ready = ready_[code];
    return ready.is(Tag::Unset) ? make(arena, slot, code) : ready;
  }

  /// Null if it is not selected, or no object has it.
  const ColumnValues* field(std::string_view name) const;
  /// At the root: every `entry_number` is below this.
  std::size_t entry_limit() const { return entry_limit_; }

 private:
  ColumnValues(const columns::Selection& selection, bool is_in_array, std::size_t& next_entry);

  void prepare(std::size_t& next_entry);
  JsValue make(CallArena& arena, std::size_t slot, columns::Code code) const;
  JsValue make_object(CallArena& arena, std::size_t slot, columns::Code code) const;
  JsValue make_array(CallArena& arena, std::size_t slot, std::uint32_t length) const;

  const columns::Selection* selection_;
  const columns::Code* codes_;
  std::string_view name_;
  /// By code. Unset where each read has to make a value of its own.
  std::vector<JsValue> ready_;
  std::vector<ColumnValues> fields_;
  std::unique_ptr<ColumnValues> items_;
  /// One call may then read an entry twice, and must not get the same object.
  bool is_in_array_ = false;
  /// Such names come first when an object is enumerated.
  bool has_index_names_ = false;
  std::size_t entry_limit_ = 1;
};

}  // namespace docfold::mr::runtime
