#include "lib/js/runtime/heap.h"

#include <map>
#include <mutex>

#include "lib/js/runtime/interpreter.h"
#include "lib/js/runtime/prelude.h"
#include "lib/js/syntax/parse.h"

namespace docfold::js {
namespace {

/// For ES5 of our own.
std::string to_bytecode(duk_context* context, std::string_view code) {
  push_text(context, "docfold");
  Interpreter::of(context).regexps.compiling_library = true;
  const duk_int_t status = duk_pcompile_lstring_filename(context, 0, code.data(), code.size());
  Interpreter::of(context).regexps.compiling_library = false;
  if (status != DUK_EXEC_SUCCESS) duk_throw_raw(context);
  duk_dump_function(context);
  duk_size_t size = 0;
  const void* bytes = duk_require_buffer(context, -1, &size);
  std::string bytecode(static_cast<const char*>(bytes), size);
  duk_pop(context);
  return bytecode;
}

void run_bytecode(duk_context* context, std::string_view bytecode) {
  duk_push_external_buffer(context);
  duk_config_buffer(context, -1, const_cast<char*>(bytecode.data()), bytecode.size());
  duk_load_function(context);
  duk_push_global_object(context);
  duk_call_method(context, 0);
}

/// Runs code of ours, which is compiled only once in a process.
void run_cached(duk_context* context, std::string_view source, std::string (*to_es5)(std::string_view)) {
  static std::mutex mutex;
  static std::map<const char*, std::string> bytecodes;
  std::unique_lock lock(mutex);
  std::string& bytecode = bytecodes[source.data()];
  if (bytecode.empty()) bytecode = to_bytecode(context, to_es5(source));
  lock.unlock();
  run_bytecode(context, bytecode);
}

std::string lowered(std::string_view source) { return lower(*parse_script(std::string(source))).code; }

/// Starts a call.
void push_function(Interpreter& interpreter, Heap::Function function) {
  interpreter.regexps.last_pattern = nullptr;
  if (interpreter.isolation) interpreter.isolation->start_call(interpreter.context());
  duk_push_heapptr(interpreter.context(), std::bit_cast<void*>(function));
}

void call_pushed(Interpreter& interpreter, std::span<const bson::ValueView> arguments, Buffer& result) {
  const auto count = static_cast<duk_idx_t>(arguments.size());
  duk_require_stack(interpreter.context(), count);
  for (const bson::ValueView argument : arguments) push_value(interpreter, argument);
  duk_call(interpreter.context(), count);
  append_tagged(interpreter, -1, result);
}

}  // namespace

Heap::Heap(HeapOptions options) : interpreter_(std::make_unique<Interpreter>(std::move(options))) {
  interpreter_->protect([this] {
    duk_context* context = interpreter_->context();
    install_repairs(*interpreter_);
    install_locales(*interpreter_);
    install_regexps(*interpreter_);
    install_bindings(*interpreter_);
    run_cached(context, prelude, [](std::string_view es5) { return std::string(es5); });
    duk_eval_string(context, "DBRef.prototype");
    interpreter_->reference_prototype = interpreter_->retain();
    install_error_hooks(*interpreter_);
  });
}

Heap::~Heap() = default;

void Heap::set_interrupt(Interrupt interrupt) { interpreter_->options.interrupt = std::move(interrupt); }

void Heap::define(std::string_view name, HostFunction function) {
  interpreter_->protect([&] { define_host_function(*interpreter_, name, std::move(function)); });
}

void Heap::set_global(std::string_view name, bson::ValueView value) {
  interpreter_->protect([&] {
    const std::string script_name(name);
    duk_push_global_object(interpreter_->context());
    push_text(interpreter_->context(), name);
    push_value(*interpreter_, value, &script_name);
    duk_put_prop(interpreter_->context(), -3);
  });
}

void Heap::run(std::string source, const std::string& name, std::string_view show) {
  interpreter_->protect([&] {
    interpreter_->push_evaluated(parse_script, std::move(source), name);
    if (show.empty()) return;
    duk_get_global_lstring(interpreter_->context(), show.data(), show.size());
    duk_swap_top(interpreter_->context(), -2);
    duk_call(interpreter_->context(), 1);
  });
}

void Heap::run_library(std::string_view source) {
  interpreter_->protect([&] { run_cached(interpreter_->context(), source, lowered); });
}

std::string Heap::precompile(std::string_view source) {
  std::string bytecode;
  interpreter_->protect([&] { bytecode = to_bytecode(interpreter_->context(), lowered(source)); });
  return bytecode;
}

void Heap::run_precompiled(std::string_view bytecode) {
  interpreter_->protect([&] { run_bytecode(interpreter_->context(), bytecode); });
}

void Heap::call(std::string_view name, std::span<const bson::ValueView> arguments, Buffer& result) {
  interpreter_->protect([&] {
    duk_get_global_lstring(interpreter_->context(), name.data(), name.size());
    call_pushed(*interpreter_, arguments, result);
  });
}

Heap::Function Heap::compile(std::string source, const std::string& name) {
  void* function = nullptr;
  interpreter_->protect([&] {
    interpreter_->push_evaluated(parse_function, std::move(source), name);
    function = interpreter_->retain();
  });
  return std::bit_cast<Function>(function);
}

void Heap::isolate_calls(const IsolationRules& rules) {
  if (!rules.may_print)
    interpreter_->options.print = [this](std::string_view /*line*/) {
      interpreter_->isolation->note_breach("it prints");
    };
  interpreter_->protect([&] { interpreter_->isolation = std::make_unique<Isolation>(interpreter_->context(), rules); });
}

void Heap::map(Function function, bson::View document, const FieldList& fields, Buffer& emitted) {
  const auto forget = [](Interpreter* interpreter) { interpreter->emitted = nullptr; };
  const std::unique_ptr<Interpreter, decltype(forget)> emitting(interpreter_.get());
  interpreter_->emitted = &emitted;
  interpreter_->protect([&] {
    push_function(*interpreter_, function);
    if (fields) {
      push_fields(*interpreter_, document, *fields);
    } else {
      push_value(*interpreter_, document.value());
    }
    duk_dup_top(interpreter_->context());
    duk_call_method(interpreter_->context(), 1);
  });
}

void Heap::reduce(Function function, bson::ValueView key, FunctionRef<bson::ValueView()> next, Buffer& result) {
  interpreter_->protect([&] {
    duk_context* context = interpreter_->context();
    push_function(*interpreter_, function);
    push_value(*interpreter_, key);
    duk_push_array(context);
    duk_uarridx_t count = 0;
    while (const bson::ValueView value = next()) {
      push_value(*interpreter_, value);
      duk_put_prop_index(context, -2, count++);
    }
    duk_call(context, 2);
    append_tagged(*interpreter_, -1, result);
  });
}

void Heap::call(Function function, std::span<const bson::ValueView> arguments, Buffer& result) {
  interpreter_->protect([&] {
    push_function(*interpreter_, function);
    call_pushed(*interpreter_, arguments, result);
  });
}

bool Heap::test(Function function, bson::View document) {
  bool passed = false;
  interpreter_->protect([&] {
    duk_context* context = interpreter_->context();
    push_function(*interpreter_, function);
    push_value(*interpreter_, document.value());
    duk_dup_top(context);
    duk_put_global_literal(context, "obj");
    duk_dup_top(context);
    duk_call_method(context, 1);
    passed = duk_to_boolean(context, -1) != 0;
  });
  return passed;
}

}  // namespace docfold::js
