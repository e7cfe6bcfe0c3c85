#pragma once

#include <set>

#include "lib/bson/value.h"
#include "lib/js/syntax/node.h"
#include "mr/analysis/builtin_traits.h"

/// What the analyses and the compiler can tell from a piece of syntax alone.
namespace docfold::mr {

using js::Binding;
using js::Intrinsic;
using js::Kind;
using js::Node;
using js::Nodes;
using js::Operator;

using Names = std::set<std::string, std::less<>>;

/// The name in `x.name` or `x["name"]`, or null.
const std::string* property_name(const Node& access);
/// Whether the node is a call of the form `x.name(…)`.
bool is_method_call(const Node& node, std::string_view name);
/// The same, with this many arguments.
bool is_method_call(const Node& node, std::string_view name, std::size_t arguments);
bool is_number(const Node* node, double number);
bool is_nullish_literal(const Node* node);
/// The one statement or expression in a statement, through any braces.
Node* unwrapped(Node* statement);
/// Whether anything in it assigns or deletes.
bool has_effects(const Node* expression);
/// The `x` of `target += x`, or null.
Node* added_by(const Node* change);

/// "Math.max", for a path of names that starts at a global. Otherwise empty.
std::string global_path(const Node& node);
/// The global at which a path of names starts, or null.
const Node* root_global(const Node& node);
/// Whether an object literal only has values under distinct, ordinary names.
bool has_fixed_names(const Node& literal);
/// Whether two expressions are written the same, and name the same variables.
bool same_expression(const Node* a, const Node* b);
/// How often a variable is named in some code, leaving out declarations that give it no value.
std::size_t count_uses(const Node* code, const Binding* variable);

/// The traits of the builtin that a callee names. `is_variable` says that the global at which it starts, if any, is the
/// job's own. Anything that is not known to be a builtin is unsafe.
Traits traits_of(const Node& callee, bool is_variable);
/// Adds the names under which the code, or a given value, keeps something that may be a function.
void find_methods(const Node* code, Names& names);
void find_methods(bson::ValueView value, Names& names);

/// Whether the function has a variable of this kind, such as `arguments`, that something names.
bool uses_variable(const Node& function, Binding::Kind kind);
/// Whether it, or any function in it, has a rest parameter.
bool has_rest_parameter(const Node& function);
/// Whether the function uses `arguments` only in ways that would be the same for an array of them.
bool reads_arguments_as_list(const Node& function, const Binding& arguments);

/// Whether the code may change an object. The job's own functions that it calls by name are not looked into.
bool may_mutate(const Node& code);
/// Whether the node is a function literal with no name, by which it could pass itself on.
bool is_anonymous_function(const Node* node);
/// Whether every function in the code is a literal callback of a builtin, so that none outlives its call.
bool has_only_callbacks(const Node* code);
/// Whether nothing is done with a local variable, once it is declared, but to call it.
bool is_only_called(const Binding& variable);

}  // namespace docfold::mr
