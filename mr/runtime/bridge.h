#pragma once

#include "mr/runtime/containers.h"

/// Between BSON and compiled values, by the same rules as lib/js/runtime has for Duktape.
namespace docfold::mr::runtime {

/// For a value that needs no memory of its own: any but a document, an array or a date.
inline JsValue constant_from_bson(bson::ValueView value) {
  switch (value.type()) {
    case bson::Type::Int32: return JsValue::number(value.as_integer());
    case bson::Type::Double: return JsValue::number(value.as_double());
    case bson::Type::String:
    case bson::Type::Symbol: return JsValue::string(value.as_string());
    case bson::Type::Boolean: return JsValue::boolean(value.as_boolean());
    case bson::Type::Null: return JsValue::null();
    case bson::Type::Missing:
    case bson::Type::Undefined: return {};
    default: return JsValue::bson(value);
  }
}

JsValue date_from_bson(CallArena& arena, bson::ValueView value);

/// The result points into the BSON.
inline JsValue from_bson(CallArena& arena, bson::ValueView value) {
  switch (value.type()) {
    case bson::Type::Document: return JsValue::object(arena.make<Object>(value.as_document()));
    case bson::Type::Array: return JsValue::array(arena.make<Array>(value.as_document()));
    case bson::Type::Date: return date_from_bson(arena, value);
    default: return constant_from_bson(value);
  }
}

/// Appends the payload and returns its type. Bails on what only Duktape can store, or can say why it cannot.
bson::Type to_bson(CallArena& arena, JsValue value, Buffer& out);
void append_tagged(CallArena& arena, JsValue value, Buffer& out);

inline constexpr std::size_t most_plain_bytes = 1 << 20;

/// Whether the value is small, and would come back from BSON just as it is.
bool is_plain(JsValue value);
/// About how many bytes it takes there. It bails unless the value is plain.
std::size_t plain_size(JsValue value);

/// Whether it is a small object of only numbers and strings, as most emitted objects are. Such a one is plain.
inline bool is_record(JsValue value) {
  if (!value.is(Tag::Object) || !value.as_object().is_in_order() || !value.as_object().is_ordinary()) return false;
  constexpr std::size_t bytes_for_field = 16;
  std::size_t bytes = 0;
  for (const auto& [name, field] : value.as_object().entries()) {
    bytes += bytes_for_field + name.size();
    if (field.is(Tag::Number)) continue;
    if (!field.is(Tag::String)) return false;
    bytes += field.as_string().size();
  }
  return bytes < most_plain_bytes / 2;
}

}  // namespace docfold::mr::runtime
