#pragma once

#include "lib/columns/selection.h"
#include "mr/runtime/containers.h"

namespace docfold::mr::runtime {

/// Gives the slots of some selected columns as values, by the same rules as `from_bson`, with no BSON in between. The
/// values point into the columns, which it borrows.
class ColumnValues {
 public:
  explicit ColumnValues(const columns::Selection& selection, bool is_in_array = false);

  /// Makes a value of each entry that repeats, here and below, for a reader that will visit every slot.
  void decode_entries();

  JsValue read(CallArena& arena, std::size_t slot) const {
    const JsValue constant = read_constant(slot);
    return constant.is(Tag::Unset) ? make(arena, slot) : constant;
  }
  /// Unset for a missing value, and for one that each read has to make anew, such as an object.
  JsValue read_constant(std::size_t slot) const {
    return constants_.empty() ? constant_of(codes_[slot]) : constants_[codes_[slot]];
  }

  /// Null if it is not selected, or no object has it.
  const ColumnValues* field(std::string_view name) const;
  /// Null if no array has an item.
  const ColumnValues* items() const { return items_.get(); }
  /// Whether its own entries are all that is selected of it.
  bool is_leaf() const { return fields_.empty() && !items_; }
  const columns::Selection& selection() const { return *selection_; }
  const columns::Column& column() const { return selection_->column(); }

 private:
  JsValue constant_of(columns::Code code) const {
    const bson::ValueView entry = column().entries[code];
    if (entry.is(bson::Type::String)) return JsValue::string(entry.as_string());
    if (entry.is(bson::Type::Int32)) return JsValue::number(entry.as_integer());
    if (entry.is(bson::Type::Double)) return JsValue::number(entry.as_double());
    return rarer_constant(entry);
  }
  JsValue rarer_constant(bson::ValueView entry) const;
  JsValue make(CallArena& arena, std::size_t slot) const;
  JsValue make_object(CallArena& arena, std::size_t slot, columns::Code code) const;
  JsValue make_array(CallArena& arena, std::size_t slot, std::uint32_t length) const;

  const columns::Selection* selection_;
  const columns::Code* codes_;
  std::string_view name_;
  /// By code. Empty unless they have been decoded.
  std::vector<JsValue> constants_;
  std::vector<ColumnValues> fields_;
  std::unique_ptr<ColumnValues> items_;
  /// One call may then read an entry twice, and must not get the same object.
  bool is_in_array_ = false;
  /// Such names come first when an object is enumerated.
  bool has_index_names_ = false;
};

}  // namespace docfold::mr::runtime
