#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "mr/combine/accumulator_kind.h"
#include "mr/runtime/value.h"

/// What compiling makes. It never changes afterwards, so every thread's Machine can run it.
namespace docfold::mr::runtime {

class Machine;

/// A call's variables. Slot 0 leads to the frame of the function around it.
using Frame = JsValue*;
using Native = JsValue (*)(Machine& machine, JsValue self, Arguments arguments);

/// How a statement ends. Values above these are breaks and continues: see `Compiler::JumpTarget`.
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
class ExpressionCode {
 public:
  ExpressionCode() = default;
  explicit ExpressionCode(const Runnable<JsValue>* closure) : closure_(closure) {}
  explicit ExpressionCode(std::size_t local_slot) : slot_(local_slot) {}

  JsValue operator()(Machine& machine, Frame frame) const {
    return closure_ == nullptr ? frame[slot_] : closure_->run(machine, frame);
  }

 private:
  const Runnable<JsValue>* closure_ = nullptr;
  std::size_t slot_ = 0;
};

/// A statement. One that is only an expression needs no call of its own.
class StatementCode {
 public:
  StatementCode() = default;
  explicit StatementCode(const Runnable<Flow>* closure) : closure_(closure) {}
  explicit StatementCode(ExpressionCode expression) : expression_(expression) {}

  Flow operator()(Machine& machine, Frame frame) const {
    if (closure_ != nullptr) return closure_->run(machine, frame);
    expression_(machine, frame);
    return Flow::Next;
  }

 private:
  const Runnable<Flow>* closure_ = nullptr;
  ExpressionCode expression_;
};

/// What is known about one call of `emit`, which spares copies of objects that nothing can change afterwards.
struct EmitSite {
  /// Whether the argument is an object literal.
  bool makes_key;
  bool makes_value;
  /// Whether it is the last thing that `map` does.
  bool ends_call;
};

/// `this.a`, or `this.a.b.c`.
struct InnerPath {
  /// Among the Executable's `fields`.
  std::size_t field;
  /// The names below that.
  std::vector<std::string> names;
};

struct CompiledFunction {
  /// For a builtin that is passed as a value. Nothing else is then set.
  Native native = nullptr;

  StatementCode body = {};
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

/// One accumulator of a fold: see mr/analysis/fold.h.
struct FoldAccumulator {
  AccumulatorKind kind;
  /// Reads it, and updates it with the machine's operand.
  ExpressionCode current;
  StatementCode apply;
  /// Sets it to the machine's operand. Only for a sum that no other accumulator can be or reach.
  std::optional<StatementCode> assign;
};

/// An operand that needs no code: a constant, the value itself, or one of its properties.
struct DirectOperand {
  std::size_t slot;
  std::optional<double> constant = {};
  std::optional<std::string> property = {};
};

/// The accumulators of one pass.
struct SlotRange {
  std::size_t first = 1;
  std::size_t last = 0;
  bool contains(std::size_t slot) const { return slot >= first && slot <= last; }
};

struct PassBody {
  /// Runs once for each value, which is in `value_slot`.
  StatementCode code;
  std::size_t value_slot;
};

/// A reducer's passes over its values: see mr/analysis/pass.h.
struct CompiledPass {
  /// A reducer that only counts has none.
  std::vector<PassBody> bodies = {};
  /// By slot, from 1. Only a fold has any.
  std::vector<FoldAccumulator> accumulators = {};
  /// If all that a fold's bodies do is hand over such operands, they stand for them on the map side.
  std::optional<std::vector<DirectOperand>> direct_operands = std::vector<DirectOperand>();
  /// See FoldPlan.
  std::vector<std::string> reserved_names = {};
};

/// A kernel of a BatchPlan. It runs in the frame of the Executable's first function.
struct CompiledKernel {
  /// A slot of that frame, or one of the machine's globals.
  struct Parameter {
    std::size_t slot;
    bool global;
  };
  ExpressionCode code;
  /// Its inputs, and then the variables that it reads.
  std::vector<Parameter> given;
  std::vector<Parameter> written;
};

/// One of a job's functions, with the helpers that it calls.
struct Executable {
  /// The first is the job's function.
  std::deque<CompiledFunction> functions;
  std::vector<std::unique_ptr<Closure>> closures;
  /// What closures point to: names, strings and patterns.
  std::vector<std::shared_ptr<const void>> constants;

  /// By slot: a value from `scope`, or missing for a scratch variable.
  std::vector<bson::ValueView> globals;
  /// The function that each code value in those stands for.
  std::vector<std::pair<const char*, std::size_t>> functions_in_globals;

  /// For a map function that only uses fields of its document: their names. They follow its own variables in its frame.
  std::optional<std::vector<std::string>> fields;
  std::vector<InnerPath> paths;
  bool assigns_fields = false;
  /// Whether it may change an object after emitting it.
  bool mutates = false;
  std::optional<CompiledPass> pass;
  /// One that was compiled from a BatchPlan has these, in the same order, and its first function has no body.
  std::vector<CompiledKernel> kernels;
};

}  // namespace docfold::mr::runtime
