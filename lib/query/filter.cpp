// Applies a compiled filter. filter_parser.cpp makes one.
#include "lib/query/filter.h"

#include <algorithm>
#include <cassert>

namespace docfold::query {
namespace {

bool combine(const Condition& condition, const auto& holds) {
  switch (condition.kind) {
    case Condition::Kind::All: return std::ranges::all_of(condition.children, holds);
    case Condition::Kind::Any: return std::ranges::any_of(condition.children, holds);
    default: assert(condition.kind == Condition::Kind::None); return std::ranges::none_of(condition.children, holds);
  }
}

/// `position` gets that of the item which passed.
bool passes(const Condition& condition, bson::ValueView value, std::string_view& position) {
  if (!condition.on_each_item) return condition.test(value);
  if (!value.is(bson::Type::Array)) return false;
  for (const bson::Element& item : value.as_document()) {
    if (!condition.test(item.value)) continue;
    if (position.empty()) position = item.name;
    return true;
  }
  return false;
}

bool is_true(const Expression& expression, bson::View document) {
  thread_local Evaluation evaluation;
  evaluation.start(document);
  return expression(evaluation).is_truthy();
}

}  // namespace

bool Condition::matches(bson::View document, std::string_view* position) const {
  if (kind == Kind::Expr) return is_true(expression, document);
  if (kind == Kind::Where) return script(document);
  if (kind != Kind::AtPath) {
    return combine(*this, [&](const Condition& child) {
      return child.matches(document, kind == Kind::None ? nullptr : position);
    });
  }
  return path.any(document, items, [&](bson::ValueView value, std::string_view at) {
    if (!passes(*this, value, at)) return false;
    if (position != nullptr && !at.empty()) *position = at;
    return true;
  });
}

bool Condition::matches_value(bson::ValueView value) const {
  if (std::string_view position; kind == Kind::AtPath) return passes(*this, value, position);
  return combine(*this, [&](const Condition& child) { return child.matches_value(value); });
}

PathSet Condition::paths() const {
  if (kind == Kind::Where) return PathSet::everything();
  if (kind == Kind::Expr) return expression.paths();
  PathSet read;
  if (kind == Kind::AtPath) parts_at(read, path.parts()).add(test.paths());
  for (const Condition& child : children) read.add(child.paths());
  return read;
}

std::span<const Condition> Filter::conjuncts() const {
  if (matches_all()) return {};
  if (root_->kind == Condition::Kind::All) return root_->children;
  return {root_.get(), 1};
}

std::vector<Filter> Filter::conjunct_filters() const {
  std::vector<Filter> filters;
  for (const Condition& conjunct : conjuncts()) filters.emplace_back().root_ = {root_, &conjunct};
  return filters;
}

}  // namespace docfold::query
