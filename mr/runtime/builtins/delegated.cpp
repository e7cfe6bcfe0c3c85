// Builtins that Duktape runs for us, one call at a time, so that a rare one does not keep a whole function off this
// tier. Each is pure, and returns a primitive or a new value, so passing copies makes no difference.
#include <set>

#include "lib/bson/builder.h"
#include "mr/runtime/bridge.h"
#include "mr/runtime/builtins/builtins.h"

namespace docfold::mr::runtime {
namespace {

constexpr std::string_view function_paths[] = {"JSON.parse",    "JSON.stringify",     "tojson",
                                               "tojsononeline", "friendlyEqual",      "encodeURI",
                                               "decodeURI",     "encodeURIComponent", "decodeURIComponent",
                                               "escape",        "unescape",           "String.fromCodePoint",
                                               "Math.hypot",    "Math.imul",          "Math.clz32"};
constexpr std::string_view method_names[] = {"codePointAt",
                                             "ltrim",
                                             "rtrim",
                                             "pad",
                                             "toExponential",
                                             "zeroPad",
                                             "getYear",
                                             "toGMTString",
                                             "toLocaleString",
                                             "toLocaleDateString",
                                             "toLocaleTimeString"};

constexpr std::string_view helpers = R"(
function callFunction(path, self, list) {
  var dot = path.indexOf(".");
  return (dot < 0 ? globalThis[path] : globalThis[path.slice(0, dot)][path.slice(dot + 1)]).apply(undefined, list);
}
function callMethod(name, self, list) { return self[name].apply(self, list); }
function memberNames() {
  var kinds = [Object, Array, String, Number, Boolean, Date, ObjectId, NumberLong, NumberDecimal, BinData, Timestamp];
  return kinds.flatMap(kind => Object.getOwnPropertyNames(kind.prototype));
})";

JsValue delegate(Machine& machine, std::string_view helper, std::string_view name, JsValue self, Arguments arguments) {
  Buffer given;
  bson::write_tagged(given, name);
  for (const JsValue& value : {self, copy_array(machine.arena, {arguments.begin(), arguments.end()})}) {
    require(is_plain(value));
    append_tagged(machine.arena, value, given);
  }
  require(!given.view().contains("$ref"));  // its copy would be a DBRef
  const char* at = given.data();
  const std::array<bson::ValueView, 3> values = {bson::take_tagged(at), bson::take_tagged(at), bson::take_tagged(at)};
  Buffer result;
  try {
    machine.heap_with(helpers).call(helper, values, result);
  } catch (const Error&) {
    bail();
  }
  require(!result.view().contains("\uFFFD"));  // it may stand for half of a surrogate pair
  return from_bson(machine.arena, bson::load_tagged(machine.arena.copy(result.view()).data()));
}

template <const auto& Names, bool AreMethods>
constexpr auto delegates = []<std::size_t... Numbers>(std::index_sequence<Numbers...>) {
  return std::array{Builtin{Names[Numbers], [](Machine& machine, JsValue self, Arguments in) {
                              return delegate(machine, AreMethods ? "callMethod" : "callFunction", Names[Numbers],
                                              AreMethods ? self : JsValue(), in);
                            }}...};
}(std::make_index_sequence<std::size(Names)>());

}  // namespace

Builtins delegated_functions() { return delegates<function_paths, false>; }
Builtins delegated_methods() { return delegates<method_names, true>; }

JsValue stringify_on_duktape(Machine& machine, Arguments arguments) {
  return delegate(machine, "callFunction", "JSON.stringify", {}, arguments);
}

JsValue method_on_duktape(Machine& machine, std::string_view name, JsValue self, Arguments arguments) {
  return delegate(machine, "callMethod", name, self, arguments);
}

bool is_builtin_member(std::string_view name) {
  static const std::set<std::string, std::less<>> names = [] {
    js::Heap heap({});
    heap.run_library(helpers);
    Buffer list;
    heap.call("memberNames", {}, list);
    std::set<std::string, std::less<>> found;
    for (const bson::Element& item : bson::load_tagged(list.data()).as_document())
      found.emplace(item.value.as_string());
    return found;
  }();
  return names.contains(name);
}

}  // namespace docfold::mr::runtime
