#include <cmath>

#include "api/files/type_spellings.h"
#include "lib/base/fail.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"
#include "shell/natives.h"

namespace docfold::shell {
namespace {

using bson::Type;
using js::BsonArguments;

/// Takes the name of a constructor, and an array of its arguments.
Type construct(BsonArguments in, Buffer& out) {
  std::vector<bson::ValueView> arguments;
  for (const bson::Element& argument : in[1].is(Type::Array) ? in[1].as_document() : bson::View())
    arguments.push_back(argument.value.is(Type::Undefined) ? bson::ValueView() : argument.value);
  return api::construct_value(text_argument("a constructor", in[0]), BsonArguments(arguments), out);
}

/// Takes a value, and whether the JSON is to be relaxed.
Type to_extended_json(BsonArguments in, Buffer& out) {
  const bson::OwnedValue value = bson::make_value([&](Buffer& to) { return write_narrowed(to, in[0]); });
  return bson::write(
      out, bson::to_json(value.get(), in[1].is_truthy() ? bson::JsonStyle::Relaxed : bson::JsonStyle::Canonical));
}

Type from_extended_json(BsonArguments in, Buffer& out) {
  return bson::JsonReader().read(text_argument("EJSON.parse", in[0]), out);
}

/// As with mongosh's Long, it wraps around.
template <class Operation>
Type long_arithmetic(BsonArguments in, Buffer& out) {
  if (!in[0].is(Type::Int64) || !in[1].is(Type::Int64))
    fail(ErrorCode::BadValue, "a Long's arithmetic needs two of them");
  const auto bits = [](bson::ValueView number) { return static_cast<std::uint64_t>(number.as_integer()); };
  return bson::write(out, static_cast<std::int64_t>(Operation()(bits(in[0]), bits(in[1]))));
}

}  // namespace

std::string_view text_argument(std::string_view function, bson::ValueView given) {
  if (!given.is(Type::String)) fail(ErrorCode::BadValue, "{} needs a string", function);
  return given.as_string();
}

Type write_narrowed(Buffer& out, bson::ValueView value) {
  if (value.is_nullish()) return Type::Null;
  if (value.is_container()) {
    bson::Builder copy(out);
    for (const bson::Element& field : value.as_document())
      copy.add(field.name, [&](Buffer& to) { return write_narrowed(to, field.value); });
    copy.finish();
    return value.type();
  }
  const std::optional<std::int64_t> whole = value.is(Type::Double) ? value.exact_integer() : std::nullopt;
  const bool is_int32 =
      whole && std::in_range<std::int32_t>(*whole) && (*whole != 0 || !std::signbit(value.as_double()));
  return is_int32 ? bson::write(out, static_cast<std::int32_t>(*whole)) : bson::write(out, value);
}

void define_value_natives(js::Heap& heap) {
  heap.define("__docfold_construct", construct);
  heap.define("__docfold_to_ejson", to_extended_json);
  heap.define("__docfold_from_ejson", from_extended_json);
  heap.define("__docfold_long_add", long_arithmetic<std::plus<>>);
  heap.define("__docfold_long_subtract", long_arithmetic<std::minus<>>);
  heap.define("__docfold_long_multiply", long_arithmetic<std::multiplies<>>);
}

}  // namespace docfold::shell
