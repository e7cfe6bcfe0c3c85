#pragma once

#include <functional>

#include "mr/runtime/machine.h"

/// The builtins that compiled code can call, a file for each family. All are pure, but for changing their own objects.
namespace docfold::mr::runtime {

struct Builtin {
  std::string_view name;
  Native call;
};

using Builtins = std::span<const Builtin>;

Builtins array_methods();
Builtins string_methods();
/// Methods of strings that take a regular expression.
Builtins pattern_methods();
Builtins regex_methods();
Builtins number_methods();
Builtins date_methods();
Builtins object_methods();
Builtins map_methods();
Builtins set_methods();
Builtins function_methods();
/// Of strings, numbers and dates.
Builtins delegated_methods();

/// By their paths: "parseInt", "Math.max", "new Date".
Builtins array_functions();
Builtins string_functions();
Builtins regex_functions();
Builtins number_functions();
Builtins date_functions();
Builtins object_functions();
Builtins collection_functions();
Builtins delegated_functions();

JsValue stringify_on_duktape(Machine& machine, Arguments arguments);
JsValue method_on_duktape(Machine& machine, std::string_view name, JsValue self, Arguments arguments);
/// Whether an array, a primitive, a date or a BSON number, id, binary or timestamp may inherit this name.
bool is_builtin_member(std::string_view name);
/// What `value.constructor` is called, for the kinds of value that have a builtin one. It bails on the rest.
std::string_view constructor_name(JsValue value);
/// All the matches of a global RegExp, as `matchAll` gives them.
JsValue all_matches(Machine& machine, JsValue text, JsValue regex);

/// What a method's name means for each kind of object, by tag. Null where it means nothing that we know.
using Method = std::array<Native, tag_count>;

/// Nothing if no builtin has a method of this name.
std::optional<Method> find_method(std::string_view name);
/// Null if there is no such function, or if it is not pure when it has no arguments and `bare` is set.
Native find_function(std::string_view path, bool bare);
/// "Math.PI" and its kin.
std::optional<double> find_constant(std::string_view path);
/// The test for `instanceof name`, or an empty one.
std::function<bool(JsValue)> find_class(std::string_view name);

/// Calls a member from lib/js/standard/bson_library.h, or bails if the value has none such.
JsValue call_bson_member(CallArena& arena, JsValue self, std::string_view name, bool is_getter, Arguments arguments);

/// What iterating gives: an array's or a Set's items and a Map's pairs, or else what `keys()` and its kin give.
enum class IterationPart { Default, Keys, Values, Entries };

/// Steps through an array, a string, a Map or a Set, and sees changes that are made meanwhile, as JavaScript does.
class Iteration {
 public:
  Iteration(JsValue subject, IterationPart projection);

  /// Unset at the end.
  JsValue next(CallArena& arena);

 private:
  JsValue subject_;
  IterationPart projection_;
  std::size_t position_ = 0;
};

/// A new array of all the items, or of the first `limit`.
JsValue collect(Machine& machine, JsValue subject, IterationPart projection = IterationPart::Default,
                std::size_t limit = SIZE_MAX);

/// For a builtin's list of arguments that must be an array.
inline std::span<const JsValue> items_of(Machine& machine, JsValue array) {
  require(array.is(Tag::Array));
  return array.as_array().items(machine.arena);
}

}  // namespace docfold::mr::runtime
