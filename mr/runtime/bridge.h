#pragma once

#include "mr/runtime/containers.h"

/// Between BSON and compiled values, by the same rules as lib/js/runtime has for Duktape.
namespace docfold::mr::runtime {

JsValue from_bson_slow(CallArena& arena, bson::Value value);

/// The result points into the BSON.
inline JsValue from_bson(CallArena& arena, bson::Value value) {
  switch (value.type()) {
    case bson::Type::Int32: return JsValue::number(value.as_integer());
    case bson::Type::Double: return JsValue::number(value.as_double());
    case bson::Type::String: return JsValue::string(value.as_string());
    case bson::Type::ObjectId:
    case bson::Type::Int64: return JsValue::bson(value);
    default: return from_bson_slow(arena, value);
  }
}

/// Appends the payload and returns its type. Bails on what only Duktape can store, or can say why it cannot.
bson::Type to_bson(CallArena& arena, JsValue value, Buffer& out);
void append_tagged(CallArena& arena, JsValue value, Buffer& out);

inline constexpr std::size_t most_plain_bytes = 1 << 20;

/// Whether the value is small, and would come back from BSON just as it is.
bool is_plain(JsValue value);

}  // namespace docfold::mr::runtime
