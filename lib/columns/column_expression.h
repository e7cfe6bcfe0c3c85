#pragma once

#include "lib/columns/classes.h"
#include "lib/columns/segment.h"
#include "lib/query/expression.h"

namespace docfold::columns {

/// An expression's values for the rows of a segment. It is evaluated once for each class of the rows, by only the paths
/// that it reads; and a plain path is read straight from its column. It borrows its arguments. Not thread-safe.
class ColumnExpression {
 public:
  ColumnExpression(Segment& segment, const query::Expression& expression);

  /// It lasts until the next call. Throws whatever the expression does.
  bson::ValueView operator()(std::uint32_t row) {
    if (leaf_ != nullptr) return leaf_->at(row);
    const std::optional<bson::ValueView>* known = classes_ ? &values_[class_of_[row]] : nullptr;
    return known != nullptr && *known ? **known : evaluate(row);
  }

  /// Rows of one class have the same value. The limit is 0 if there are no classes.
  Classes classes() const { return {class_of_, classes_ ? classes_->limit() : 0}; }

 private:
  bson::ValueView evaluate(std::uint32_t row);

  const query::Expression& expression_;
  Selection selection_;
  const Column* leaf_ = nullptr;
  std::optional<SlotClasses> classes_;
  std::span<const Code> class_of_;
  std::vector<std::optional<bson::ValueView>> values_;
  Arena kept_;
  query::Evaluation evaluation_;
  Buffer document_;
};

}  // namespace docfold::columns
