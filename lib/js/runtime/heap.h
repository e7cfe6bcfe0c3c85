#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/function_ref.h"
#include "lib/base/interrupt.h"
#include "lib/bson/value.h"
#include "lib/js/standard/bson_library.h"
#include "lib/js/syntax/tree.h"

namespace docfold::js {

/// The most memory that one heap of a job, or one call in the compiled tier, may use.
inline constexpr std::size_t job_heap_limit = std::size_t{512} << 20;

/// An exception that a script did not catch, or a syntax error.
class ScriptError : public Error {
 public:
  ScriptError(ErrorCode code, const std::string& message, std::string script, std::optional<Location> location)
      : Error(code, message), script_(std::move(script)), location_(location) {}

  /// The innermost of the user's scripts that was running, and the place in it.
  const std::string& script() const { return script_; }
  const std::optional<Location>& location() const { return location_; }

 private:
  std::string script_;
  std::optional<Location> location_;
};

/// A call did something that `Heap::isolate_calls` rules out. The message is such as "it sets the global total".
class IsolationBreach : public Error {
 public:
  explicit IsolationBreach(const std::string& reason) : Error(ErrorCode::BadValue, reason) {}
};

/// The globals that isolated calls may assign, and whether they may print.
struct IsolationRules {
  /// A call may read these only once it has assigned them.
  std::vector<std::string> scratch = {};
  /// These keep their values from one call to the next.
  std::vector<std::string> carried = {};
  bool may_print = false;
};

struct HeapOptions {
  std::size_t memory_limit = job_heap_limit;
  Interrupt interrupt = {};
  /// Gets each line that a script prints. Without one, lines are dropped.
  std::function<void(std::string_view)> print = {};
  /// Makes it an error when `ObjectId(x)` or its kin, given no value, would make one up, and a breach when an isolated
  /// call draws on chance or the clock.
  bool repeatable = false;
  /// Lets `emit(key)` emit null.
  bool value_is_optional = false;
};

/// The top-level fields that a function reads from its document. Nothing means that it may read any.
using FieldList = std::optional<std::vector<std::string>>;

class Interpreter;

/// A JavaScript world: Duktape with our repairs, today's builtins and the BSON types. It can reach nothing outside
/// itself but what `define` gives it. Values cross as BSON, by copy.
///
/// Calls throw ScriptError, or Error when interrupted or out of memory; the heap stays usable. Use it from one thread
/// at a time.
class Heap {
 public:
  /// A function that `compile` has put on this heap.
  enum class Function : std::uintptr_t {};
  /// Appends its result's payload and returns the type. An Error that it throws reaches the script with its code.
  using HostFunction = std::function<bson::Type(BsonArguments, Buffer& out)>;

  explicit Heap(HeapOptions options);
  ~Heap();

  void set_interrupt(Interrupt interrupt);
  void define(std::string_view name, HostFunction function);
  /// Code, at any depth, becomes functions.
  void set_global(std::string_view name, bson::ValueView value);

  /// Errors call the script `name`. If `show` names a global function, it gets the value of the last statement.
  void run(std::string source, const std::string& name, std::string_view show = {});
  /// Runs code that is ours: errors in it are reported at the user's line that called it.
  void run_library(std::string_view source);
  /// The same in two steps. The bytecode is never checked, so it must come from this very build. Outside its functions
  /// the source must have no block that declares anything, since another process would generate the same names for it.
  std::string precompile(std::string_view source);
  void run_precompiled(std::string_view bytecode);
  /// Calls a global function, and appends its result, tagged.
  void call(std::string_view name, std::span<const bson::ValueView> arguments, Buffer& result);

  /// Takes any form of function that `parse_function` does.
  Function compile(std::string source, const std::string& name);

  /// From now on, a call of a Function throws IsolationBreach if it changes an object that exists now,
  /// be it a builtin or the global object, or breaks the rules. The heap is then of no further use.
  void isolate_calls(const IsolationRules& rules);

  /// Calls it on a document, and appends a tagged key and a tagged value for each `emit`.
  void map(Function function, bson::View document, const FieldList& fields, Buffer& emitted);
  /// Calls it with a key and the array of what `next` gives before a missing value. Appends the result, tagged.
  void reduce(Function function, bson::ValueView key, FunctionRef<bson::ValueView()> next, Buffer& result);
  /// Calls it with any arguments. Appends the result, tagged.
  void call(Function function, std::span<const bson::ValueView> arguments, Buffer& result);
  /// Calls it on a document, which is also the global `obj`, and tells whether the result is truthy.
  bool test(Function function, bson::View document);

 private:
  std::unique_ptr<Interpreter> interpreter_;
};

}  // namespace docfold::js
