#pragma once

#include <span>
#include <string>
#include <vector>

#include "lib/bson/builder.h"

namespace docfold::query {

/// A document that is being edited. Only the containers on the way to a change are unpacked; the rest stays as the
/// bytes that it borrows.
class Draft {
 public:
  using Parts = std::span<const std::string>;

  explicit Draft(bson::ValueView value, std::string name = {}) : name_(std::move(name)), value_(value) {}

  /// Null if there is nothing at the path. `blocked` is set if that is because a value on the way cannot have the next
  /// part, and `through_array` if the way leads through an array.
  Draft* find(Parts path, bool* blocked = nullptr, bool* through_array = nullptr);
  /// Creates what is not there, and pads arrays with nulls. Throws Error if the way is blocked.
  void set(Parts path, bson::ValueView value);
  /// An array's item becomes null.
  void unset(Parts path);

  bool is_document() const { return value_.is(bson::Type::Document); }
  /// Appends the payload as it now is.
  bson::Type write(Buffer& out) const;
  /// The same as a value, which lasts until this part is changed.
  bson::ValueView value();

 private:
  bool can_hold(const std::string& part) const;
  Draft* child(const std::string& part);

  std::string name_;
  /// Once it is unpacked, only its type still holds.
  bson::ValueView value_;
  bool unpacked_ = false;
  std::vector<Draft> children_;
  Buffer own_bytes_;
};

}  // namespace docfold::query
