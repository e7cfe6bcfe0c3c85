#include "mr/analysis/glance.h"

#include "lib/base/calendar.h"

namespace docfold::mr {
namespace {

using calendar::day_millis;

constexpr std::pair<std::string_view, std::int64_t> date_parts[] = {{"FullYear", day_millis}, {"Month", day_millis},
                                                                    {"Date", day_millis},     {"Day", day_millis},
                                                                    {"Hours", 3'600'000},     {"Minutes", 60'000}};

/// `x.slice(0, 10)` and `x.split("T")[0]` give the x, of which they need no more than the date if it is an ISO time.
const Node* cut_to_date(const Node& node) {
  constexpr double date_length = 10;
  for (const std::string_view cut : {"slice", "substring", "substr"}) {
    if (!is_method_call(node, cut, 2) || !node.argument(0)->is(Kind::Number)) continue;
    const Node& end = *node.argument(1);
    if (end.is(Kind::Number) && node.argument(0)->number + end.number <= date_length) return node.callee()->object();
  }
  const bool splits = node.is(Kind::Index) && is_number(node.key(), 0) && is_method_call(*node.object(), "split", 1) &&
                      node.object()->argument(0)->is(Kind::String, "T");
  return splits ? node.object()->callee()->object() : nullptr;
}

std::pair<const Node*, Glance> at_date(const Node& node) {
  for (const auto& [part, period] : date_parts) {
    const bool is_local = is_method_call(node, "get" + std::string(part), 0);
    if (is_local || is_method_call(node, "getUTC" + std::string(part), 0))
      return {node.callee()->object(), {.period = period, .in_local_time = is_local}};
  }
  if (is_method_call(node, "toDateString", 0))
    return {node.callee()->object(), {.period = day_millis, .in_local_time = true}};
  const Node* text = cut_to_date(node);
  if (text == nullptr || !is_method_call(*text, "toISOString", 0)) return {};
  return {text->callee()->object(), {.period = day_millis}};
}

const Node* at_surface(const Node& node, const Effects& effects) {
  if (node.is(Kind::Unary, Operator::TypeOf) || node.is(Kind::Unary, Operator::Not)) return node.operand();
  if (node.is(Kind::Binary, Operator::In)) return node.right();
  if (is_method_call(node, "hasOwnProperty", 1)) return node.callee()->object();
  if (is_method_call(node, "isArray", 1) && effects.is_builtin(*node.callee())) return node.argument(0);
  const bool tests_presence = node.is(Kind::Binary) && js::is_equality(node.op) && is_nullish_literal(node.right());
  return tests_presence ? node.left() : nullptr;
}

}  // namespace

std::pair<const Node*, Glance> find_glance(const Node& expression, const Effects& effects) {
  const Node* operand = at_surface(expression, effects);
  if (operand != nullptr) return {operand, {.at_surface = true}};
  const auto [date, glance] = at_date(expression);
  const bool is_made_here = date != nullptr && date->is(Kind::New) && date->callee()->is_global("Date") &&
                            effects.is_builtin(*date->callee()) && date->arguments().size() == 1;
  return {is_made_here ? date->argument(0) : date, glance};
}

}  // namespace docfold::mr
