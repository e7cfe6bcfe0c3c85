// Applies a compiled filter. filter_parser.cpp makes one.
#include "lib/query/filter.h"

#include <algorithm>

namespace docfold::query {
namespace {

bool combine(const Condition& condition, const auto& holds) {
  switch (condition.kind) {
    case Condition::Kind::All: return std::ranges::all_of(condition.children, holds);
    case Condition::Kind::Any: return std::ranges::any_of(condition.children, holds);
    default: return std::ranges::none_of(condition.children, holds);
  }
}

/// `position` gets that of the item which passed.
bool passes(const Condition& condition, bson::Value value, std::string_view& position) {
  if (!condition.on_each_item) return condition.test(value);
  if (!value.is(bson::Type::Array)) return false;
  for (const bson::Element& item : value.as_document()) {
    if (!condition.test(item.value)) continue;
    if (position.empty()) position = item.name;
    return true;
  }
  return false;
}

}  // namespace

bool Condition::matches(bson::View document, std::string_view* position) const {
  if (kind == Kind::OnDocument) return document_test(document);
  if (kind != Kind::AtPath) {
    return combine(*this, [&](const Condition& child) {
      return child.matches(document, kind == Kind::None ? nullptr : position);
    });
  }
  return path.any(document, items, [&](bson::Value value, std::string_view at) {
    if (!passes(*this, value, at)) return false;
    if (position != nullptr && !at.empty()) *position = at;
    return true;
  });
}

bool Condition::matches_value(bson::Value value) const {
  if (std::string_view position; kind == Kind::AtPath) return passes(*this, value, position);
  return combine(*this, [&](const Condition& child) { return child.matches_value(value); });
}

std::span<const Condition> Filter::conjuncts() const {
  return matches_all() ? std::span<const Condition>() : compiled_->root.children;
}

}  // namespace docfold::query
