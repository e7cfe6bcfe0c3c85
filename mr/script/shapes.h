#pragma once

#include "lib/js/runtime/heap.h"

/// What the analyses and the compiler can tell from a piece of syntax alone.
namespace docfold::mr {

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names);

/// The name in `x.name` or `x["name"]`, or null.
const std::string* property_name(const js::Node& access);
/// Whether the node is a call of the form `x.name(…)`.
bool is_method_call(const js::Node& node, std::string_view name);
/// "Math.max", for a path of names that starts at a global. Otherwise empty.
std::string global_path(const js::Node& node);
/// Whether two expressions are written the same, and name the same variables.
bool same_expression(const js::Node* a, const js::Node* b);

/// Whether a builtin of this name changes its first argument.
bool changes_first_argument(std::string_view name);
/// Whether a builtin method of this name changes its object or its first argument.
bool is_mutating_method(std::string_view name);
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
