#include "mr/runtime/bridge.h"

#include <cmath>

#include "lib/bson/builder.h"
#include "lib/js/standard/date.h"

namespace docfold::mr::runtime {
namespace {

using bson::Type;

constexpr int deepest_plain = 8;

class BsonWriter {
 public:
  BsonWriter(CallArena& arena, Buffer& out)
      : arena_(arena), out_(out), limit_(out.size() + bson::max_document_size / 2) {}

  Type write(JsValue value, int depth) const {
    switch (value.tag()) {
      case Tag::Number: return bson::write(out_, std::isnan(value.as_number()) ? double{NAN} : value.as_number());
      case Tag::String:
        require(value.as_string().size() <= bson::max_document_size / 2);
        return bson::write(out_, value.as_string());
      case Tag::Boolean: return bson::write(out_, value.as_boolean());
      case Tag::Null: return Type::Null;
      case Tag::Undefined:
      case Tag::Unset: return Type::Undefined;
      case Tag::Bson: return bson::write(out_, value.as_bson());
      case Tag::Date: return bson::write(out_, bson::Date{js::stored_millis(value.as_time())});
      case Tag::Object: return object(value.as_object(), depth);
      case Tag::Array: return array(value.as_array(), depth);
      default: bail();
    }
  }

 private:
  auto content(JsValue value, int depth) const {
    require(depth < bson::max_depth + deepest_plain + 2 && out_.size() < limit_);
    return [=, this](Buffer& /*out*/) { return write(value, depth + 1); };
  }

  Type object(Object& object, int depth) const {
    bson::Builder fields(out_);
    for (const Property& property : object.properties(arena_)) {
      if (property.value.is(Tag::Unset)) continue;
      fields.add(property.name, content(property.value, depth));
    }
    fields.finish();
    return Type::Document;
  }

  Type array(Array& array, int depth) const {
    bson::Builder items(out_);
    for (const JsValue& item : array.slots(arena_)) items.push(content(item, depth));
    items.finish();
    return Type::Array;
  }

  CallArena& arena_;
  Buffer& out_;
  std::size_t limit_;
};

bool spend(std::ptrdiff_t& budget, std::size_t bytes) {
  return (budget -= static_cast<std::ptrdiff_t>(bytes) + 16) > 0;
}

bool is_plain(JsValue value, int depth, std::ptrdiff_t& budget) {
  switch (value.tag()) {
    case Tag::Undefined:
    case Tag::Null:
    case Tag::Boolean:
    case Tag::Number: return true;
    case Tag::String: return spend(budget, value.as_string().size());
    case Tag::Date: return !std::isnan(value.as_time());
    case Tag::Bson: return !value.as_bson().is(Type::Int32) && spend(budget, value.as_bson().payload().size());
    case Tag::Object:
      // Until it is unpacked, its entries are the parts that may have changed.
      for (const Property& property : value.as_object().entries()) {
        if (!spend(budget, property.name.size())) return false;
        if (!property.value.is(Tag::Number) && (depth == deepest_plain || !is_plain(property.value, depth + 1, budget)))
          return false;
      }
      return value.as_object().is_ordinary() && spend(budget, value.as_object().packed_size());
    case Tag::Array:
      for (const JsValue& item : value.as_array().unpacked_slots()) {
        if (depth == deepest_plain || !spend(budget, 0) || !is_plain(item, depth + 1, budget)) return false;
      }
      return value.as_array().match_index() < 0 && spend(budget, value.as_array().packed_size());
    default: return false;
  }
}

}  // namespace

JsValue date_from_bson(CallArena& arena, bson::ValueView value) {
  const double time = js::clip_time(static_cast<double>(value.as_integer()));
  return std::isnan(time) ? JsValue::bson(value) : JsValue::date(arena.make<double>(time));
}

Type to_bson(CallArena& arena, JsValue value, Buffer& out) { return BsonWriter(arena, out).write(value, 0); }

void append_tagged(CallArena& arena, JsValue value, Buffer& out) {
  bson::write_tagged(out, [&](Buffer& to) { return to_bson(arena, value, to); });
}

bool is_plain(JsValue value) {
  auto budget = static_cast<std::ptrdiff_t>(most_plain_bytes);
  return is_plain(value, 0, budget);
}

std::size_t plain_size(JsValue value) {
  auto budget = static_cast<std::ptrdiff_t>(most_plain_bytes);
  require(is_plain(value, 0, budget));
  return most_plain_bytes - static_cast<std::size_t>(budget);
}

}  // namespace docfold::mr::runtime
