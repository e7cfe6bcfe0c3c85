// Map, Set and iteration. Both are an Object whose names stand for the keys, which have to be primitives.
#include "mr/runtime/builtins/builtins.h"
#include "mr/runtime/key_name.h"
#include "mr/runtime/strings.h"

namespace docfold::mr::runtime {
namespace {

JsValue key_named(std::string_view name) {
  if (!name.starts_with(KeyName::not_text)) return JsValue::string(name);
  const auto tag = static_cast<Tag>(name[1]);
  const auto number = load<double>(name.data() + 2);
  return tag == Tag::Number    ? JsValue::number(number)
         : tag == Tag::Boolean ? JsValue::boolean(number != 0)
                               : JsValue::of(tag);
}

JsValue lookup(Machine& machine, JsValue self, JsValue key) {
  return self.as_object().find(machine.arena, KeyName(key).view());
}

JsValue put(Machine& machine, JsValue self, Arguments in) {
  const KeyName name(in[0]);
  const bool is_new = self.as_object().find(machine.arena, name.view()).is(Tag::Unset);
  self.as_object().slot(machine.arena, is_new ? name.lasting(machine.arena) : name.view()) = in[1];
  return self;
}

JsValue get_value(Machine& machine, JsValue self, Arguments in) {
  const JsValue found = lookup(machine, self, in[0]);
  return found.is(Tag::Unset) ? JsValue() : found;
}

JsValue has_key(Machine& machine, JsValue self, Arguments in) {
  return JsValue::boolean(!lookup(machine, self, in[0]).is(Tag::Unset));
}

JsValue erase(Machine& machine, JsValue self, Arguments in) {
  return JsValue::boolean(self.as_object().erase(machine.arena, KeyName(in[0]).view()));
}

JsValue for_each(Machine& machine, JsValue self, Arguments in) {
  require(in[0].is(Tag::Function));
  Iteration entries(self, IterationPart::Entries);
  for (JsValue entry; !(entry = entries.next(machine.arena)).is(Tag::Unset);) {
    machine.call_with(in[0], in[1], items_of(machine, entry)[1], items_of(machine, entry)[0], self);
  }
  return {};
}

template <Tag Kind>
JsValue construct(Machine& machine, JsValue /*self*/, Arguments in) {
  const JsValue collection = new_object(machine.arena, Kind);
  if (in[0].is_nullish()) return collection;
  for (const JsValue& item : items_of(machine, in[0].is(Tag::Array) ? in[0] : collect(machine, in[0]))) {
    put(machine, collection, Kind == Tag::Map ? items_of(machine, item) : std::span(&item, 1));
  }
  return collection;
}

constexpr Builtin of_maps[] = {
    {"get", get_value}, {"set", put}, {"has", has_key}, {"delete", erase}, {"forEach", for_each}};
constexpr Builtin of_sets[] = {{"add", put}, {"has", has_key}, {"delete", erase}, {"forEach", for_each}};
constexpr Builtin functions[] = {{"new Map", construct<Tag::Map>}, {"new Set", construct<Tag::Set>}};

}  // namespace

Builtins map_methods() { return of_maps; }
Builtins set_methods() { return of_sets; }
Builtins collection_functions() { return functions; }

Iteration::Iteration(JsValue subject, IterationPart projection) : subject_(subject), projection_(projection) {
  require(subject.is(Tag::Array) || subject.is(Tag::Map) || subject.is(Tag::Set) ||
          (subject.is(Tag::String) && projection == IterationPart::Default));
  if (projection == IterationPart::Default)
    projection_ = subject.is(Tag::Map) ? IterationPart::Entries : IterationPart::Values;
}

JsValue Iteration::next(CallArena& arena) {
  std::array<JsValue, 2> entry;
  if (subject_.is(Tag::Array)) {
    const std::span<const JsValue> items = subject_.as_array().items(arena);
    if (position_ >= items.size()) return JsValue::of(Tag::Unset);
    entry = {JsValue::number(position_), items[position_]};
    ++position_;
  } else if (subject_.is(Tag::String)) {
    const std::string_view text = subject_.as_string();
    const std::size_t begin = position_;
    if (begin == text.size()) return JsValue::of(Tag::Unset);
    take_code_point(text, position_);
    return part_of(subject_, text.substr(begin, position_ - begin));
  } else {
    const std::span<const Property> entries = subject_.as_object().entries();
    while (position_ < entries.size() && entries[position_].value.is(Tag::Unset)) ++position_;
    if (position_ == entries.size()) return JsValue::of(Tag::Unset);
    const JsValue key = key_named(entries[position_].name);
    entry = {key, subject_.is(Tag::Set) ? key : entries[position_].value};
    ++position_;
  }
  return projection_ == IterationPart::Entries ? copy_array(arena, entry)
                                               : entry[projection_ == IterationPart::Keys ? 0 : 1];
}

JsValue collect(Machine& machine, JsValue subject, IterationPart projection, std::size_t limit) {
  const JsValue list = new_array(machine.arena);
  Iteration iteration(subject, projection);
  for (JsValue item; limit-- > 0 && !(item = iteration.next(machine.arena)).is(Tag::Unset);)
    list.as_array().push(machine.arena, item);
  return list;
}

}  // namespace docfold::mr::runtime
