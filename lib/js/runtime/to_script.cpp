// BSON to JavaScript.
#include <algorithm>
#include <cmath>

#include "lib/base/text.h"
#include "lib/js/runtime/interpreter.h"
#include "lib/js/standard/date.h"
#include "lib/js/standard/unicode.h"
#include "lib/js/syntax/parse.h"

namespace docfold::js {
namespace {

using bson::Type;

void put_field(Interpreter& interpreter, const bson::Element& field, const std::string* script_name) {
  duk_context* context = interpreter.context();
  push_text(context, field.name);
  push_value(interpreter, field.value, script_name);
  if (field.name == "__proto__") {  // an ordinary write would set the prototype and lose the field
    duk_def_prop(context, -3, DUK_DEFPROP_HAVE_VALUE | DUK_DEFPROP_SET_WEC);
  } else {
    duk_put_prop(context, -3);
  }
}

void push_container(Interpreter& interpreter, bson::ValueView container, const std::string* script_name) {
  duk_context* context = interpreter.context();
  duk_require_stack(context, 8);
  if (container.is(Type::Array)) {
    duk_push_array(context);
    duk_uarridx_t index = 0;
    for (const bson::Element& item : container.as_document()) {
      push_value(interpreter, item.value, script_name);
      duk_put_prop_index(context, -2, index++);
    }
    return;
  }
  duk_push_object(context);
  for (const bson::Element& field : container.as_document()) put_field(interpreter, field, script_name);
  if (container.as_document().front().name == "$ref" && container.as_document()["$id"]) {
    duk_push_heapptr(context, interpreter.reference_prototype);
    duk_set_prototype(context, -2);
  }
}

void push_date(Interpreter& interpreter, bson::ValueView date) {
  const auto time = static_cast<double>(date.as_integer());
  duk_push_heapptr(interpreter.context(), interpreter.date_constructor);
  duk_push_number(interpreter.context(), time);
  duk_new(interpreter.context(), 1);
  if (std::isnan(clip_time(time)))
    wrap(interpreter.context(), date);  // too far out for a Date, but it must pass through
}

}  // namespace

void push_text(duk_context* context, std::string_view utf8) {
  if (is_ascii(utf8) || !has_astral(utf8)) {
    duk_push_lstring(context, utf8.data(), utf8.size());
  } else {
    const std::string split = split_surrogates(utf8);
    duk_push_lstring(context, split.data(), split.size());
  }
}

void push_value(Interpreter& interpreter, bson::ValueView value, const std::string* script_name) {
  duk_context* context = interpreter.context();
  switch (value.type()) {
    case Type::Double: return duk_push_number(context, value.as_double());
    case Type::Int32: return duk_push_int(context, static_cast<duk_int_t>(value.as_integer()));
    case Type::String:
    case Type::Symbol: return push_text(context, value.as_string());
    case Type::Document:
    case Type::Array: return push_container(interpreter, value, script_name);
    case Type::Boolean: return duk_push_boolean(context, static_cast<duk_bool_t>(value.as_boolean()));
    case Type::Null: return duk_push_null(context);
    case Type::Missing:
    case Type::Undefined: return duk_push_undefined(context);
    case Type::Date: return push_date(interpreter, value);
    case Type::Regex: return push_regexp(context, value);
    case Type::MinKey:
    case Type::MaxKey:
      duk_push_heapptr(context, interpreter.prototypes[static_cast<std::size_t>(value.type())]);
      return;
    case Type::Code:
    case Type::CodeWithScope:
      if (script_name != nullptr)
        return interpreter.push_evaluated(parse_function, std::string(value.as_string()), *script_name);
      [[fallthrough]];
    default: return push_wrapper(interpreter, value);
  }
}

void push_fields(Interpreter& interpreter, bson::View document, const std::vector<std::string>& names) {
  duk_push_object(interpreter.context());
  std::size_t missing = names.size();
  for (auto field = document.begin(); missing > 0 && field != document.end(); ++field) {
    if (!std::ranges::contains(names, field->name)) continue;
    put_field(interpreter, *field, nullptr);
    --missing;
  }
}

void push_wrapper(Interpreter& interpreter, bson::ValueView value) {
  duk_context* context = interpreter.context();
  duk_push_bare_object(context);
  wrap(context, value);
  duk_push_heapptr(context, interpreter.prototypes[static_cast<std::size_t>(wrapper_type(value.type()))]);
  duk_set_prototype(context, -2);
}

void wrap(duk_context* context, bson::ValueView value) {
  auto* tagged = static_cast<char*>(duk_push_fixed_buffer(context, 1 + value.payload().size()));
  tagged[0] = static_cast<char>(value.type());
  copy_bytes(tagged + 1, value.payload());
  duk_put_prop_literal(context, -2, wrapped_key);
}

}  // namespace docfold::js
