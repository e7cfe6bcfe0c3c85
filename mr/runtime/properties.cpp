// Reading, writing and listing properties.
#include "lib/js/standard/number.h"
#include "mr/analysis/builtin_traits.h"
#include "mr/runtime/builtins/builtins.h"
#include "mr/runtime/operators.h"
#include "mr/runtime/strings.h"

namespace docfold::mr::runtime {
namespace {

/// Duktape stores a sparser array differently, and so much more cheaply.
constexpr std::size_t widest_gap = 1 << 16;

// GCC would return the optional through memory, in a way that stalls.
[[gnu::always_inline]] inline std::optional<std::uint32_t> to_index(JsValue key) {
  if (key.is(Tag::String)) return js::array_index(key.as_string());
  if (!key.is(Tag::Number) || !(key.as_number() >= 0 && key.as_number() < UINT32_MAX)) return std::nullopt;
  const auto index = static_cast<std::uint32_t>(key.as_number());
  return index == key.as_number() ? std::optional(index) : std::nullopt;
}

JsValue array_item(CallArena& arena, JsValue array, std::size_t index) {
  const std::span<const JsValue> slots = array.as_array().slots(arena);
  return index < slots.size() ? slots[index] : JsValue::of(Tag::Unset);
}

/// Of a value that has no own property of this name.
JsValue missing_member(std::string_view name) {
  require(!is_builtin_member(name));
  return {};
}

JsValue index_names(CallArena& arena, std::size_t count) {
  const JsValue names = new_array(arena);
  for (std::size_t index = 0; index < count; ++index)
    names.as_array().push(arena, to_string(arena, JsValue::number(index)));
  return names;
}

JsValue match_property(const Array& match, std::string_view name) {
  if (name == "index") return JsValue::number(match.match_index());
  if (name != "groups" || match.match_groups() == nullptr) bail();
  return *match.match_groups();
}

void set_last_index(RegExp& regex, JsValue value) {
  const std::optional<std::uint32_t> index = to_index(value);
  if (regex.is_frozen || !value.is(Tag::Number) || !index || std::signbit(value.as_number())) bail();
  regex.last_index = *index;
}

}  // namespace

JsValue get_slow(CallArena& arena, JsValue object, std::string_view name) {
  switch (object.tag()) {
    case Tag::Object: require(!is_inherited_name(name)); return {};
    case Tag::Bson: return call_bson_member(arena, object, name, true, {});
    case Tag::Array:
      if (name == "length") return JsValue::number(object.as_array().slots(arena).size());
      if (object.as_array().match_index() >= 0) return match_property(object.as_array(), name);
      return missing_member(name);
    case Tag::String: return name == "length" ? JsValue::number(length_of(arena, object)) : missing_member(name);
    case Tag::Boolean:
    case Tag::Number:
    case Tag::Date: return name == "length" ? JsValue() : missing_member(name);
    case Tag::Regex: require(name == "lastIndex"); return JsValue::number(object.as_regex().last_index);
    case Tag::Map:
    case Tag::Set: require(name == "size"); return JsValue::number(object.as_object().live_size());
    default: bail();
  }
}

JsValue get(CallArena& arena, JsValue object, JsValue key) {
  if (object.is(Tag::Array) || object.is(Tag::String)) {
    if (const std::optional<std::uint32_t> index = to_index(key)) {
      if (object.is(Tag::String))
        return *index < length_of(arena, object) ? substring(arena, object, *index, *index + 1) : JsValue();
      const JsValue item = array_item(arena, object, *index);
      return item.is(Tag::Unset) ? JsValue() : item;
    }
    if (key.is(Tag::Number) || key.is_nullish()) return {};
    if (!key.is(Tag::String)) return get(arena, object, to_string(arena, key));
  }
  return get(arena, object, to_text(arena, key), true);
}

void set(CallArena& arena, JsValue object, std::string_view name, JsValue value) {
  if (object.is(Tag::Object) && name != "__proto__") {
    JsValue& slot = object.as_object().slot(arena, name);
    // BSON has no such names, so no object here gets one.
    require(!slot.is(Tag::Unset) || !name.contains('\0'));
    slot = value;
    return;
  }
  if (object.is(Tag::Regex) && name == "lastIndex") return set_last_index(object.as_regex(), value);
  const std::optional<std::uint32_t> length = to_index(value);
  if (!object.is(Tag::Array) || name != "length" || !length) bail();
  require(*length <= object.as_array().slots(arena).size() + widest_gap);
  object.as_array().resize(arena, *length);
}

void set(CallArena& arena, JsValue object, JsValue key, JsValue value) {
  const std::optional<std::uint32_t> index = object.is(Tag::Array) ? to_index(key) : std::nullopt;
  if (!index) return set(arena, object, to_text(arena, key), value);
  Array& array = object.as_array();
  if (const std::size_t size = array.slots(arena).size(); *index >= size) {
    require(*index <= size + widest_gap);
    if (*index > size) array.resize(arena, *index);
    return array.push(arena, value);
  }
  array.writable(arena)[*index] = value;
}

bool has_own(CallArena& arena, JsValue object, JsValue key) {
  if (object.is(Tag::Object)) return !object.as_object().find(arena, to_text(arena, key), true).is(Tag::Unset);
  const std::optional<std::uint32_t> index = to_index(key);
  if (!object.is(Tag::Array) || !index) bail();
  return !array_item(arena, object, *index).is(Tag::Unset);
}

bool has(CallArena& arena, JsValue object, JsValue key) {
  if (has_own(arena, object, key)) return true;
  require(!is_inherited_name(to_text(arena, key)));
  return false;
}

JsValue keys_of(CallArena& arena, JsValue object) {
  switch (object.tag()) {
    case Tag::Array:
      require(object.as_array().match_index() < 0);
      return index_names(arena, object.as_array().items(arena).size());
    case Tag::String: return index_names(arena, length_of(arena, object));
    case Tag::Object: break;
    default: require(!object.is_nullish() && !object.is(Tag::Function)); return new_array(arena);
  }
  const std::span<const Property> properties = object.as_object().properties(arena);
  auto* names = arena.make_array<JsValue>(properties.size());
  std::size_t count = 0;
  for (const Property& property : properties) {
    if (!property.value.is(Tag::Unset)) names[count++] = JsValue::string(property.name);
  }
  return JsValue::array(arena.make<Array>(names, count));
}

}  // namespace docfold::mr::runtime
