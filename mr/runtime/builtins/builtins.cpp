// Finding builtins by name, and those that come from lib/js/standard/bson_library.h.
#include "mr/runtime/builtins/builtins.h"

#include <algorithm>

#include "docfold/error.h"
#include "lib/js/standard/bson_library.h"
#include "mr/runtime/bridge.h"

namespace docfold::mr::runtime {
namespace {

constexpr std::size_t most_bson_arguments = 3;
constexpr std::size_t most_bson_functions = 24;

Native find_in(Builtins builtins, std::string_view name) {
  const auto found = std::ranges::find(builtins, name, &Builtin::name);
  return found != builtins.end() ? found->call : nullptr;
}

JsValue call_on_bson(CallArena& arena, js::BsonCall call, bson::ValueView self, Arguments arguments) {
  thread_local Buffer bytes;
  std::array<bson::ValueView, most_bson_arguments + 1> values = {self};
  std::size_t count = self ? 1 : 0;
  require(arguments.size() <= most_bson_arguments);
  for (const JsValue& argument : arguments) {
    bytes.clear();
    const bson::Type type = to_bson(arena, argument, bytes);
    values[count++] = bson::ValueView(type, arena.copy(bytes.view()).data());
  }
  try {
    bytes.clear();
    const bson::Type type = call(js::BsonArguments({values.data(), count}), bytes);
    const bson::ValueView result(type, arena.copy(bytes.view()).data());
    return result.is(bson::Type::Int32) ? JsValue::bson(result) : from_bson(arena, result);
  } catch (const Error&) {
    bail();
  }
}

template <std::size_t Number>
JsValue call_bson_function(Machine& machine, JsValue /*self*/, Arguments arguments) {
  const js::BsonFunction& function = js::bson_functions()[Number];
  require(!function.impure_when_bare || !arguments[0].is_nullish());
  return call_on_bson(machine.arena, function.call, {}, arguments);
}

constexpr auto bson_natives = []<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
  return std::array<Native, sizeof...(Numbers)>{call_bson_function<Numbers>...};
}(std::make_index_sequence<most_bson_functions>());

}  // namespace

std::optional<Method> find_method(std::string_view name) {
  const std::pair<Tag, Builtins> families[] = {
      {Tag::Array, array_methods()},       {Tag::String, string_methods()},    {Tag::String, pattern_methods()},
      {Tag::Regex, regex_methods()},       {Tag::Number, number_methods()},    {Tag::Date, date_methods()},
      {Tag::Object, object_methods()},     {Tag::Map, map_methods()},          {Tag::Set, set_methods()},
      {Tag::Function, function_methods()}, {Tag::String, delegated_methods()}, {Tag::Number, delegated_methods()},
      {Tag::Date, delegated_methods()}};
  Method method{};
  bool known =
      std::ranges::any_of(js::bson_members(), [name](const js::BsonMember& member) { return member.name == name; });
  for (const auto& [tag, builtins] : families) {
    const Native native = find_in(builtins, name);
    if (native != nullptr) method[static_cast<std::size_t>(tag)] = native;
    known |= native != nullptr;
  }
  return known ? std::optional(method) : std::nullopt;
}

Native find_function(std::string_view path, bool bare) {
  if (bare && path == "new Date") return nullptr;
  for (const Builtins builtins :
       {array_functions(), string_functions(), regex_functions(), number_functions(), date_functions(),
        object_functions(), collection_functions(), delegated_functions()}) {
    if (const Native native = find_in(builtins, path)) return native;
  }
  if (path.starts_with("new ")) path.remove_prefix(4);
  if (path == "Object.bsonsize") path = "__docfold_size";
  const std::span<const js::BsonFunction> functions = js::bson_functions();
  const auto found = std::ranges::find(functions, path, &js::BsonFunction::name);
  if (found == functions.end() || (bare && found->impure_when_bare)) return nullptr;
  return bson_natives.at(static_cast<std::size_t>(found - functions.begin()));
}

std::function<bool(JsValue)> find_class(std::string_view name) {
  constexpr std::pair<std::string_view, Tag> tagged[] = {
      {"Array", Tag::Array}, {"Date", Tag::Date}, {"RegExp", Tag::Regex}, {"Map", Tag::Map}, {"Set", Tag::Set}};
  // A Bson value may be a date or a pattern that has no plain JavaScript form.
  const auto is_clear = [](JsValue value) {
    return !value.is(Tag::Bson) || !(value.as_bson().is(bson::Type::Date) || value.as_bson().is(bson::Type::Regex));
  };
  if (name == "Object")
    return [](JsValue value) {
      require(!value.is(Tag::Object) || value.as_object().is_ordinary());
      return !value.is_primitive();
    };
  if (name == "String" || name == "Number" || name == "Boolean") return [](JsValue /*value*/) { return false; };
  for (const auto& [known, tag] : tagged) {
    if (known == name)
      return [is_clear, wanted = tag](JsValue value) {
        require(is_clear(value));
        return value.is(wanted);
      };
  }
  for (const js::BsonFunction& function : js::bson_functions()) {
    if (function.name != name || function.constructs == bson::Type::Missing) continue;
    return [type = function.constructs](JsValue value) {
      return value.is(Tag::Bson) && js::wrapper_type(value.as_bson().type()) == type;
    };
  }
  return {};
}

std::string_view constructor_name(JsValue value) {
  switch (value.tag()) {
    case Tag::Boolean: return "Boolean";
    case Tag::Number: return "Number";
    case Tag::String: return "String";
    case Tag::Array: return "Array";
    case Tag::Date: return "Date";
    case Tag::Regex: return "RegExp";
    case Tag::Bson: {
      const std::span<const js::BsonFunction> functions = js::bson_functions();
      const auto found =
          std::ranges::find(functions, js::wrapper_type(value.as_bson().type()), &js::BsonFunction::constructs);
      require(found != functions.end());
      return found->name;
    }
    default: require(value.is(Tag::Object) && value.as_object().is_ordinary()); return "Object";
  }
}

JsValue call_bson_member(CallArena& arena, JsValue self, std::string_view name, bool is_getter, Arguments arguments) {
  const bson::Type type = js::wrapper_type(self.as_bson().type());
  for (const js::BsonMember& member : js::bson_members()) {
    if (member.owner == type && member.is_getter == is_getter && same_bytes(member.name, name)) {
      return call_on_bson(arena, member.call, self.as_bson(), arguments);
    }
  }
  const bool is_simple = type == bson::Type::ObjectId || type == bson::Type::Decimal || self.as_bson().is_integer();
  require(is_getter && is_simple && (name == "length" || !is_builtin_member(name)));
  return {};
}

}  // namespace docfold::mr::runtime
