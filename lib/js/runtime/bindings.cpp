// The native globals: `emit`, `print`, the BSON types and the host's own functions.
#include "lib/base/fail.h"
#include "lib/bson/validate.h"
#include "lib/js/runtime/interpreter.h"

namespace docfold::js {
namespace {

using bson::Type;

/// Converts the values on the stack to BSON, after `self` if there is one, and returns what `call` makes of them.
bson::ValueView call_on_bson(duk_context* context, bson::ValueView self, const auto& call, Buffer& result) {
  Interpreter& interpreter = Interpreter::of(context);
  Buffer tagged;
  for (duk_idx_t index = 0; index < duk_get_top(context); ++index) append_tagged(interpreter, index, tagged);
  std::vector<bson::ValueView> arguments(self ? 1 : 0, self);
  for (const char* at = tagged.data(); at != tagged.view().end();) arguments.push_back(bson::take_tagged(at));
  const Type type = call(BsonArguments(arguments), result);
  return bson::ValueView(type, result.data());
}

duk_ret_t call_function(duk_context* context) {
  Buffer bytes;
  const BsonFunction& function = bson_functions()[current_variant(context)];
  if (function.impure_when_bare && Interpreter::of(context).options.repeatable &&
      (duk_get_top(context) == 0 || duk_is_null_or_undefined(context, 0))) {
    fail(ErrorCode::BadValue, "{} was given no value, and a view cannot make one up", function.name);
  }
  const bson::ValueView result = call_on_bson(context, {}, function.call, bytes);
  if (result.is(Type::Int32)) {
    push_wrapper(Interpreter::of(context), result);
  } else {
    push_value(Interpreter::of(context), result);
  }
  return 1;
}

duk_ret_t call_member(duk_context* context) {
  const BsonMember& member = bson_members()[current_variant(context)];
  duk_push_this(context);
  const bson::ValueView self = wrapped_value(context, -1);
  duk_pop(context);
  if (wrapper_type(self.type()) != member.owner) {
    if (member.is_getter) return 0;
    fail(ErrorCode::BadValue, "{} was called on something that is not of type {}", member.name,
         type_name(member.owner));
  }
  Buffer bytes;
  push_value(Interpreter::of(context), call_on_bson(context, self, member.call, bytes));
  return 1;
}

duk_ret_t call_host(duk_context* context) {
  Interpreter& interpreter = Interpreter::of(context);
  Buffer bytes;
  push_value(interpreter, call_on_bson(context, {}, interpreter.host_functions[current_variant(context)], bytes));
  return 1;
}

duk_ret_t emit(duk_context* context) {
  Interpreter& interpreter = Interpreter::of(context);
  if (interpreter.emitted == nullptr) fail(ErrorCode::JSInterpreterFailure, "emit can be called only from map");
  if (duk_get_top(context) == 1 && interpreter.options.value_is_optional) duk_push_null(context);
  if (duk_get_top(context) != 2) fail(ErrorCode{10077}, "emit takes 2 arguments, a key and a value");
  // A script may catch a failure and go on, so half a pair must not be left behind.
  thread_local Buffer spare;
  Buffer pair = std::move(spare);
  pair.clear();
  append_tagged(interpreter, 0, pair);
  append_tagged(interpreter, 1, pair);
  bson::check_size(pair.size());
  if (interpreter.emitted->size() > interpreter.options.memory_limit) {
    fail(ErrorCode::ExceededMemoryLimit, "one document emitted more than {} MiB",
         interpreter.options.memory_limit >> 20);
  }
  interpreter.emitted->append(pair.view());
  spare = std::move(pair);
  return 0;
}

duk_ret_t print(duk_context* context) {
  std::string line;
  for (duk_idx_t index = 0; index < duk_get_top(context); ++index)
    line += (index > 0 ? " " : "") + text_at(context, index);
  if (const auto& sink = Interpreter::of(context).options.print) sink(line);
  return 0;
}

/// Lets Map and Set look an object up.
duk_ret_t address_of(duk_context* context) {
  duk_push_number(context, static_cast<double>(reinterpret_cast<std::uintptr_t>(duk_get_heapptr(context, 0))));
  return 1;
}

/// Adds the items of the second array to the first, and returns that. Unlike `concat`, it reads a hole as undefined.
duk_ret_t append_items(duk_context* context) {
  auto end = static_cast<duk_uarridx_t>(duk_get_length(context, 0));
  const duk_size_t count = duk_get_length(context, 1);
  for (duk_uarridx_t index = 0; index < count; ++index) {
    duk_get_prop_index(context, 1, index);
    duk_put_prop_index(context, 0, end++);
  }
  duk_dup(context, 0);
  return 1;
}

/// Calls one of the functions that the running native holds, with its own `this` and arguments.
void forward_to(duk_context* context, const char* held, duk_idx_t arguments) {
  duk_require_stack(context, arguments + 3);
  duk_push_current_function(context);
  duk_get_prop_string(context, -1, held);
  duk_push_this(context);
  for (duk_idx_t index = 0; index < arguments; ++index) duk_dup(context, index);
  duk_call_method(context, arguments);
}

duk_ret_t call_checked(duk_context* context) {
  const duk_idx_t arguments = duk_get_top(context);
  if (static_cast<std::size_t>(arguments) > current_variant(context))
    forward_to(context, DUK_HIDDEN_SYMBOL("check"), arguments);
  forward_to(context, DUK_HIDDEN_SYMBOL("method"), arguments);
  return 1;
}

/// Wraps a method, so that a call with more arguments than it declares goes to a check first. In a script, reading
/// `arguments` would cost more than most methods do.
duk_ret_t check_extra_arguments(duk_context* context) {
  duk_push_c_function(context, guarded<call_checked>, DUK_VARARGS);
  duk_set_magic(context, -1, static_cast<duk_int_t>(duk_get_length(context, 0)));
  duk_insert(context, 0);
  duk_put_prop_string(context, 0, DUK_HIDDEN_SYMBOL("check"));
  duk_put_prop_string(context, 0, DUK_HIDDEN_SYMBOL("method"));
  return 1;
}

duk_ret_t return_callee(duk_context* context) {
  duk_push_current_function(context);
  return 1;
}

/// Names the native function on top of the stack.
void name_function(duk_context* context, std::string_view name) {
  push_text(context, name);
  define_hidden(context, "name");
}

/// Pushes a prototype with the type's members.
void push_new_prototype(Interpreter& interpreter, Type type) {
  duk_context* context = interpreter.context();
  duk_push_object(context);
  for (std::size_t i = 0; i < bson_members().size(); ++i) {
    const BsonMember& member = bson_members()[i];
    if (member.owner != type) continue;
    if (member.is_getter) {
      define_getter<call_member>(context, member.name, i);
    } else {
      define_native<call_member>(context, member.name, DUK_VARARGS, i);
    }
  }
  duk_dup_top(context);
  interpreter.prototypes[static_cast<std::size_t>(type)] = interpreter.retain();
}

void install_bson_types(Interpreter& interpreter) {
  duk_context* context = interpreter.context();
  for (std::size_t i = 0; i < bson_functions().size(); ++i) {
    const BsonFunction& function = bson_functions()[i];
    define_native<call_function>(context, function.name, DUK_VARARGS, i);
    duk_get_global_lstring(context, function.name.data(), function.name.size());
    name_function(context, function.name);
    if (function.constructs == Type::Missing) {
      duk_pop(context);
      continue;
    }
    push_new_prototype(interpreter, function.constructs);
    duk_dup(context, -2);
    define_hidden(context, "constructor");
    define_hidden(context, "prototype");
    duk_pop(context);
  }
  // As in the mongo shell, `MinKey` and `MinKey()` are the same value.
  for (const auto& [name, type] : {std::pair("MinKey", Type::MinKey), std::pair("MaxKey", Type::MaxKey)}) {
    define_native<return_callee>(context, name, 0);
    duk_get_global_string(context, name);
    name_function(context, name);
    wrap(context, bson::ValueView(type));
    interpreter.prototypes[static_cast<std::size_t>(type)] = interpreter.retain();
  }
}

}  // namespace

void install_bindings(Interpreter& interpreter) {
  duk_context* context = interpreter.context();
  duk_get_global_literal(context, "Date");
  interpreter.date_constructor = interpreter.retain();
  duk_get_global_literal(context, "RegExp");
  interpreter.regex_constructor = interpreter.retain();
  duk_push_global_object(context);
  define_native<emit>(context, "emit", DUK_VARARGS);
  define_native<print>(context, "print", DUK_VARARGS);
  define_native<address_of>(context, "__docfold_address", 1);
  define_native<append_items>(context, "__docfold_append", 2);
  define_native<check_extra_arguments>(context, "__docfold_check_extra", 2);
  install_bson_types(interpreter);
}

void define_host_function(Interpreter& interpreter, std::string_view name, Heap::HostFunction function) {
  duk_push_global_object(interpreter.context());
  define_native<call_host>(interpreter.context(), name, DUK_VARARGS, interpreter.host_functions.size());
  interpreter.host_functions.push_back(std::move(function));
}

}  // namespace docfold::js
