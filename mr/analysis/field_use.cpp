// Any property of that name is taken for the field, whatever its object. That can only make the answer more cautious.
#include "mr/analysis/field_use.h"

#include <optional>

namespace docfold::mr {
namespace {

std::optional<FieldUse> day_getter(const Node& node) {
  for (const std::string part : {"FullYear", "Month", "Date", "Day"}) {
    if (is_method_call(node, "getUTC" + part, 0)) return FieldUse::UtcDay;
    if (is_method_call(node, "get" + part, 0)) return FieldUse::LocalDay;
  }
  return std::nullopt;
}

class UseFinder {
 public:
  explicit UseFinder(std::string_view name) : name_(name) {}

  FieldUse find(const Node& map) && {
    find_aliases(&map);
    find_uses(&map);
    return uses_.size() == 1 ? *uses_.begin() : FieldUse::Any;
  }

 private:
  bool is_field(const Node* node) const {
    const std::string* name = node != nullptr && node->is_access() ? property_name(*node) : nullptr;
    return name != nullptr && *name == name_;
  }
  bool is_alias(const Node* node) const { return node->is(Kind::Identifier) && aliases_.contains(node->binding); }
  /// `var day = this.at`
  bool declares_alias(const Node* node) const { return node->is(Kind::Declarator) && is_field(node->value()); }

  void find_aliases(const Node* node) {
    if (node == nullptr) return;
    if (declares_alias(node)) aliases_.insert(node->target()->binding);
    for (const Node* child : node->children) find_aliases(child);
  }

  void find_uses(const Node* node) {
    if (node == nullptr) return;
    if (declares_alias(node)) return find_uses(node->value()->object());
    if (const std::optional<FieldUse> day = day_getter(*node)) return note(node->callee()->object(), *day);
    if (node->is(Kind::Call) && node->callee()->is_global("emit")) {
      for (const Node* passed : passed_on_by(*node)) passed_on_.insert(passed);
    }
    note(node, passed_on_.contains(node) && is_field(node) ? FieldUse::PassedOn : FieldUse::Any);
  }

  /// Notes that use if the node is the field, and goes on into it.
  void note(const Node* node, FieldUse use) {
    if (is_field(node) || is_alias(node)) uses_.insert(use);
    for (const Node* child : node->children) find_uses(child);
  }

  std::string_view name_;
  std::set<const Binding*> aliases_;
  std::set<const Node*> passed_on_;
  std::set<FieldUse> uses_;
};

}  // namespace

FieldUse use_of_field(const Node& map, std::string_view name) { return UseFinder(name).find(map); }

std::vector<const Node*> passed_on_by(const Node& emit) {
  if (emit.arguments().size() != 2) return {};
  const Node* value = emit.argument(1);
  if (!value->is(Kind::Object)) return {value};
  if (!has_fixed_names(*value)) return {};
  std::vector<const Node*> members;
  for (const Node* member : value->members()) members.push_back(member->value());
  return members;
}

}  // namespace docfold::mr
