#include "mr/analysis/shapes.h"

#include <algorithm>
#include "lib/base/text.h"
#include "lib/js/standard/number.h"

namespace docfold::mr {
namespace {

/// Whether the node uses `arguments` as it could use an array.
bool reads_as_list(const Node& node, const Binding& arguments) {
  if (node.is(Kind::Spread)) return node.operand()->names(&arguments);
  if (node.is_access()) {
    const std::string* name = property_name(node);
    return node.object()->names(&arguments) && (name == nullptr || *name == "length");
  }
  if (!node.is(Kind::Call) || node.arguments().empty()) return false;
  if (is_method_call(node, "apply", 2) && node.argument(1)->names(&arguments)) return true;
  const bool borrows_slice = is_method_call(node, "call") && node.callee()->object()->is(Kind::Member, "slice");
  return (borrows_slice || global_path(*node.callee()) == "Array.from") && node.argument(0)->names(&arguments);
}

/// Outside strict mode, a parameter and its place in `arguments` are one variable.
bool changes_arguments(const Node& node, const Binding& arguments) {
  const Node* target = node.assigned();
  if (target == nullptr) return false;
  if (target->is_access()) return target->object()->names(&arguments);
  return target->is(Kind::Identifier) && target->binding->kind == Binding::Kind::Parameter;
}

/// The traits of a callee when it is not known whether its global, if it has one, is the job's own.
Traits either_traits(const Node& callee) {
  const Traits as_builtin = traits_of(callee, false);
  return as_builtin.is_known() ? as_builtin : traits_of(callee, true);
}

bool mutates_by_itself(const Node& node) {
  if (const Node* target = node.assigned()) return target->is_access();
  if (node.is(Kind::Call)) return node.callee()->is_access() && !either_traits(*node.callee()).is_known();
  if (!node.is_access()) return false;
  // Even a builtin that is only named may be called, by `apply` or as a callback.
  const Traits traits = either_traits(node);
  return traits.is_known() && traits.may_change_operands() && !traits.has_any(Forwards | LeadsOutside);
}

}  // namespace

const std::string* property_name(const Node& access) {
  if (access.is(Kind::Member)) return &access.text;
  return access.is(Kind::Index) && access.key()->is(Kind::String) ? &access.key()->text : nullptr;
}

bool is_method_call(const Node& node, std::string_view name) {
  return node.is(Kind::Call) && node.callee()->is(Kind::Member, name);
}

bool is_method_call(const Node& node, std::string_view name, std::size_t arguments) {
  return is_method_call(node, name) && node.arguments().size() == arguments;
}

bool is_number(const Node* node, double number) {
  return node != nullptr && node->is(Kind::Number) && node->number == number;
}

bool is_nullish_literal(const Node* node) {
  return node->is(Kind::Null) || node->is(Kind::Undefined) || node->is_global("undefined");
}

Node* unwrapped(Node* statement) {
  if (statement == nullptr) return nullptr;
  if (statement->is(Kind::Expression)) return statement->expression();
  const bool has_one = statement->is(Kind::Block) && statement->statements().size() == 1;
  return has_one ? unwrapped(statement->statements().front()) : statement;
}

bool has_effects(const Node* expression) {
  return js::contains(expression, [](const Node& node) { return node.assigned() != nullptr; });
}

Node* added_by(const Node* change) { return change->is(Kind::Assign, Operator::Add) ? change->value() : nullptr; }

std::string global_path(const Node& node) {
  if (!node.is(Kind::Member)) return node.is_global() ? node.text : "";
  const std::string outer = global_path(*node.object());
  return outer.empty() ? "" : outer + "." + node.text;
}

const Node* root_global(const Node& node) {
  if (node.is(Kind::Member)) return root_global(*node.object());
  return node.is_global() ? &node : nullptr;
}

bool has_fixed_names(const Node& literal) {
  Names names;
  return std::ranges::all_of(literal.members(), [&names](const Node* member) {
    if (member->is(Kind::Spread) || member->accessor != js::Accessor::None) return false;
    const Node* key = member->key();
    return key->is(Kind::String) && key->text != "__proto__" && !key->text.contains('\0') && is_utf8(key->text) &&
           !js::array_index(key->text) && names.insert(key->text).second;
  });
}

bool same_expression(const Node* a, const Node* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->kind == b->kind && a->op == b->op && a->intrinsic == b->intrinsic && a->prefix == b->prefix &&
         a->text == b->text && a->number == b->number && a->binding == b->binding &&
         std::ranges::equal(a->children, b->children, same_expression);
}

std::size_t count_uses(const Node* code, const Binding* variable) {
  if (code == nullptr) return 0;
  std::size_t uses = code->names(variable) ? 1 : 0;
  for (const Node* child : code->children) {
    if (code->is_iteration() && child == code->head()) {
      uses += count_uses(code->variable(), variable);  // the loop gives it values
    } else if (!code->is(js::Keyword::Var) || child->value() != nullptr) {
      uses += count_uses(child, variable);
    }
  }
  return uses;
}

Traits traits_of(const Node& callee, bool is_variable) {
  const bool is_short_path = callee.is_global() || (callee.is(Kind::Member) && callee.object()->is_global());
  if (is_short_path && !is_variable) return Traits::of_global(global_path(callee));
  const std::string* name = property_name(callee);
  return name != nullptr ? Traits::of_member(*name) : Traits::unknown();
}

void find_methods(const Node* code, Names& names) {
  js::for_each_node(code, [&](const Node& node) {
    if (!node.is(Kind::Property) && !node.is(Kind::Assign)) return;
    const Node* place = node.is(Kind::Property) ? node.key() : node.target();
    const bool may_be_function = node.value()->is(Kind::Function) || node.value()->is(Kind::Identifier);
    if (may_be_function && (place->is(Kind::String) || place->is(Kind::Member))) names.insert(place->text);
  });
}

void find_methods(bson::ValueView value, Names& names) {
  if (!value.is_container()) return;
  for (const bson::Element& element : value.as_document()) {
    if (element.value.is(bson::Type::Code)) names.emplace(element.name);
    find_methods(element.value, names);
  }
}

bool uses_variable(const Node& function, Binding::Kind kind) {
  return std::ranges::any_of(function.declares, [kind](const Binding* variable) {
    return variable->kind == kind && !variable->references.empty();
  });
}

bool has_rest_parameter(const Node& function) {
  return js::contains(&function, [](const Node& node) { return node.is(Intrinsic::Rest); });
}

bool reads_arguments_as_list(const Node& function, const Binding& arguments) {
  const auto reads = [&](const Node& node) { return reads_as_list(node, arguments); };
  const auto changes = [&](const Node& node) { return changes_arguments(node, arguments); };
  return js::count_nodes(function.body(), reads) == arguments.references.size() &&
         !js::contains(function.body(), changes);
}

bool may_mutate(const Node& code) { return js::contains(&code, mutates_by_itself); }

bool is_anonymous_function(const Node* node) { return node != nullptr && node->is(Kind::Function, ""); }

bool has_only_callbacks(const Node* code) {
  if (code == nullptr) return true;
  if (code->is(Kind::Function)) return false;
  if (!code->is(Kind::Call) || !code->callee()->is(Kind::Member))
    return std::ranges::all_of(code->children, has_only_callbacks);
  const Traits traits = either_traits(*code->callee());
  for (std::size_t position = 0; const Node* argument : code->arguments()) {
    const bool is_callback = traits.calls_argument(position++) && is_anonymous_function(argument);
    if (!has_only_callbacks(is_callback ? argument->body() : argument)) return false;
  }
  return has_only_callbacks(code->callee());
}

bool is_only_called(const Binding& variable) {
  const auto calls_it = [&](const Node& node) { return node.is(Kind::Call) && node.callee()->names(&variable); };
  return variable.references.size() == js::count_nodes(variable.scope, calls_it) + 1;  // and its declaration
}

}  // namespace docfold::mr
