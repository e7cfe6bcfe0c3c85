#include "mr/script/variation.h"

#include <algorithm>

#include "mr/script/shapes.h"

namespace docfold::mr {
namespace {

using js::Kind;
using js::Node;

constexpr std::pair<std::string_view, std::string_view> varying_members[] = {
    {"Math", "random"}, {"Date", "now"}, {"performance", "now"}, {"Array", "shuffle"}};

bool makes_up_a_value(const Node& callee) {
  return callee.is_global(callee.text) && Traits::of_function(callee.text).has_any(VariesWhenBare);
}

bool names(const Node* function, std::string_view member) {
  return js::contains(
      function, [member](const Node& node) { return node.is(Kind::Member, member) || node.is(Kind::String, member); });
}

/// `node` is a child of `parent`, somewhere in `function`.
std::string judge(const Node& node, const Node& parent, const Node* function) {
  const bool is_first = parent[0] == &node;
  const bool is_called = is_first && (parent.is(Kind::Call) || parent.is(Kind::New));
  if (is_called && makes_up_a_value(node)) {
    const bool is_bare = parent.children.size() == 1 || (node.text == "Date" && parent.is(Kind::Call));
    return is_bare ? "it calls " + node.text + "()" : "";
  }
  for (const auto& [object, member] : varying_members) {
    if (!node.is_global(object) || is_called || parent.is(Kind::Binary)) continue;
    const std::string* name = is_first && parent.is_access() ? property_name(parent) : nullptr;
    // Once the object has another name, any mention of the member counts, and a Date needs none.
    if (name != nullptr ? *name == member : object == "Date" || names(function, member))
      return "it uses " + node.text + "." + std::string(member);
  }
  return "";
}

}  // namespace

std::string why_it_varies(const Node* function) {
  std::string reason;
  js::contains(function, [&](const Node& parent) {
    return std::ranges::any_of(parent.children, [&](const Node* child) {
      return child != nullptr && child->is(Kind::Identifier) && !(reason = judge(*child, parent, function)).empty();
    });
  });
  return reason;
}

}  // namespace docfold::mr
