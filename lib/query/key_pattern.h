#pragma once

#include <span>

#include "lib/query/constants.h"
#include "lib/query/path.h"

namespace docfold::query {

/// Fields with directions, such as `{city: 1, age: -1}`: what an index holds, or what a sort orders by.
class KeyPattern {
 public:
  struct KeyField {
    Path path;
    bool descending;
  };

  /// Gets one value for each field. A field that is absent is a missing value, and an empty array is undefined.
  using Visitor = FunctionRef<void(std::span<const bson::ValueView>)>;

  KeyPattern() = default;
  /// Throws Error unless each value is 1, -1, or `{$meta: "textScore"}` where documents carry that.
  static KeyPattern for_sort(bson::View specification, const Constants& constants = {});
  /// Throws Error unless each value is a number other than 0. Other kinds of index are refused by name.
  static KeyPattern for_index(bson::View specification, locale::Collation collation = {});

  const std::vector<KeyField>& fields() const { return fields_; }
  bool empty() const { return fields_.empty(); }
  const locale::Collation& collation() const { return collation_; }
  PathSet paths() const;

  /// Visits the document's combinations of values: one, or one for each item of an array on the way. Returns whether
  /// there was an array. Throws Error if two fields lead into different arrays.
  bool for_each(bson::View document, Visitor visitor) const;

  /// Appends the key of one field's value. A missing value counts as null.
  void append_key(Buffer& out, std::size_t field, bson::ValueView value) const;
  /// Appends the first of the document's keys, which is where it sorts.
  void append_sort_key(Buffer& out, bson::View document) const;

 private:
  std::vector<KeyField> fields_;
  locale::Collation collation_;
};

}  // namespace docfold::query
