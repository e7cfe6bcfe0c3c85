// Duktape runs only inside `protect`, which turns its errors into ours and carries ours past it. Its allocator counts
// bytes, which is how the memory limit holds, and two hooks unwind it at an interrupt or when the stack is low.
//
// A script is lowered to ES5 and compiled under a name that has its number. So the file and line of any frame lead
// back, through the lowering's origins, to a place in what the user wrote.
#include "lib/js/runtime/interpreter.h"

#include <cassert>

#include <malloc.h>

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "lib/base/text.h"

namespace docfold::js {
namespace {

constexpr std::string_view script_prefix = "script ";

thread_local Interpreter* running = nullptr;

}  // namespace

bool is_interrupted(void* heap_data) {
  const Interpreter& interpreter = *static_cast<Interpreter*>(heap_data);
  return interpreter.options.interrupt.fired() || (interpreter.isolation && !interpreter.isolation->breach().empty());
}

// Duktape polls for a timeout only once in 256K bytecodes, however slow they are. This hook runs at each call.
bool must_unwind() { return stack_is_low() || (running != nullptr && is_interrupted(running)); }

Interpreter::Interpreter(HeapOptions heap_options) : options(std::move(heap_options)) {
  context_ = duk_create_heap([](void* self, duk_size_t size) { return reallocate(self, nullptr, size); }, reallocate,
                             [](void* self, void* memory) { reallocate(self, memory, 0); }, this, nullptr);
  if (context_ == nullptr) fail(ErrorCode::ExceededMemoryLimit, "there is no memory for a JavaScript heap");
}

Interpreter::~Interpreter() { duk_destroy_heap(context_); }

Interpreter& Interpreter::of(duk_context* context) {
  duk_memory_functions functions;
  duk_get_memory_functions(context, &functions);
  return *static_cast<Interpreter*>(functions.udata);
}

void* Interpreter::reallocate(void* self, void* memory, duk_size_t size) {
  Interpreter& interpreter = *static_cast<Interpreter*>(self);
  const std::size_t others = interpreter.allocated_ - (memory != nullptr ? malloc_usable_size(memory) : 0);
  if (size == 0) {
    std::free(memory);
    interpreter.allocated_ = others;
    return nullptr;
  }
  // Duktape collects garbage after a refusal, and asks again. Unless that freed a good part of the heap, it would go on
  // to collect at nearly every allocation.
  const std::size_t limit = interpreter.options.memory_limit / 8 * (interpreter.refused_last_ ? 7 : 8);
  void* moved = others + size <= limit ? std::realloc(memory, size) : nullptr;
  interpreter.refused_last_ = moved == nullptr;
  if (moved == nullptr) {
    interpreter.refused_memory_ = true;
  } else {
    interpreter.allocated_ = others + malloc_usable_size(moved);
  }
  return moved;
}

void Interpreter::protect(FunctionRef<void()> body) {
  struct ProtectedCall {
    FunctionRef<void()> body;
    std::exception_ptr our_error = nullptr;
  } call{body};
  const auto enter = [](duk_context* /*context*/, void* data) -> duk_ret_t {
    auto* entered = static_cast<ProtectedCall*>(data);
    try {
      entered->body();
    } catch (const std::exception&) {  // Duktape's own unwinding is no std::exception, and passes
      entered->our_error = std::current_exception();
    }
    return 0;
  };
  refused_memory_ = false;
  Interpreter* outer = std::exchange(running, this);
  const duk_int_t status = duk_safe_call(context_, enter, &call, 0, 1);
  running = outer;
  std::optional<ScriptError> error;
  if (status != DUK_EXEC_SUCCESS) error = to_script_error(*this);
  duk_pop(context_);
  if (isolation && !isolation->breach().empty()) throw IsolationBreach(isolation->breach());
  if (call.our_error) std::rethrow_exception(call.our_error);
  if (!error) return;
  options.interrupt.check();
  const std::string_view message = error->what();
  if (refused_memory_ && (message.ends_with("alloc failed") || message.starts_with("DoubleError"))) {
    fail(ErrorCode::ExceededMemoryLimit, "JavaScript used more than its memory limit of {} MiB",
         options.memory_limit >> 20);
  }
  throw *std::move(error);
}

void* Interpreter::retain() {
  assert(duk_get_top(context_) > 0);
  void* pointer = duk_require_heapptr(context_, -1);
  duk_push_heap_stash(context_);
  duk_swap_top(context_, -2);
  duk_put_prop_index(context_, -2, retained_++);
  duk_pop(context_);
  return pointer;
}

void Interpreter::push_evaluated(std::unique_ptr<Tree> (*parse)(std::string), std::string source,
                                 const std::string& name) {
  try {
    const std::unique_ptr<Tree> tree = parse(std::move(source));
    scripts_.push_back({name, lower(*tree, constants_)});
    // A later script may declare a name again, so that the same text can be pasted twice.
    for (const Binding* global : tree->script->declares) {
      if (global->kind == Binding::Kind::Const) {
        constants_.insert(global->name);
      } else {
        constants_.erase(global->name);
      }
    }
  } catch (const SyntaxError& error) {
    throw ScriptError(error.code(), fmt::format("SyntaxError: {}", error.what()), name, error.location());
  }
  const std::string code = std::move(scripts_.back().lowered.code);
  push_text(context_, fmt::format("{}{}", script_prefix, scripts_.size() - 1));
  duk_compile_lstring_filename(context_, 0, code.data(), code.size());
  duk_push_global_object(context_);
  duk_call_method(context_, 0);
}

SourcePlace Interpreter::place_of(duk_idx_t index, duk_uint_t line) {
  if (line == 0) return {};
  duk_get_prop_literal(context_, index, "fileName");
  const std::string_view file = duk_get_string_default(context_, -1, "");
  const auto number = static_cast<std::size_t>(
      file.starts_with(script_prefix) ? parse_integer(file.substr(script_prefix.size())).value_or(-1) : -1);
  duk_pop(context_);
  if (number >= scripts_.size() || line > scripts_[number].lowered.origins.size()) return {};
  return {&scripts_[number], scripts_[number].lowered.origins[line - 1]};
}

void define_hidden(duk_context* context, std::string_view name) {
  push_text(context, name);
  duk_swap_top(context, -2);
  duk_def_prop(context, -3, DUK_DEFPROP_HAVE_VALUE | DUK_DEFPROP_ATTR_WC);
}

}  // namespace docfold::js
