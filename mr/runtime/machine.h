#pragma once

#include <array>
#include <map>

#include "lib/base/interrupt.h"
#include "lib/js/runtime/heap.h"
#include "mr/runtime/bridge.h"
#include "mr/runtime/code.h"
#include "mr/runtime/column_values.h"
#include "mr/runtime/operators.h"
#include "mr/runtime/strings.h"

namespace docfold::mr::runtime {

class PassRun;

/// Where the updates of a fold's pass send their operands.
class OperandSink {
 public:
  /// `key` is a tally's.
  virtual void take(std::size_t slot, JsValue operand, JsValue key) = 0;

 protected:
  ~OperandSink() = default;
};

/// A call that needs more is left to Duktape, which collects its garbage.
inline constexpr std::size_t arena_limit = std::size_t{256} << 20;

/// One thread's state for running one Executable.
class Machine {
 public:
  struct Emit {
    /// A String, a Number, a Bson value or a record.
    JsValue key;
    /// Plain, or else a Bson value of any type that holds the copy which `emit` made.
    JsValue value;
    bool copied;
    /// For whoever takes the emits.
    std::size_t key_begin;
    std::size_t key_size;
    std::uint64_t key_hash;
  };

  Machine(const Executable& program, Interrupt interrupt);

  const Executable& program() const { return program_; }

  /// Forgets the calls so far, with their emits and all the values that they made. Until then, the bytes that they
  /// were given must stay as they are.
  void reset() {
    arena.reset();
    emits.clear();
  }

  /// Calls the program's own function.
  JsValue call_root(Arguments arguments);
  /// Adds to `emits`.
  void call_map(bson::View document);
  /// The same for a row of the columns that it was last given, which it borrows.
  void call_map(std::size_t row);
  void read_from(const ColumnValues& documents);
  /// A row's fields are Unset in the frame until they are used. This gives one of the program's `fields`.
  JsValue read_field(std::size_t number) {
    const ColumnValues* column = field_columns_[number];
    return column != nullptr ? column->read(arena, row_) : JsValue();
  }
  /// One of the program's `paths`, without the objects on the way. Unset unless the row has a constant there.
  JsValue read_path(std::size_t number) const {
    const ColumnValues* column = path_columns_[number];
    return column != nullptr ? column->read_constant(row_) : JsValue::of(Tag::Unset);
  }

  /// Forgets the batch before, and gives the frame in which the program's kernels run.
  Frame start_batch();

  JsValue call(JsValue callee, JsValue self, Arguments arguments) {
    require(callee.is(Tag::Function));
    const CompiledFunction& function = *functions_[callee.code()];
    if (!function.inlined) return call_with_frame(function, callee.environment(), self, arguments);
    tick();
    return run(function, callee.environment(), self, arguments);
  }

  JsValue construct(JsValue callee, Arguments arguments);

  template <class... Values>
  JsValue call_with(JsValue callee, JsValue self, Values... arguments) {
    const std::array<JsValue, sizeof...(Values)> list = {arguments...};
    return call(callee, self, {list});
  }

  [[gnu::always_inline]] void emit(JsValue key, JsValue value, EmitSite site) {
    const bool keeps_key = key.is(Tag::Bson) || (key.is(Tag::Number) && !std::isnan(key.as_number())) ||
                           (key.is(Tag::String) && key.as_string().size() < most_plain_bytes) ||
                           ((site.makes_key || !may_change(site)) && is_record(key));
    const bool keeps_value = value.is(Tag::Number) || ((site.makes_value || !may_change(site)) && is_record(value)) ||
                             ((value.is_primitive() || !may_change(site)) && is_plain(value));
    require(emits.size() < most_emits);
    Emit& added = emits.emplace_back();
    added.key = keeps_key ? key : copy_as_bson(key.is(Tag::Undefined) ? JsValue::null() : key);
    added.value = keeps_value ? value : copy_as_bson(value);
    added.copied = !keeps_value;
  }
  /// A heap of its own, which has run the library. It is made on the first call.
  js::Heap& heap_with(std::string_view library);

  /// Call it in every loop.
  void tick() { poll_.tick(); }
  const Interrupt& interrupt() const { return interrupt_; }
  /// A pattern that lasts as long as the machine does. Throws Error if it is not valid.
  const js::regex::Pattern& pattern(std::string_view source, std::string_view flags);

  CallArena arena;
  std::vector<JsValue> globals;
  std::vector<Emit> emits;
  /// What the last `return` gave.
  JsValue result;

  /// While reducing: the pass that is under way.
  PassRun* pass = nullptr;
  OperandSink* operands = nullptr;
  /// What an accumulator's `apply` reads.
  JsValue operand;
  JsValue tally_key;

 private:
  static constexpr std::size_t most_emits = 1 << 22;

  [[gnu::always_inline]] JsValue run(const CompiledFunction& function, Frame frame, JsValue self, Arguments arguments) {
    for (std::size_t i = 0; i < function.parameters; ++i) frame[function.first_slot + i] = arguments[i];
    for (std::size_t slot = function.first_slot + function.parameters; slot < function.end_slot; ++slot)
      frame[slot] = {};
    if (function.this_slot || function.rest_slot || function.arguments_slot)
      bind_rarities(function, frame, self, arguments);
    return function.body(*this, frame) == Flow::Return ? result : JsValue();
  }

  bool may_change(EmitSite site) const { return program_.mutates && !site.ends_call; }

  void start_call() {
    depth_ = 0;
    for (const std::size_t slot : scratch_globals_) globals[slot] = JsValue::of(Tag::Unset);
  }

  void bind_rarities(const CompiledFunction& function, Frame frame, JsValue self, Arguments arguments);
  JsValue call_with_frame(const CompiledFunction& function, Frame environment, JsValue self, Arguments arguments);
  JsValue load_constant(bson::ValueView value);
  JsValue load_regex(bson::ValueView regex);
  JsValue copy_as_bson(JsValue value);

  const Executable& program_;
  std::vector<const CompiledFunction*> functions_;
  std::vector<std::size_t> scratch_globals_;
  Interrupt interrupt_;
  InterruptPoll poll_{interrupt_};
  std::optional<js::Heap> heap_;
  int depth_ = 0;
  std::vector<JsValue> root_frame_;
  const ColumnValues* documents_ = nullptr;
  /// Null where no document has the field or the path.
  std::vector<const ColumnValues*> field_columns_;
  std::vector<const ColumnValues*> path_columns_;
  std::size_t row_ = 0;
  CallArena constants_;
  std::map<std::pair<std::string, std::string>, std::shared_ptr<const js::regex::Pattern>> patterns_;
  Buffer scratch_;
};

}  // namespace docfold::mr::runtime
