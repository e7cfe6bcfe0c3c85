#include <algorithm>

#include "lib/query/item_order.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

ValueView item_at(const OperatorCall& call) {
  const ValueView list = call[0];
  const ValueView given = call[1];
  if (list.is_nullish() || given.is_nullish()) return null();
  const bson::View items = call.array(list, 28689);
  std::int64_t index = call.integer(given, given.is_number() ? 28691 : 28690);
  if (index < 0) index += static_cast<std::int64_t>(items.count());
  for (const bson::Element& item : items) {
    if (index-- == 0) return item.value;
  }
  return {};
}

ValueView concatenated(const OperatorCall& call) {
  std::vector<ValueView> all;
  for (std::size_t i = 0; i < call.size(); ++i) {
    const ValueView list = call[i];
    if (list.is_nullish()) return null();
    for (const bson::Element& item : call.array(list, 28664)) all.push_back(item.value);
  }
  return call.make_array(all);
}

ValueView is_in(const OperatorCall& call) {
  const ValueView wanted = call[0];
  return boolean(std::ranges::any_of(call.array(call[1], 40081), [&](const bson::Element& item) {
    return call.collation->equal(item.value, wanted);
  }));
}

ValueView index_of(const OperatorCall& call) {
  const ValueView list = call[0];
  if (list.is_nullish()) return null();
  const std::vector<ValueView> items = items_of(call.array(list, 40090));
  const ValueView wanted = call[1];
  const std::int32_t begin = call.has(2) ? call.integer(call[2], 40096) : 0;
  const std::int32_t end = call.has(3) ? call.integer(call[3], 40096) : INT32_MAX;
  if (begin < 0 || end < 0) fail(ErrorCode{40097}, "$indexOfArray needs positions that are not negative");
  for (auto index = static_cast<std::size_t>(begin); index < std::min(items.size(), static_cast<std::size_t>(end));
       ++index) {
    if (call.collation->equal(items[index], wanted)) return call.make(index);
  }
  return call.make(-1);
}

ValueView range(const OperatorCall& call) {
  const std::int64_t begin = call.integer(call[0], 34443);
  const std::int64_t end = call.integer(call[1], 34445);
  const std::int64_t step = call.has(2) ? call.integer(call[2], 34447) : 1;
  if (step == 0) fail(ErrorCode{34449}, "$range requires a non-zero step value");
  return call.make(bson::array([&](bson::Builder& out) {
    for (std::int64_t at = begin; step > 0 ? at < end : at > end; at += step) {
      out.push(static_cast<std::int32_t>(at));
      call.evaluation.check_size();
    }
  }));
}

ValueView reversed(const OperatorCall& call) {
  const ValueView list = call[0];
  if (list.is_nullish()) return null();
  std::vector<ValueView> items = items_of(call.array(list, 34435));
  std::ranges::reverse(items);
  return call.make_array(items);
}

ValueView slice(const OperatorCall& call) {
  const ValueView list = call[0];
  const ValueView second = call[1];
  const ValueView third = call[2];
  if (list.is_nullish() || second.is_nullish() || (call.has(2) && third.is_nullish())) return null();
  const std::vector<ValueView> items = items_of(call.array(list, 28724));
  const auto size = static_cast<std::int64_t>(items.size());
  const std::int64_t first = call.integer(second, second.is_number() ? 28726 : 28725);
  const std::int64_t count = third ? call.integer(third, third.is_number() ? 28728 : 28727) : std::abs(first);
  if (third && count <= 0) fail(ErrorCode{28729}, "Third argument to $slice must be positive");
  const std::int64_t begin = std::clamp<std::int64_t>(first < 0 ? size + first : third ? first : 0, 0, size);
  return call.make_array(std::span(items).subspan(static_cast<std::size_t>(begin),
                                                  static_cast<std::size_t>(std::min(count, size - begin))));
}

ValueView zip(const OperatorCall& call) {
  std::vector<std::vector<ValueView>> lists;
  for (const bson::Element& input : call.array(call[0], 34461)) {
    if (input.value.is_nullish()) return null();
    lists.push_back(items_of(call.array(input.value, 34468)));
  }
  const bool longest = call[1].is_truthy();
  const std::vector<ValueView> defaults =
      call.has(2) ? items_of(call.array(call[2], 34462)) : std::vector(lists.size(), null());
  if (lists.empty() || defaults.size() != lists.size() || (call.has(2) && !longest)) {
    fail(ErrorCode{34467}, "$zip needs some inputs, and takes defaults, one for each, only with useLongestLength");
  }
  const auto [shortest_list, longest_list] = std::ranges::minmax_element(lists, {}, &std::vector<ValueView>::size);
  std::vector<ValueView> rows;
  for (std::size_t index = 0; index < (longest ? longest_list : shortest_list)->size(); ++index) {
    std::vector<ValueView> row;
    for (const std::vector<ValueView>& list : lists)
      row.push_back(index < list.size() ? list[index] : defaults[row.size()]);
    rows.push_back(call.make_array(row));
  }
  return call.make_array(rows);
}

template <bool Last>
ValueView end_item(const OperatorCall& call) {
  const ValueView list = call[0];
  if (list.is_nullish()) return null();
  ValueView found;
  for (const bson::Element& item : call.array(list, 28689)) {
    found = item.value;
    if (!Last) break;
  }
  return found;
}

class SortArrayNode final : public ExpressionNode {
 public:
  SortArrayNode(Expression input, ItemOrder order) : ExpressionNode({std::move(input)}), order_(std::move(order)) {}

  ValueView evaluate(Evaluation& evaluation) const override {
    const OperatorCall call{evaluation, "$sortArray", operands()};
    const ValueView list = call[0];
    if (list.is_nullish()) return null();
    std::vector<ValueView> items = items_of(call.array(list, 2942504));
    order_.sort(items);
    return call.make_array(items);
  }

 private:
  ItemOrder order_;
};

Expression sort_array(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  bson::Options options = fields_of(name, operand);
  const Expression input = compiler.compile(options.present("input"));
  const ItemOrder order(options.present("sortBy"), compiler.constants().collation);
  finish(options);
  return Expression::of<SortArrayNode>(input, order);
}

void check_zip(std::string_view name, std::span<const Expression> arguments) {
  if (arguments[1] && !arguments[1].constant().value_or(ValueView()).is(Type::Boolean))
    fail(ErrorCode{34463}, "useLongestLength of {} must be true or false", name);
}

constexpr Operator operators[] = {
    {"$arrayElemAt", 2, 2, item_at},
    {"$concatArrays", 0, Operator::many, concatenated},
    {"$in", 2, 2, is_in},
    {"$indexOfArray", 2, 4, index_of},
    {"$range", 2, 3, range},
    {"$reverseArray", 1, 1, reversed},
    {"$slice", 2, 3, slice},
    {"$zip", 1, 3, zip, "inputs useLongestLength defaults", check_zip},
    {"$first", 1, 1, end_item<false>},
    {"$last", 1, 1, end_item<true>},
    {.name = "$sortArray", .compile = sort_array},
    {"$size", 1, 1, [](const OperatorCall& call) { return call.make(call.array(call[0], 17124).count()); }},
    {"$isArray", 1, 1, [](const OperatorCall& call) { return boolean(call[0].is(Type::Array)); }},
};

}  // namespace

Operators array_operators() { return operators; }

}  // namespace docfold::query
