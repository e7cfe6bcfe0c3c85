#include "lib/query/item_order.h"

#include <algorithm>
#include <map>

#include "lib/base/fail.h"

namespace docfold::query {
namespace {

using bson::Type;
using bson::ValueView;

bool is_descending(ValueView direction) {
  if (direction.exact_integer() != 1 && direction.exact_integer() != -1)
    fail(ErrorCode::BadValue, "an array is sorted by 1, -1, or fields with those");
  return direction.exact_integer() == -1;
}

}  // namespace

ItemOrder::ItemOrder(ValueView specification, locale::Collation collation) : collation_(std::move(collation)) {
  for (const auto& [name, direction] : specification.is(Type::Document) ? specification.as_document() : bson::View()) {
    const Path path(name);
    if (std::ranges::any_of(path.parts(), &std::string::empty))
      fail(ErrorCode::BadValue, "an array cannot be sorted by '{}', which has an empty field name", name);
    criteria_.push_back({path, is_descending(direction)});
  }
  if (criteria_.empty()) criteria_.push_back({std::nullopt, is_descending(specification)});
}

void ItemOrder::sort(std::vector<ValueView>& items) const {
  std::multimap<std::string, ValueView> sorted;
  Buffer key;
  for (const ValueView item : items) {
    key.clear();
    for (const auto& [path, descending] : criteria_) {
      const ValueView value = !path ? item : item.is(Type::Document) ? path->find(item.as_document()) : ValueView();
      collation_.append_key(key, value ? value : ValueView(Type::Null), descending);
    }
    sorted.emplace(key.view(), item);
  }
  std::ranges::transform(sorted, items.begin(), &std::pair<const std::string, ValueView>::second);
}

}  // namespace docfold::query
