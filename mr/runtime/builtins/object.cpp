// Object and JSON.
#include "lib/base/calendar.h"
#include "lib/js/standard/date.h"
#include "mr/runtime/builtins/builtins.h"

namespace docfold::mr::runtime {
namespace {

constexpr int deepest_json = 64;
constexpr std::size_t longest_json = 1 << 24;

template <bool WithNames>
JsValue list_values(Machine& machine, JsValue /*self*/, Arguments in) {
  const JsValue list = keys_of(machine.arena, in[0]);
  for (JsValue& item : list.as_array().writable(machine.arena)) {
    const std::array entry = {item, get(machine.arena, in[0], item)};
    item = WithNames ? copy_array(machine.arena, entry) : entry[1];
  }
  return list;
}

JsValue assign(Machine& machine, JsValue /*self*/, Arguments in) {
  require(in[0].is(Tag::Object));
  for (const JsValue& source : in.from(1)) {
    if (source.is_nullish()) continue;
    for (const JsValue& name : items_of(machine, keys_of(machine.arena, source)))
      set(machine.arena, in[0], name, get(machine.arena, source, name));
  }
  return in[0];
}

JsValue from_entries(Machine& machine, JsValue /*self*/, Arguments in) {
  const JsValue object = new_object(machine.arena);
  for (const JsValue& entry : items_of(machine, collect(machine, in[0]))) {
    require(entry.is(Tag::Array));
    set(machine.arena, object, get(machine.arena, entry, JsValue::number(0)),
        get(machine.arena, entry, JsValue::number(1)));
  }
  return object;
}

void append_json(Machine& machine, std::string& out, JsValue value, int depth) {
  require(depth < deepest_json && out.size() < longest_json);
  if (value.is(Tag::String)) return append_quoted(out, value.as_string());
  if (value.is(Tag::Date) && !std::isnan(value.as_time()))
    return append_quoted(out, calendar::format_iso(js::stored_millis(value.as_time())));
  if (value.is_primitive()) {
    const bool is_null = value.is_nullish() || (value.is(Tag::Number) && !std::isfinite(value.as_number()));
    out += is_null ? "null" : to_text(machine.arena, value);
    return;
  }
  const bool named = value.is(Tag::Object);
  require(value.is(Tag::Array) || (named && !has_own(machine.arena, value, JsValue::string("toJSON"))));
  out += named ? '{' : '[';
  const std::size_t start = out.size();
  for (const JsValue& step : items_of(machine, named ? keys_of(machine.arena, value) : value)) {
    const JsValue item = named ? get(machine.arena, value, step) : step;
    if (named && item.is(Tag::Undefined)) continue;
    if (out.size() > start) out += ',';
    if (named) {
      append_quoted(out, step.as_string());
      out += ':';
    }
    append_json(machine, out, item, depth + 1);
  }
  out += named ? '}' : ']';
}

JsValue stringify(Machine& machine, JsValue /*self*/, Arguments in) {
  if (in.size() != 1) return stringify_on_duktape(machine, in);
  if (in[0].is(Tag::Undefined)) return {};
  std::string text;
  append_json(machine, text, in[0], 0);
  return copy_string(machine.arena, text);
}

JsValue construct(Machine& machine, JsValue /*self*/, Arguments in) {
  require(in.size() == 0);
  return new_object(machine.arena);
}
JsValue keys(Machine& machine, JsValue /*self*/, Arguments in) { return keys_of(machine.arena, in[0]); }

JsValue create(Machine& machine, JsValue /*self*/, Arguments in) {
  require(in.size() == 1 && in[0].is(Tag::Null));
  return new_object(machine.arena).as_object().with_other_prototype();
}

/// The mongo shell's `Object.extend`, unless it is to be deep. It would also copy what a DBRef inherits.
JsValue extend(Machine& machine, JsValue self, Arguments in) {
  require(in.size() == 2 && in[1].is(Tag::Object) && !has_own(machine.arena, in[1], JsValue::string("$ref")));
  return assign(machine, self, in);
}

JsValue merge(Machine& machine, JsValue self, Arguments in) {
  require(in.size() == 2);
  const JsValue merged = new_object(machine.arena);
  for (const JsValue& source : in) extend(machine, self, {std::array{merged, source}});
  return merged;
}

JsValue own_names(Machine& machine, JsValue self, Arguments in) {
  require(in[0].is(Tag::Object));
  return keys(machine, self, in);
}

JsValue assert_truthy(Machine& /*machine*/, JsValue /*self*/, Arguments in) {
  require(is_truthy(in[0]));
  return {};
}

constexpr Builtin of_functions[] = {
    {"call", [](Machine& machine, JsValue self, Arguments in) { return machine.call(self, in[0], in.from(1)); }},
    {"apply",
     [](Machine& machine, JsValue self, Arguments in) {
       return machine.call(self, in[0], items_of(machine, copy_array(machine.arena, items_of(machine, in[1]))));
     }},
};

constexpr Builtin methods[] = {
    {"hasOwnProperty", [](Machine& machine, JsValue self,
                          Arguments in) { return JsValue::boolean(has_own(machine.arena, self, in[0])); }},
};

constexpr Builtin functions[] = {
    {"new Object", construct},
    {"Object.create", create},
    {"Object.extend", extend},
    {"Object.merge", merge},
    {"Object.getOwnPropertyNames", own_names},
    {"assert", assert_truthy},
    {"Object.keys", keys},
    {"Object.keySet", keys},
    {"Object.values", list_values<false>},
    {"Object.entries", list_values<true>},
    {"Object.assign", assign},
    {"Object.fromEntries", from_entries},
    {"JSON.stringify", stringify},
    {"Object.hasOwn",
     [](Machine& machine, JsValue, Arguments in) { return JsValue::boolean(has_own(machine.arena, in[0], in[1])); }},
    {"isObject", [](Machine&, JsValue, Arguments in) { return JsValue::boolean(type_of(in[0]) == "object"); }},
};

}  // namespace

Builtins object_methods() { return methods; }
Builtins function_methods() { return of_functions; }
Builtins object_functions() { return functions; }

}  // namespace docfold::mr::runtime
