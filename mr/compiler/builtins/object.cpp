// Object and JSON.
#include "lib/base/calendar.h"
#include "lib/js/standard/date.h"
#include "mr/compiler/builtins/builtins.h"

namespace docfold::mr::compiler {
namespace {

constexpr int deepest_json = 64;
constexpr std::size_t longest_json = 1 << 24;

template <bool WithNames>
Value list_values(Machine& machine, Value /*self*/, Arguments in) {
  const Value list = keys_of(machine.arena, in[0]);
  for (Value& item : list.as_array().writable(machine.arena)) {
    const std::array entry = {item, get(machine.arena, in[0], item)};
    item = WithNames ? copy_array(machine.arena, entry) : entry[1];
  }
  return list;
}

Value assign(Machine& machine, Value /*self*/, Arguments in) {
  require(in[0].is(Tag::Object));
  for (const Value& source : in.from(1)) {
    if (source.is_nullish()) continue;
    for (const Value& name : items_of(machine, keys_of(machine.arena, source)))
      set(machine.arena, in[0], name, get(machine.arena, source, name));
  }
  return in[0];
}

Value from_entries(Machine& machine, Value /*self*/, Arguments in) {
  const Value object = new_object(machine.arena);
  for (const Value& entry : items_of(machine, collect(machine, in[0]))) {
    require(entry.is(Tag::Array));
    set(machine.arena, object, get(machine.arena, entry, Value::number(0)),
        get(machine.arena, entry, Value::number(1)));
  }
  return object;
}

void append_json(Machine& machine, std::string& out, Value value, int depth) {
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
  require(value.is(Tag::Array) || (named && !has_own(machine.arena, value, Value::string("toJSON"))));
  out += named ? '{' : '[';
  const std::size_t start = out.size();
  for (const Value& step : items_of(machine, named ? keys_of(machine.arena, value) : value)) {
    const Value item = named ? get(machine.arena, value, step) : step;
    if (named && item.is(Tag::Undefined)) continue;
    if (out.size() > start) out += ',';
    if (named) append_quoted(out, step.as_string()), out += ':';
    append_json(machine, out, item, depth + 1);
  }
  out += named ? '}' : ']';
}

Value stringify(Machine& machine, Value /*self*/, Arguments in) {
  if (in.size() != 1) return stringify_on_duktape(machine, in);
  if (in[0].is(Tag::Undefined)) return {};
  std::string text;
  append_json(machine, text, in[0], 0);
  return copy_string(machine.arena, text);
}

Value construct(Machine& machine, Value /*self*/, Arguments in) {
  return require(in.size() == 0), new_object(machine.arena);
}
Value keys(Machine& machine, Value /*self*/, Arguments in) { return keys_of(machine.arena, in[0]); }

Value create(Machine& machine, Value /*self*/, Arguments in) {
  require(in.size() == 1 && in[0].is(Tag::Null));
  return new_object(machine.arena).as_object().with_other_prototype();
}

/// The mongo shell's `Object.extend`, unless it is to be deep. It would also copy what a DBRef inherits.
Value extend(Machine& machine, Value self, Arguments in) {
  require(in.size() == 2 && in[1].is(Tag::Object) && !has_own(machine.arena, in[1], Value::string("$ref")));
  return assign(machine, self, in);
}

Value merge(Machine& machine, Value self, Arguments in) {
  require(in.size() == 2);
  const Value merged = new_object(machine.arena);
  for (const Value& source : in) extend(machine, self, {std::array{merged, source}});
  return merged;
}

Value own_names(Machine& machine, Value self, Arguments in) {
  return require(in[0].is(Tag::Object)), keys(machine, self, in);
}

constexpr Builtin of_functions[] = {
    {"call", [](Machine& machine, Value self, Arguments in) { return machine.call(self, in[0], in.from(1)); }},
    {"apply",
     [](Machine& machine, Value self, Arguments in) {
       return machine.call(self, in[0], items_of(machine, copy_array(machine.arena, items_of(machine, in[1]))));
     }},
};

constexpr Builtin methods[] = {
    {"hasOwnProperty",
     [](Machine& machine, Value self, Arguments in) { return Value::boolean(has_own(machine.arena, self, in[0])); }},
};

constexpr Builtin functions[] = {
    {"new Object", construct},
    {"Object.create", create},
    {"Object.extend", extend},
    {"Object.merge", merge},
    {"Object.getOwnPropertyNames", own_names},
    {"assert", [](Machine&, Value, Arguments in) { return require(is_truthy(in[0])), Value(); }},
    {"Object.keys", keys},
    {"Object.keySet", keys},
    {"Object.values", list_values<false>},
    {"Object.entries", list_values<true>},
    {"Object.assign", assign},
    {"Object.fromEntries", from_entries},
    {"JSON.stringify", stringify},
    {"Object.hasOwn",
     [](Machine& machine, Value, Arguments in) { return Value::boolean(has_own(machine.arena, in[0], in[1])); }},
    {"isObject", [](Machine&, Value, Arguments in) { return Value::boolean(type_of(in[0]) == "object"); }},
};

}  // namespace

Builtins object_methods() { return methods; }
Builtins function_methods() { return of_functions; }
Builtins object_functions() { return functions; }

}  // namespace docfold::mr::compiler
