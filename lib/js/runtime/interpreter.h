#pragma once

#include <array>
#include <deque>

#include "lib/js/runtime/duk.hpp"
#include "lib/js/runtime/heap.h"
#include "lib/js/runtime/isolation.h"
#include "lib/js/runtime/regexp.h"
#include "lib/js/syntax/lower.h"

/// What the files of the runtime share. Nothing outside this folder includes it.
namespace docfold::js {

struct Script {
  std::string name;
  Lowered lowered;
};

/// A point in one of the user's scripts.
struct SourcePlace {
  const Script* script = nullptr;
  Origin origin = {};
};

/// A Duktape heap and the state that its native functions need.
class Interpreter {
 public:
  explicit Interpreter(HeapOptions heap_options);
  Interpreter(const Interpreter&) = delete;
  ~Interpreter();

  static Interpreter& of(duk_context* context);
  duk_context* context() const { return context_; }

  /// The only way in: runs `body`, restores the value stack, and turns what a script throws into an Error.
  void protect(FunctionRef<void()> body);

  /// Keeps the object on top of the stack alive, pops it, and returns a pointer for duk_push_heapptr.
  void* retain();

  /// Parses, lowers and runs the text, and pushes its value.
  void push_evaluated(std::unique_ptr<Tree> (*parse)(std::string), std::string source, const std::string& name);

  /// The place that a line of the function at `index` stands for. It has no script unless the function is the user's.
  SourcePlace place_of(duk_idx_t index, duk_uint_t line);

  HeapOptions options;
  std::unique_ptr<Isolation> isolation;
  RegExpState regexps;
  std::deque<Heap::HostFunction> host_functions;
  /// By BSON type: the prototype of its wrappers, or for MinKey and MaxKey the value itself.
  std::array<void*, 256> prototypes{};
  void* date_constructor = nullptr;
  void* regex_constructor = nullptr;
  void* reference_prototype = nullptr;
  /// Where `emit` writes. Null outside `map`.
  Buffer* emitted = nullptr;
  /// Where the last value that was not an Error was thrown.
  SourcePlace last_throw;

 private:
  static void* reallocate(void* self, void* memory, duk_size_t size);

  std::deque<Script> scripts_;
  std::set<std::string> constants_;
  std::size_t allocated_ = 0;
  bool refused_memory_ = false;
  bool refused_last_ = false;
  duk_uarridx_t retained_ = 0;
  duk_context* context_ = nullptr;
};

/// Holds a wrapper's tagged BSON. Scripts cannot see it.
inline constexpr char wrapped_key[] = DUK_HIDDEN_SYMBOL("bson");

// to_script.cpp

void push_text(duk_context* context, std::string_view utf8);
/// An int32 becomes a number. `script_name` asks that code become functions, and names them in errors.
void push_value(Interpreter& interpreter, bson::ValueView value, const std::string* script_name = nullptr);
void push_fields(Interpreter& interpreter, bson::View document, const std::vector<std::string>& names);
/// Pushes an object that only carries the value.
void push_wrapper(Interpreter& interpreter, bson::ValueView value);
/// Makes the object on top of the stack stand for the value.
void wrap(duk_context* context, bson::ValueView value);

// from_script.cpp

/// The string at `index`, after converting the value there in place, in Duktape's own encoding.
std::string_view raw_text(duk_context* context, duk_idx_t index);
/// The same as UTF-8.
std::string text_at(duk_context* context, duk_idx_t index);
void append_tagged(Interpreter& interpreter, duk_idx_t index, Buffer& out);
/// Missing unless the value at `index` is a wrapper.
bson::ValueView wrapped_value(duk_context* context, duk_idx_t index);
std::optional<std::string_view> source_of(Interpreter& interpreter, duk_idx_t function_index);

// errors.cpp

/// Has errors say where they happened in the user's own text.
void install_error_hooks(Interpreter& interpreter);
/// Pushes a JavaScript error for ours.
void push_error(duk_context* context, const Error& error);
/// The thrown value on top of the stack, as ours.
ScriptError to_script_error(Interpreter& interpreter);

// regexp.cpp

void install_regexps(Interpreter& interpreter);
/// Pushes a RegExp that also carries the BSON. If JavaScript lacks its syntax or an option, only matching with it
/// fails.
void push_regexp(duk_context* context, bson::ValueView stored);

// repairs.cpp, locales.cpp and bindings.cpp

/// Pushes a global constructor, and then its prototype.
void push_prototype(duk_context* context, const char* constructor);
void install_repairs(Interpreter& interpreter);
void install_locales(Interpreter& interpreter);
void install_bindings(Interpreter& interpreter);
void define_host_function(Interpreter& interpreter, std::string_view name, Heap::HostFunction function);

/// Every native function goes through this, because Duktape would hide our exceptions behind a vague TypeError.
template <duk_ret_t (*Native)(duk_context*)>
duk_ret_t guarded(duk_context* context) {
  try {
    return Native(context);
  } catch (const Error& error) {
    push_error(context, error);
  }
  return duk_throw(context);
}

/// Pops a value, and makes it a property, not enumerable, of the object below it.
void define_hidden(duk_context* context, std::string_view name);

/// Adds a native function to the object on top of the stack. `variant` comes back from duk_get_current_magic.
template <duk_ret_t (*Native)(duk_context*)>
void define_native(duk_context* context, std::string_view name, duk_idx_t arguments, std::size_t variant = 0) {
  duk_push_c_function(context, guarded<Native>, arguments);
  duk_set_magic(context, -1, static_cast<duk_int_t>(variant));
  define_hidden(context, name);
}

/// The same for a getter.
template <duk_ret_t (*Native)(duk_context*)>
void define_getter(duk_context* context, std::string_view name, std::size_t variant = 0) {
  push_text(context, name);
  duk_push_c_function(context, guarded<Native>, 0);
  duk_set_magic(context, -1, static_cast<duk_int_t>(variant));
  duk_def_prop(context, -3, DUK_DEFPROP_HAVE_GETTER | DUK_DEFPROP_SET_CONFIGURABLE);
}

inline std::size_t current_variant(duk_context* context) {
  return static_cast<std::size_t>(duk_get_current_magic(context));
}

}  // namespace docfold::js
