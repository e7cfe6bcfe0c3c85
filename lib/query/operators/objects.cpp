#include "lib/query/accumulators/kinds.h"
#include "lib/query/operators/operators.h"

namespace docfold::query {
namespace {

ValueView object_to_array(const OperatorCall& call) {
  const ValueView object = call[0];
  if (object.is_nullish()) return null();
  call.require(object.is(Type::Document), 40390, "a document", object);
  return call.make(bson::array([&](bson::Builder& out) {
    for (const bson::Element& field : object.as_document())
      out.push(bson::document([&](bson::Builder& pair) { pair.add("k", field.name).add("v", field.value); }));
  }));
}

std::string_view field_name(const OperatorCall& call, ValueView given) {
  const std::string_view name = call.string(given, 40394);
  if (name.contains('\0')) fail(ErrorCode{4940400}, "a field name cannot hold a NUL");
  return name;
}

ValueView array_to_object(const OperatorCall& call) {
  const ValueView list = call[0];
  if (list.is_nullish()) return null();
  const AccumulatorPointer merged = make_merged_objects();
  for (const bson::Element& item : call.array(list, 40386)) {
    const bool named = item.value.is(Type::Document);
    call.require(item.value.is_container() && item.value.is(list.as_document().front().value.type()), 40398,
                 "pairs that are all arrays or all objects", item.value);
    const bson::View pair = item.value.as_document();
    const ValueView value = pair[named ? "v" : "1"];
    if (pair.count() != 2 || !value)
      fail(ErrorCode{named ? 40392 : 40397}, "$arrayToObject needs [name, value] or {{k: name, v: value}}");
    const std::string_view name = field_name(call, pair[named ? "k" : "0"]);
    merged->add(call.make(bson::document([&](bson::Builder& field) { field.add(name, value); })));
  }
  return call.make([&](Buffer& out) { return merged->write(out); });
}

ValueView get_field(const OperatorCall& call) {
  const std::string_view name = field_name(call, call[0]);
  const ValueView object = call[1];
  if (object.is_nullish()) return object ? null() : object;
  return object.is(Type::Document) ? object.as_document()[name] : ValueView();
}

/// With no value, it is `$unsetField`.
ValueView set_field(const OperatorCall& call) {
  const std::string_view name = field_name(call, call[0]);
  const ValueView object = call[1];
  if (object.is_nullish()) return null();
  call.require(object.is(Type::Document), 4161105, "an object as its input", object);
  const ValueView value = call[2];
  return call.make(bson::document([&](bson::Builder& out) {
    for (const bson::Element& field : object.as_document())
      out.add(field.name, field.name == name ? value : field.value);
    if (!object.as_document()[name]) out.add(name, value);
  }));
}

void check_constant_name(std::string_view name, std::span<const Expression> arguments) {
  if (!arguments[0].constant().value_or(ValueView()).is(Type::String))
    fail(ErrorCode{4161107}, "the field of {} must be a constant string; one that starts with $ needs $literal", name);
}

/// `{$getField: name}` is short for a field of `$$CURRENT`.
Expression compile_get_field(ExpressionCompiler& compiler, std::string_view name, ValueView operand) {
  static constexpr Operator in_full{"$getField", 2, 2, get_field, "field input"};
  static const bson::OwnedValue current = bson::make_value("$$CURRENT");
  const bool is_short = !operand.is(Type::Document) || operand.as_document().front().name.starts_with('$');
  if (!is_short) return compiler.call(in_full, operand);
  std::vector<Expression> arguments = {compiler.compile(operand), compiler.compile(current.get())};
  if (const auto field = arguments[0].constant(); field && !field->is(Type::String))
    fail(ErrorCode{5654602}, "{} needs the name of a field", name);
  return compiler.call(in_full, arguments);
}

ValueView bson_size(const OperatorCall& call) {
  const ValueView object = call[0];
  if (object.is_nullish()) return null();
  call.require(object.is(Type::Document), 31393, "a document", object);
  return call.make(object.payload().size());
}

constexpr Operator operators[] = {
    {"$objectToArray", 1, 1, object_to_array},
    {"$arrayToObject", 1, 1, array_to_object},
    {.name = "$getField", .compile = compile_get_field},
    {"$setField", 3, 3, set_field, "field input value", check_constant_name},
    {"$unsetField", 2, 2, set_field, "field input", check_constant_name},
    {"$bsonSize", 1, 1, bson_size},
};

}  // namespace

Operators object_operators() { return operators; }

}  // namespace docfold::query
