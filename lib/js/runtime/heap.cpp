#include "lib/js/runtime/heap.h"

#include <map>
#include <mutex>

#include "lib/js/runtime/engine.h"
#include "lib/js/runtime/prelude.h"
#include "lib/js/syntax/parse.h"

namespace docfold::js {
namespace {

/// Runs code of ours, which is compiled only once in a process. The bytecode never leaves memory.
void run_cached(duk_context* context, std::string_view source, std::string (*to_es5)(std::string_view)) {
  static std::mutex mutex;
  static std::map<const char*, std::string> bytecodes;
  std::unique_lock lock(mutex);
  std::string& bytecode = bytecodes[source.data()];
  if (bytecode.empty()) {
    const std::string code = to_es5(source);
    push_text(context, "docfold");
    Engine::of(context).regexps.compiling_library = true;
    const duk_int_t status = duk_pcompile_lstring_filename(context, 0, code.data(), code.size());
    Engine::of(context).regexps.compiling_library = false;
    if (status != DUK_EXEC_SUCCESS) duk_throw_raw(context);
    duk_dump_function(context);
    duk_size_t size = 0;
    const void* bytes = duk_require_buffer(context, -1, &size);
    bytecode.assign(static_cast<const char*>(bytes), size);
    duk_pop(context);
  }
  lock.unlock();
  duk_push_external_buffer(context);
  duk_config_buffer(context, -1, bytecode.data(), bytecode.size());
  duk_load_function(context);
  duk_push_global_object(context);
  duk_call_method(context, 0);
}

/// Starts a call.
void push_function(Engine& engine, Heap::Function function) {
  engine.regexps.last_pattern = nullptr;
  if (engine.isolation) engine.isolation->start_call(engine.context());
  duk_push_heapptr(engine.context(), std::bit_cast<void*>(function));
}

}  // namespace

Heap::Heap(HeapOptions options) : engine_(std::make_unique<Engine>(std::move(options))) {
  engine_->protect([this] {
    duk_context* context = engine_->context();
    install_repairs(*engine_);
    install_regexps(*engine_);
    install_bindings(*engine_);
    run_cached(context, prelude, [](std::string_view es5) { return std::string(es5); });
    duk_eval_string(context, "DBRef.prototype");
    engine_->reference_prototype = engine_->retain();
    install_error_hooks(*engine_);
  });
}

Heap::~Heap() = default;

void Heap::set_interrupt(Interrupt interrupt) { engine_->options.interrupt = std::move(interrupt); }

void Heap::define(std::string_view name, HostFunction function) {
  engine_->protect([&] { define_host_function(*engine_, name, std::move(function)); });
}

void Heap::set_global(std::string_view name, bson::Value value) {
  engine_->protect([&] {
    const std::string script_name(name);
    duk_push_global_object(engine_->context());
    push_text(engine_->context(), name);
    push_value(*engine_, value, &script_name);
    duk_put_prop(engine_->context(), -3);
  });
}

void Heap::run(std::string source, const std::string& name, std::string_view show) {
  engine_->protect([&] {
    engine_->push_evaluated(parse_script, std::move(source), name);
    if (show.empty()) return;
    duk_get_global_lstring(engine_->context(), show.data(), show.size());
    duk_swap_top(engine_->context(), -2);
    duk_call(engine_->context(), 1);
  });
}

void Heap::run_library(std::string_view source) {
  engine_->protect([&] {
    run_cached(engine_->context(), source,
               [](std::string_view text) { return lower(*parse_script(std::string(text))).code; });
  });
}

void Heap::call(std::string_view name, std::span<const bson::Value> arguments, Buffer& result) {
  engine_->protect([&] {
    duk_get_global_lstring(engine_->context(), name.data(), name.size());
    for (const bson::Value argument : arguments) push_value(*engine_, argument);
    duk_call(engine_->context(), static_cast<duk_idx_t>(arguments.size()));
    append_tagged(*engine_, -1, result);
  });
}

Heap::Function Heap::compile(std::string source, const std::string& name) {
  void* function = nullptr;
  engine_->protect([&] {
    engine_->push_evaluated(parse_function, std::move(source), name);
    function = engine_->retain();
  });
  return std::bit_cast<Function>(function);
}

void Heap::isolate_calls(const IsolationRules& rules) {
  if (!rules.may_print)
    engine_->options.print = [this](std::string_view /*line*/) { engine_->isolation->note_breach("it prints"); };
  engine_->protect([&] { engine_->isolation = std::make_unique<Isolation>(engine_->context(), rules); });
}

void Heap::map(Function function, bson::View document, const FieldList& fields, Buffer& emitted) {
  const auto forget = [](Engine* engine) { engine->emitted = nullptr; };
  const std::unique_ptr<Engine, decltype(forget)> emitting(engine_.get());
  engine_->emitted = &emitted;
  engine_->protect([&] {
    push_function(*engine_, function);
    fields ? push_fields(*engine_, document, *fields) : push_value(*engine_, document.value());
    duk_dup_top(engine_->context());
    duk_call_method(engine_->context(), 1);
  });
}

void Heap::reduce(Function function, bson::Value key, FunctionRef<bson::Value()> next, Buffer& result) {
  engine_->protect([&] {
    duk_context* context = engine_->context();
    push_function(*engine_, function);
    push_value(*engine_, key);
    duk_push_array(context);
    duk_uarridx_t count = 0;
    while (const bson::Value value = next()) {
      push_value(*engine_, value);
      duk_put_prop_index(context, -2, count++);
    }
    duk_call(context, 2);
    append_tagged(*engine_, -1, result);
  });
}

void Heap::finalize(Function function, bson::Value key, bson::Value value, Buffer& result) {
  engine_->protect([&] {
    push_function(*engine_, function);
    push_value(*engine_, key);
    push_value(*engine_, value);
    duk_call(engine_->context(), 2);
    append_tagged(*engine_, -1, result);
  });
}

bool Heap::test(Function function, bson::View document) {
  bool passed = false;
  engine_->protect([&] {
    duk_context* context = engine_->context();
    push_function(*engine_, function);
    push_value(*engine_, document.value());
    duk_dup_top(context);
    duk_put_global_literal(context, "obj");
    duk_dup_top(context);
    duk_call_method(context, 1);
    passed = duk_to_boolean(context, -1) != 0;
  });
  return passed;
}

}  // namespace docfold::js
