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

bool has_each_key(const Condition& condition, bson::View document) {
  std::vector<bool> is_found(condition.keys.size());
  std::size_t missing = condition.keys.size();
  Buffer key;
  return condition.path.any(document, true, [&](bson::ValueView value, std::string_view /*position*/) {
    key.clear();
    bson::append_key(key, value);
    const auto match = std::ranges::lower_bound(condition.keys, key.view());
    if (match == condition.keys.end() || *match != key.view()) return false;
    const auto place = static_cast<std::size_t>(match - condition.keys.begin());
    if (!is_found[place]) --missing;
    is_found[place] = true;
    return missing == 0;
  });
}

bool is_true(const Expression& expression, bson::View document) {
  thread_local Evaluation evaluation;
  evaluation.start(document);
  return expression(evaluation).is_truthy();
}

const TextSearch* find_text(const Condition& condition) {
  for (const Condition& child : condition.children) {
    if (const TextSearch* found = find_text(child)) return found;
  }
  return condition.text.get();
}

}  // namespace

bool Condition::matches(bson::View document, std::string_view* position) const {
  if (kind == Kind::Expr) return is_true(expression, document);
  if (kind == Kind::Whole) return whole(document);
  if (kind != Kind::AtPath) {
    if (kind == Kind::EachAtPath) return has_each_key(*this, document);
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
  if (kind == Kind::EachAtPath) return keys.size() == 1 && keys[0] == bson::key_of(value);
  return combine(*this, [&](const Condition& child) { return child.matches_value(value); });
}

PathSet Condition::paths() const {
  if (kind == Kind::Whole) return PathSet::everything();
  if (kind == Kind::Expr) return expression.paths();
  PathSet read;
  if (kind == Kind::AtPath) parts_at(read, path.parts()).add(test.paths());
  if (kind == Kind::EachAtPath) parts_at(read, path.parts()).add(PathSet::everything());
  for (const Condition& child : children) read.add(child.paths());
  return read;
}

std::span<const Condition> Filter::conjuncts() const {
  if (matches_all()) return {};
  if (root_->kind == Condition::Kind::All) return root_->children;
  return {root_.get(), 1};
}

const TextSearch* Filter::text_search() const { return matches_all() ? nullptr : find_text(*root_); }

Filter Filter::with_root(const Condition& part) const {
  Filter filter;
  filter.root_ = {root_, &part};
  filter.collation_ = collation_;
  return filter;
}

Filter Filter::without_text() const {
  const auto rest = std::make_shared<std::pair<Filter, Condition>>(*this, Condition());
  std::ranges::remove_copy_if(conjuncts(), std::back_inserter(rest->second.children),
                              [](const Condition& each) { return each.text != nullptr; });
  Filter filter = *this;
  filter.root_ = {rest, &rest->second};
  return filter;
}

std::vector<Filter> Filter::conjunct_filters() const {
  std::vector<Filter> filters;
  for (const Condition& conjunct : conjuncts()) filters.push_back(with_root(conjunct));
  return filters;
}

std::vector<Filter> Filter::alternatives() const {
  std::vector<Filter> filters;
  if (matches_all() || root_->kind != Condition::Kind::Any) return filters;
  for (const Condition& clause : root_->children) filters.push_back(with_root(clause));
  return filters;
}

}  // namespace docfold::query
