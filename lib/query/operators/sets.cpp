// Arrays as sets. A union or an intersection comes out in BSON order.
#include <algorithm>

#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

using Set = std::map<std::string, ValueView>;

Set set_of(const OperatorCall& call, ValueView array, int code) {
  Set set;
  for (const bson::Element& item : call.array(array, code)) set.emplace(call.collation->key_of(item.value), item.value);
  return set;
}

template <bool Union>
ValueView combined(const OperatorCall& call) {
  Set result;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const ValueView list = call[i];
    if (list.is_nullish()) return null();
    Set next = set_of(call, list, Union ? 17043 : 17047);
    if (Union || i == 0) {
      result.merge(next);
    } else {
      std::erase_if(result, [&](const auto& entry) { return !next.contains(entry.first); });
    }
  }
  return call.make(bson::array([&](bson::Builder& out) {
    for (const auto& entry : result) out.push(entry.second);
  }));
}

ValueView difference(const OperatorCall& call) {
  const ValueView left = call[0];
  const ValueView right = call[1];
  if (left.is_nullish() || right.is_nullish()) return null();
  const bson::View items = call.array(left, 17048);
  Set excluded = set_of(call, right, 17049);
  return call.make(bson::array([&](bson::Builder& out) {
    for (const bson::Element& item : items) {
      if (excluded.emplace(call.collation->key_of(item.value), item.value).second) out.push(item.value);
    }
  }));
}

bool is_within(const Set& inner, const Set& outer) {
  return std::ranges::includes(outer, inner, {}, &Set::value_type::first, &Set::value_type::first);
}

ValueView are_equal(const OperatorCall& call) {
  const Set first = set_of(call, call[0], 17044);
  for (std::size_t i = 1; i < call.size(); ++i) {
    const Set other = set_of(call, call[i], 17044);
    if (other.size() != first.size() || !is_within(first, other)) return boolean(false);
  }
  return boolean(true);
}

ValueView is_subset(const OperatorCall& call) {
  const Set inner = set_of(call, call[0], 17046);
  return boolean(is_within(inner, set_of(call, call[1], 17042)));
}

bool is_true(const bson::Element& item) { return item.value.is_truthy(); }

constexpr Operator operators[] = {
    {"$setUnion", 0, Operator::many, combined<true>},
    {"$setIntersection", 0, Operator::many, combined<false>},
    {"$setDifference", 2, 2, difference},
    {"$setEquals", 2, Operator::many, are_equal},
    {"$setIsSubset", 2, 2, is_subset},
    {"$allElementsTrue", 1, 1,
     [](const OperatorCall& call) { return boolean(std::ranges::all_of(call.array(call[0], 17040), is_true)); }},
    {"$anyElementTrue", 1, 1,
     [](const OperatorCall& call) { return boolean(std::ranges::any_of(call.array(call[0], 17041), is_true)); }},
};

}  // namespace

Operators set_operators() { return operators; }

}  // namespace docfold::query
