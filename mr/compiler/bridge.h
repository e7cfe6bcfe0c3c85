#pragma once

#include "mr/compiler/containers.h"

/// Between BSON and compiled values, by the same rules as lib/js/runtime has for Duktape.
namespace docfold::mr::compiler {

Value from_bson_slow(Arena& arena, bson::Value value);

/// The result points into the BSON.
inline Value from_bson(Arena& arena, bson::Value value) {
  switch (value.type()) {
    case bson::Type::Int32: return Value::number(value.as_integer());
    case bson::Type::Double: return Value::number(value.as_double());
    case bson::Type::String: return Value::string(value.as_string());
    case bson::Type::ObjectId:
    case bson::Type::Int64: return Value::bson(value);
    default: return from_bson_slow(arena, value);
  }
}

/// Appends the payload and returns its type. Bails on what only Duktape can store, or can say why it cannot.
bson::Type to_bson(Arena& arena, Value value, Buffer& out);
void append_tagged(Arena& arena, Value value, Buffer& out);

inline constexpr std::size_t most_plain_bytes = 1 << 20;

/// Whether the value is small, and would come back from BSON just as it is.
bool is_plain(Value value);

}  // namespace docfold::mr::compiler
