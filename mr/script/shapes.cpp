#include "mr/script/shapes.h"

#include <algorithm>

namespace docfold::mr {
namespace {

using js::Kind;
using js::Node;

/// Adds the fields that `node` uses. False if it does anything else with the document.
bool collect_fields(const Node* node, const Node& map, const Node* this_owner, std::vector<std::string>& fields) {
  if (node == nullptr) return true;
  if (is_document(*node, map, this_owner) || node->is_global("eval") || node->is(Kind::With) ||
      (node->is(Kind::Identifier, "arguments") && node->binding->function == &map)) {
    return false;
  }
  if (node->is(Kind::Function)) return collect_fields((*node)[1], map, node->arrow ? this_owner : node, fields);
  const auto is_field = [&](const Node* access) {
    return access->is_access() && is_document(*(*access)[0], map, this_owner);
  };
  if ((node->is(Kind::Call) || node->is(Kind::Unary, "delete")) && is_field((*node)[0])) return false;
  if (!is_field(node)) {
    return std::ranges::all_of(node->children,
                               [&](const Node* child) { return collect_fields(child, map, this_owner, fields); });
  }
  const std::string* name = property_name(*node);
  if (name == nullptr || is_inherited_name(*name)) return false;
  if (std::ranges::find(fields, *name) == fields.end()) fields.push_back(*name);
  return true;
}

}  // namespace

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

const std::string* property_name(const Node& access) {
  if (access.is(Kind::Member)) return &access.text;
  return access.is(Kind::Index) && access[1]->is(Kind::String) ? &access[1]->text : nullptr;
}

bool is_method_call(const Node& node, std::string_view name) {
  return node.is(Kind::Call) && node[0]->is(Kind::Member, name);
}

std::string global_path(const Node& node) {
  if (!node.is(Kind::Member)) return node.is_global(node.text) ? node.text : "";
  const std::string outer = global_path(*node[0]);
  return outer.empty() ? "" : outer + "." + node.text;
}

bool same_expression(const Node* a, const Node* b) {
  if (a == nullptr || b == nullptr) return a == b;
  return a->kind == b->kind && a->text == b->text && a->number == b->number && a->binding == b->binding &&
         std::ranges::equal(a->children, b->children, same_expression);
}

const Node* root_global(const Node& node) {
  if (node.is(Kind::Member)) return root_global(*node[0]);
  return node.is_global(node.text) ? &node : nullptr;
}

Traits traits_of(const Node& callee, bool is_variable) {
  const bool is_function = callee.is(Kind::Identifier) || (callee.is(Kind::Member) && callee[0]->is(Kind::Identifier));
  if (is_function && !is_variable && root_global(callee) != nullptr) return Traits::of_function(global_path(callee));
  const std::string* name = property_name(callee);
  return name != nullptr ? Traits::of_method(*name) : Traits::unknown();
}

void find_methods(const Node* code, Names& names) {
  js::contains(code, [&](const Node& node) {
    const bool stores = (node.is(Kind::Property) || node.is(Kind::Assign)) &&
                        (node[1]->is(Kind::Function) || node[1]->is(Kind::Identifier));
    if (stores && (node[0]->is(Kind::String) || node[0]->is(Kind::Member))) names.insert(node[0]->text);
    return false;
  });
}

void find_methods(bson::Value value, Names& names) {
  if (!value.is_container()) return;
  for (const bson::Element& element : value.as_document()) {
    if (element.value.is(bson::Type::Code)) names.emplace(element.name);
    find_methods(element.value, names);
  }
}

std::size_t callback_position(std::string_view name) {
  const Traits traits = name == "from" ? Traits::of_function("Array.from") : Traits::of_method(name);
  return traits.has_any(CallsFirst) ? 1 : traits.has_any(CallsSecond) ? 2 : 0;
}

bool is_inherited_name(std::string_view name) {
  return name.size() >= 5 && is_one_of(name, {"constructor", "toString", "toLocaleString", "valueOf", "hasOwnProperty",
                                              "isPrototypeOf", "propertyIsEnumerable", "__proto__", "__defineGetter__",
                                              "__defineSetter__", "__lookupGetter__", "__lookupSetter__", "tojson",
                                              "getCollection", "getRef", "getId", "getDb"});
}

bool prints(std::string_view name) { return Traits::of_function(name).has_any(Prints); }

bool reads_arguments_as_list(const Node& function, const js::Binding& arguments) {
  const auto is_it = [&](const Node* node) { return node->is(Kind::Identifier) && node->binding == &arguments; };
  std::size_t reads = 0;
  // Outside strict mode, a parameter and its place in `arguments` are one variable.
  const bool writes = js::contains(function[1], [&](const Node& node) {
    if (node.is_access() || node.is(Kind::Spread)) {
      const std::string* name = property_name(node);
      const bool is_index = node.is(Kind::Index) && !node[1]->is(Kind::String);
      reads += is_it(node[0]) && (node.is(Kind::Spread) || is_index || *name == "length") ? 1 : 0;
    } else if (node.is(Kind::Call) && node.children.size() > 1) {
      const bool copies = global_path(*node[0]) == "Array.from" ||
                          (is_method_call(node, "call") && (*node[0])[0]->is(Kind::Member, "slice"));
      reads +=
          (copies && is_it(node[1])) || (is_method_call(node, "apply") && node.children.size() == 3 && is_it(node[2]))
              ? 1
              : 0;
    }
    const bool assigns = node.is(Kind::Assign) || node.is(Kind::Update) || node.is(Kind::Unary, "delete") ||
                         node.is(Kind::Declarator) || node.is(Kind::ForIn) || node.is(Kind::ForOf);
    return assigns && (node[0]->is_access()
                           ? is_it((*node[0])[0])
                           : node[0]->binding != nullptr && node[0]->binding->kind == js::Binding::Kind::Parameter);
  });
  return !writes && reads == arguments.references.size();
}

bool may_mutate(const Node& code) {
  return js::contains(&code, [](const Node& node) {
    if (node.is(Kind::Assign) || node.is(Kind::Update) || node.is(Kind::Unary, "delete")) return node[0]->is_access();
    if (!node.is_access()) {
      // A function that is called by its bare name is the job's own, and is judged by its own code.
      return node.is(Kind::Call) && node[0]->is_access() && !traits_of(*node[0], true).is_known() &&
             !traits_of(*node[0], false).is_known();
    }
    // Even a builtin that is only named may be called, by `apply` or as a callback.
    const auto mutates = [](Traits traits) { return traits.is_known() && traits.has_any(Mutates | MutatesArgument); };
    return mutates(traits_of(node, true)) || mutates(traits_of(node, false));
  });
}

bool has_only_callbacks(const Node* code) {
  if (code == nullptr) return true;
  if (code->is(Kind::Function)) return false;
  const std::size_t position =
      code->is(Kind::Call) && (*code)[0]->is(Kind::Member) ? callback_position((*code)[0]->text) : 0;
  for (std::size_t i = 0; i < code->children.size(); ++i) {
    const Node* child = (*code)[i];
    const bool is_callback = i > 0 && i == position && child->is(Kind::Function) && child->text.empty();
    if (!has_only_callbacks(is_callback ? (*child)[1] : child)) return false;
  }
  return true;
}

bool is_only_called(const js::Binding& variable) {
  std::size_t calls = 0;
  js::contains(variable.scope, [&](const Node& node) {
    calls += node.is(Kind::Call) && node[0]->is(Kind::Identifier) && node[0]->binding == &variable ? 1 : 0;
    return false;
  });
  return variable.references.size() == calls + 1;  // and its declaration
}

bool is_document(const Node& node, const Node& map, const Node* this_owner) {
  if (node.is(Kind::This)) return this_owner == &map;
  return node.is(Kind::Identifier) && !map.parameters().empty() && node.binding == map.parameters()[0]->binding;
}

js::FieldList fields_read(const Node& map) {
  std::vector<std::string> fields;
  // A map function that calls itself is given other objects than the document.
  const bool is_unusual = js::contains(&map, [&map](const Node& node) {
    return node.is(Kind::Intrinsic, "rest") ||
           (node.is(Kind::Identifier) && node.binding->kind == js::Binding::Kind::OwnName &&
            node.binding->function == &map);
  });
  return !is_unusual && collect_fields(&map, map, nullptr, fields) ? js::FieldList(std::move(fields)) : std::nullopt;
}

}  // namespace docfold::mr
