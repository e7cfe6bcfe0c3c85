#pragma once

#include <array>
#include <map>

#include "lib/base/interrupt.h"
#include "lib/js/runtime/heap.h"
#include "mr/compiler/bridge.h"
#include "mr/compiler/code.h"
#include "mr/compiler/operators.h"
#include "mr/compiler/strings.h"

namespace docfold::mr::compiler {

class PassRun;
class Folder;

/// A call that needs more is left to Duktape, which collects its garbage.
inline constexpr std::size_t arena_limit = std::size_t{256} << 20;

/// One thread's state for running one Program.
class Machine {
 public:
  struct Emit {
    /// A String, a Number or a Bson value.
    Value key;
    /// Plain, or else a Bson value of any type that holds the copy which `emit` made.
    Value value;
    bool copied;
    /// For whoever takes the emits.
    std::size_t key_end;
    std::uint64_t key_hash;
  };

  Machine(const Program& program, Interrupt interrupt);

  const Program& program() const { return program_; }

  /// Forgets the calls so far, with their emits and all the values that they made.
  void reset() {
    arena.reset();
    emits.clear();
    forget_place_in_string();
  }

  /// Calls the program's own function.
  Value call_root(Arguments arguments);
  /// Adds to `emits`.
  void call_map(bson::View document);

  Value call(Value callee, Value self, Arguments arguments) {
    require(callee.is(Tag::Function));
    const Function& function = *functions_[callee.code()];
    if (!function.inlined) return call_with_frame(function, callee.environment(), self, arguments);
    tick();
    return run(function, callee.environment(), self, arguments);
  }

  Value construct(Value callee, Arguments arguments);

  template <class... Values>
  Value call_with(Value callee, Value self, Values... arguments) {
    const std::array<Value, sizeof...(Values)> list = {arguments...};
    return call(callee, self, {list});
  }

  void emit(Value key, Value value) {
    const bool simple_key = key.is(Tag::Bson) || (key.is(Tag::Number) && !std::isnan(key.as_number())) ||
                            (key.is(Tag::String) && key.as_string().size() < most_plain_bytes);
    const bool copies = !value.is(Tag::Number) && ((program_.mutates && !value.is_primitive()) || !is_plain(value));
    require(emits.size() < most_emits);
    Emit& added = emits.emplace_back();
    added.key = simple_key ? key : copy_as_bson(key.is(Tag::Undefined) ? Value::null() : key);
    added.value = copies ? copy_as_bson(value) : value;
    added.copied = copies;
  }
  /// Whether a date is from `scope`, and so must not change. Objects and arrays there are frozen.
  bool is_given(Value value) const { return constants_.owns(value.identity()); }
  /// A heap of its own, which has run the library. It is made on the first call.
  js::Heap& heap_with(std::string_view library);

  /// Call it in every loop.
  void tick() { poll_.tick(); }
  const Interrupt& interrupt() const { return interrupt_; }
  /// A pattern that lasts as long as the machine does. Throws Error if it is not valid.
  const js::regex::Pattern& pattern(std::string_view source, std::string_view flags);

  Arena arena;
  std::vector<Value> globals;
  std::vector<Emit> emits;
  /// What the last `return` gave.
  Value result;

  /// While reducing: the pass that is under way. While mapping into a fold: where operands go.
  PassRun* pass = nullptr;
  Folder* folder = nullptr;
  /// What an accumulator's `apply` reads.
  Value operand;
  Value operand_name;

 private:
  static constexpr std::size_t most_emits = 1 << 22;

  Value run(const Function& function, Frame frame, Value self, Arguments arguments) {
    for (std::size_t i = 0; i < function.parameters; ++i) frame[function.first_slot + i] = arguments[i];
    for (std::size_t slot = function.first_slot + function.parameters; slot < function.end_slot; ++slot)
      frame[slot] = {};
    if (function.this_slot || function.rest_slot || function.arguments_slot)
      bind_rarities(function, frame, self, arguments);
    return function.body(*this, frame) == Flow::Return ? result : Value();
  }

  void start_call() {
    depth_ = 0;
    forget_place_in_string();
    for (const std::size_t slot : scratch_globals_) globals[slot] = Value::of(Tag::Unset);
  }

  void bind_rarities(const Function& function, Frame frame, Value self, Arguments arguments);
  Value call_with_frame(const Function& function, Frame environment, Value self, Arguments arguments);
  Value load_constant(bson::Value value);
  Value load_regex(bson::Value regex);
  Value copy_as_bson(Value value);

  const Program& program_;
  std::vector<const Function*> functions_;
  std::vector<std::size_t> scratch_globals_;
  Interrupt interrupt_;
  InterruptPoll poll_{interrupt_};
  std::optional<js::Heap> heap_;
  int depth_ = 0;
  std::vector<Value> root_frame_;
  Arena constants_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const js::regex::Pattern>> patterns_;
  Buffer scratch_;
};

}  // namespace docfold::mr::compiler
