#include "mr/analysis/variation.h"

namespace docfold::mr {
namespace {

bool varies(const std::string& path) { return Traits::of_global(path).has_any(Varies); }

std::string judge_call(const Node& call) {
  const std::string& name = call.callee()->text;
  // Without `new`, Date ignores its arguments.
  const bool is_bare = call.arguments().empty() || (name == "Date" && call.is(Kind::Call));
  return is_bare && Traits::of_global(name).has_any(VariesWhenBare) ? "it calls " + name + "()" : "";
}

/// Once a global has another name, any mention of one of its members counts, and a Date needs none.
std::string judge_alias(const Node& global, const Node* function) {
  std::string path = global.text == "Date" ? "Date.now" : "";
  js::for_each_node(function, [&](const Node& node) {
    const bool may_name_member = node.is(Kind::Member) || node.is(Kind::String);
    if (may_name_member && varies(global.text + "." + node.text)) path = global.text + "." + node.text;
  });
  return path.empty() ? "" : "it uses " + path;
}

/// `global` is a child of `parent`, somewhere in `function`.
std::string judge(const Node& global, const Node& parent, const Node* function) {
  if (parent.is_call() && parent.callee() == &global) return judge_call(parent);
  if (parent.is(Kind::Binary) || !(Traits::of_global(global.text).has_any(Vital) || global.text == "performance"))
    return "";
  const std::string* member = parent.is_access() && parent.object() == &global ? property_name(parent) : nullptr;
  if (member == nullptr) return judge_alias(global, function);
  const std::string path = global.text + "." + *member;
  return varies(path) ? "it uses " + path : "";
}

}  // namespace

std::string why_it_varies(const Node* function) {
  std::string reason;
  js::for_each_node(function, [&](const Node& parent) {
    for (const Node* child : parent.children) {
      if (reason.empty() && child != nullptr && child->is_global()) reason = judge(*child, parent, function);
    }
  });
  return reason;
}

}  // namespace docfold::mr
