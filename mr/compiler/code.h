#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mr/compiler/value.h"

/// What compiling makes. It never changes afterwards, so every thread's Machine can run it.
namespace docfold::mr::compiler {

class Machine;

/// A call's variables. Slot 0 leads to the frame of the function around it.
using Frame = Value*;
using Native = Value (*)(Machine& machine, Value self, Arguments arguments);

/// How a statement ends. Values above these are breaks and continues: see `Compiler::Target`.
enum class Flow : std::uint32_t { Next, Return };

class Closure {
 public:
  virtual ~Closure() = default;
};

template <class Result>
class Runnable : public Closure {
 public:
  virtual Result run(Machine& machine, Frame frame) const = 0;
};

/// An expression. Reading a local variable needs no call.
class Expression {
 public:
  Expression() = default;
  explicit Expression(const Runnable<Value>* closure) : closure_(closure) {}
  explicit Expression(std::size_t local_slot) : slot_(local_slot) {}

  Value operator()(Machine& machine, Frame frame) const {
    return closure_ == nullptr ? frame[slot_] : closure_->run(machine, frame);
  }

 private:
  const Runnable<Value>* closure_ = nullptr;
  std::size_t slot_ = 0;
};

class Statement {
 public:
  Statement() = default;
  explicit Statement(const Runnable<Flow>* closure) : closure_(closure) {}

  Flow operator()(Machine& machine, Frame frame) const { return closure_->run(machine, frame); }

 private:
  const Runnable<Flow>* closure_ = nullptr;
};

struct Function {
  /// For a builtin that is passed as a value. Nothing else is then set.
  Native native = nullptr;

  Statement body = {};
  /// Its variables, parameters first, are these slots of its frame.
  std::size_t first_slot = 1;
  std::size_t parameters = 0;
  std::size_t end_slot = 1;
  std::optional<std::size_t> this_slot = {};
  std::optional<std::size_t> rest_slot = {};
  /// For `arguments`, as an array.
  std::optional<std::size_t> arguments_slot = {};
  /// A callback that cannot outlive its builtin's call has no frame: its variables are in that of the code around it.
  bool inlined = false;
  std::size_t frame_size = 1;
  bool is_arrow = false;
  /// Whether a closure may hold on to its frame.
  bool frame_escapes = false;
};

/// One accumulator of a fold: see fold.h.
struct Accumulator {
  enum class Kind { Sum, Minimum, Maximum, Tally, Ordered };

  Kind kind;
  /// Reads it, and updates it with the machine's operand.
  Expression current;
  Statement apply;
};

/// A reducer's one pass over its values: see pass.h.
struct Pass {
  /// Runs once for each value, which is in `value_slot`. A reducer that only counts has none.
  bool has_body = false;
  Statement body = {};
  std::size_t value_slot = 0;
  /// By slot, from 1. Only a fold has any.
  std::vector<Accumulator> accumulators = {};
  bool is_fold = false;
  /// Whether its accumulators are sure not to overlap in ways that need their order.
  bool may_combine = false;
};

/// One of a job's functions, with the helpers that it calls.
struct Program {
  /// The first is the job's function.
  std::deque<Function> functions;
  std::vector<std::unique_ptr<Closure>> closures;
  /// What closures point to: names, strings and patterns.
  std::vector<std::shared_ptr<const void>> constants;

  /// By slot: a value from `scope`, or missing for a scratch variable.
  std::vector<bson::Value> globals;
  /// The function that each code value in those stands for.
  std::vector<std::pair<const char*, std::size_t>> functions_in_globals;

  /// For a map function that only uses fields of its document: their names. They follow its own variables in its frame.
  std::optional<std::vector<std::string>> fields;
  /// Whether it may change an object after emitting it.
  bool mutates = false;
  std::optional<Pass> pass;
};

}  // namespace docfold::mr::compiler
