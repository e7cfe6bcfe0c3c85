#pragma once

#include <set>

#include "lib/js/runtime/heap.h"
#include "mr/script/builtin_traits.h"

/// What the analyses and the compiler can tell from a piece of syntax alone.
namespace docfold::mr {

using Names = std::set<std::string, std::less<>>;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names);

/// The name in `x.name` or `x["name"]`, or null.
const std::string* property_name(const js::Node& access);
/// Whether the node is a call of the form `x.name(…)`.
bool is_method_call(const js::Node& node, std::string_view name);
/// "Math.max", for a path of names that starts at a global. Otherwise empty.
std::string global_path(const js::Node& node);
/// Whether two expressions are written the same, and name the same variables.
bool same_expression(const js::Node* a, const js::Node* b);

/// The traits of the builtin that a callee names. `is_variable` says that the global at which it starts, if any, is the
/// job's own. Anything that is not known to be a builtin is unsafe.
Traits traits_of(const js::Node& callee, bool is_variable);
/// The global at which a path of names starts, or null.
const js::Node* root_global(const js::Node& node);
/// Adds the names under which the code, or a given value, keeps something that may be a function.
void find_methods(const js::Node* code, Names& names);
void find_methods(bson::Value value, Names& names);
/// The argument that a builtin method of this name calls and then forgets. Counted from 1; 0 if there is none.
std::size_t callback_position(std::string_view name);
/// Whether an object from BSON may have something of this name from its prototype.
bool is_inherited_name(std::string_view name);

/// Whether a global of this name is a way to print.
bool prints(std::string_view name);

/// Whether the function uses `arguments` only in ways that would be the same for an array of them.
bool reads_arguments_as_list(const js::Node& function, const js::Binding& arguments);

/// Whether anything in the code may change an object.
bool may_mutate(const js::Node& code);
/// Whether every function in the code is a literal callback of a builtin method, so that none outlives its call.
bool has_only_callbacks(const js::Node* code);
/// Whether nothing is done with a local variable, once it is declared, but to call it.
bool is_only_called(const js::Binding& variable);

/// Whether the node is a map function's document: its `this` or its first parameter. `this_owner` is the function
/// whose `this` is in effect there.
bool is_document(const js::Node& node, const js::Node& map, const js::Node* this_owner);
/// The fields that a map function uses of its document, unless the document escapes or is enumerated.
js::FieldList fields_read(const js::Node& map);

}  // namespace docfold::mr
