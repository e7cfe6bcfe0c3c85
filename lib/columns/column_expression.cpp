#include "lib/columns/column_expression.h"

#include <algorithm>

namespace docfold::columns {
namespace {

/// An expression can make a large value of a small one. Past this many bytes, values are no longer kept.
constexpr std::size_t most_kept = 4 << 20;

/// The column whose entries are the values at the path, if no array or whole object lies on the way or at the end.
const Column* leaf_at(const Selection& selection, query::PathParts parts) {
  const std::vector<bson::ValueView>& entries = selection.column().entries;
  if (parts.empty()) {
    const bool has_lists = std::ranges::any_of(entries, [](bson::ValueView entry) { return entry.is(list_type); });
    return selection.column().has_shapes || has_lists ? nullptr : &selection.column();
  }
  const auto leads_elsewhere = [](bson::ValueView entry) { return entry.is(list_type) || entry.is_container(); };
  if (selection.fields().size() != 1 || std::ranges::any_of(entries, leads_elsewhere)) return nullptr;
  return leaf_at(selection.fields().front(), parts.subspan(1));
}

}  // namespace

ColumnExpression::ColumnExpression(Segment& segment, const query::Expression& expression)
    : expression_(expression),
      selection_(segment.select(expression.paths())),
      classes_(SlotClasses::of(selection_, segment.rows() - segment.rows() / 4)) {
  if (const query::PathParts path = expression.plain_path(); !path.empty()) leaf_ = leaf_at(selection_, path);
  if (!classes_) return;
  class_of_ = classes_->by_slot();
  if (leaf_ == nullptr) values_.resize(classes_->limit());
}

bson::ValueView ColumnExpression::evaluate(std::uint32_t row) {
  evaluation_.start(selection_.document(row, document_));
  const bson::ValueView value = expression_(evaluation_);
  if (classes_ && kept_.used() < most_kept)
    values_[class_of_[row]] = bson::ValueView(value.type(), kept_.copy(value.payload()).data());
  return value;
}

}  // namespace docfold::columns
