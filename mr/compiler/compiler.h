#pragma once

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "mr/compiler/compile.h"
#include "mr/runtime/builtins/builtins.h"

namespace docfold::mr::compiler {

using namespace runtime;

/// One walk over the core tree, which turns each node into a closure over those of its children. It throws Refusal at
/// anything that it does not know to be pure and exact. Use it through compile.h.
class Compiler {
 public:
  Compiler(const JobPlan& plan, Globals& globals) : plan_(plan), globals_(globals), effects_(plan.assumed) {}

  Executable compile(const FunctionPlan& planned) &&;
  Executable compile_kernels(const FunctionPlan& planned, const BatchPlan& batch) &&;

 private:
  /// A place in the frame that is `hops` functions out, or among the machine's globals.
  struct VariablePlace {
    std::size_t slot = 0;
    std::size_t hops = 0;
    bool global = false;

    JsValue& operator()(Machine& machine, Frame frame) const {
      if (global) return machine.globals[slot];
      for (std::size_t hop = 0; hop < hops; ++hop) frame = frame[0].environment();
      return frame[slot];
    }
  };

  /// Where a `break` or a `continue` can go.
  struct JumpTarget {
    const Node* node;
    Flow on_break;
    Flow on_continue;
  };

  /// A function that is being compiled, with the callbacks that share its frame.
  struct FrameLayout {
    FrameLayout* outer;
    const js::Tree* tree;
    /// Whether it cannot be called once the block that made it has ended.
    bool ends_with_block = false;
    std::size_t frame_size = 1;
    /// By Binding, or by function for its `this`. The flag says that the slot is reused while the frame lives.
    std::unordered_map<const void*, std::pair<std::size_t, bool>> slots = {};
  };

  /// The innermost function, whether or not it has a frame.
  struct OpenFunction {
    const Node* node = nullptr;
    const Node* this_owner = nullptr;
    CompiledFunction* function = nullptr;
    std::vector<JumpTarget> targets = {};
  };

  /// Evaluates a list of arguments or items, with spreads.
  class List;

  template <class Result, class Lambda>
  const Runnable<Result>* make_closure(Lambda lambda) {
    class LambdaClosure final : public Runnable<Result> {
     public:
      explicit LambdaClosure(Lambda body) : body_(std::move(body)) {}
      Result run(Machine& machine, Frame frame) const override { return body_(machine, frame); }

     private:
      Lambda body_;
    };
    return static_cast<const LambdaClosure*>(
        program_.closures.emplace_back(std::make_unique<LambdaClosure>(std::move(lambda))).get());
  }
  ExpressionCode value_of(auto lambda) { return ExpressionCode(make_closure<JsValue>(std::move(lambda))); }
  StatementCode action_of(auto lambda) { return StatementCode(make_closure<Flow>(std::move(lambda))); }

  // compiler.cpp: functions and variables.
  void start(const FunctionPlan& planned);
  [[noreturn]] void refuse(const Node* at, std::string_view what) const;
  std::size_t function(const Node* node, bool inlined);
  void function_body(const Node* node, CompiledFunction& compiled);
  ExpressionCode closure(const Node* node, bool inlined);
  void declare(const Node* scope, bool reused);
  /// Has `body` start by marking the scope's variables that may be read too early.
  StatementCode with_checks(const Node* scope, StatementCode body);
  VariablePlace local(const void* key, const Node* at) const;
  /// For changing it. Nothing unless the node is a variable, or a field of a document that is kept in variables.
  std::optional<VariablePlace> variable(const Node* node);
  VariablePlace global(const Node* node);
  void helper(bson::ValueView code, const std::string& name);
  bool is_builtin(const Node* node) const;
  ExpressionCode read(const Node* node);
  ExpressionCode read(VariablePlace place, bool may_be_unset);
  ExpressionCode builtin_value(const Node* node);
  ExpressionCode constant(JsValue value);
  std::string_view keep(std::string text);

  // document.cpp: what only `map` does.
  /// The place among the program's fields, if the node is one.
  std::optional<std::size_t> field_number(const Node* node) const;
  VariablePlace field_place(std::size_t number) const;
  std::optional<ExpressionCode> document_read(const Node* node);
  ExpressionCode emit(const Node* node);
  ExpressionCode emitted(const Node* argument);

  // kernels.cpp
  CompiledKernel kernel(const Kernel& planned);
  CompiledKernel::Parameter kernel_variable(const Node* identifier);

  // expressions.cpp
  ExpressionCode expression(const Node* node);
  ExpressionCode string_literal(const Node* node);
  ExpressionCode regex_literal(const Node* node);
  ExpressionCode object_literal(const Node* node);
  ExpressionCode array_literal(const Node* node);
  ExpressionCode access(const Node* node);
  ExpressionCode key_of(const Node* access);
  ExpressionCode unary(const Node* node);
  ExpressionCode deletion(const Node* target);
  ExpressionCode binary(const Node* node);
  ExpressionCode instance_test(const Node* node);
  ExpressionCode equality(const Node* node);
  ExpressionCode comparison(const Node* node, auto holds);
  std::optional<ExpressionCode> constructor_test(const Node* node);
  ExpressionCode logical(const Node* node);
  ExpressionCode intrinsic(const Node* node);

  // assignments.cpp
  /// Calls `use` with the operator's function object, and returns what it returns.
  template <class Use>
  static ExpressionCode with_arithmetic(Operator op, const Use& use);
  ExpressionCode arithmetic(const Node* node);
  ExpressionCode assignment(const Node* node);
  ExpressionCode update(const Node* node);
  VariablePlace assignable(const Node* target, VariablePlace place);
  /// Reads the target, stores `change(machine, frame, old value)`, and gives the new value or the old.
  template <class Change>
  ExpressionCode modify(const Node* target, bool gives_old, Change change);

  // calls.cpp
  ExpressionCode call(const Node* node);
  ExpressionCode builtin_call(const Node* node);
  ExpressionCode method_call(const Node* node);
  List forwarded_arguments(const Node* node);
  ExpressionCode type_tag(const Node* subject);
  std::optional<ExpressionCode> borrowed_call(const Node* node);
  ExpressionCode invoke(const Node* at, const std::string& name, ExpressionCode object, List arguments, Tag required);
  /// `callee` says which of them, if any, is a callback that can share the frame.
  List list(Nodes nodes, Traits callee = Traits::unknown());
  ExpressionCode drained(const Node* iterator, std::size_t limit);
  /// The subject of a loop or a spread, which may be `x.keys()` or one of its kin.
  std::pair<ExpressionCode, IterationPart> iterable(const Node* node);

  // statements.cpp
  StatementCode statement(const Node* node);
  StatementCode sequence(Nodes nodes);
  StatementCode declaration(const Node* node);
  StatementCode if_statement(const Node* node);
  StatementCode loop(const Node* node, const JumpTarget& target);
  StatementCode for_in(const Node* node, const JumpTarget& target);
  StatementCode for_of(const Node* node, const JumpTarget& target);
  VariablePlace loop_variable(const Node* loop);
  StatementCode switch_statement(const Node* node);
  StatementCode breakable(const Node* node);
  JumpTarget enter_target(const Node* node);
  StatementCode jump(const Node* node);
  StatementCode try_statement(const Node* node);

  // pass_code.cpp
  StatementCode pass(const Node* node);
  SlotRange accumulators_of(const Node* pass);
  ExpressionCode accumulate(const Node* node);
  ExpressionCode pass_intrinsic(const Node* node);

  const JobPlan& plan_;
  Globals& globals_;
  const Effects& effects_;
  Executable program_;
  Role role_ = Role::Map;
  const Node* root_ = nullptr;
  FrameLayout* context_ = nullptr;
  OpenFunction current_;
  std::uint32_t next_flow_ = static_cast<std::uint32_t>(Flow::Return) + 1;
  std::unordered_map<std::string, std::size_t> global_slots_;
  /// Whether this is the body of a fold's pass, which also runs on values that have not been copied.
  bool in_fold_ = false;
  /// In a kernel: the expressions that have been worked out beforehand. Each has a slot, as a variable does.
  std::unordered_set<const Node*> inputs_;
  /// A batch's helpers, which are Unset until they are made.
  std::unordered_set<const Binding*> batch_helpers_;
  /// The functions whose FrameLayout `ends_with_block`.
  std::unordered_set<const Node*> block_helpers_;
  /// Names under which the job keeps functions in objects.
  Names own_methods_;
};

class Compiler::List {
 public:
  struct ListItem {
    ExpressionCode value;
    std::optional<IterationPart> spread = {};
  };

  explicit List(std::vector<ListItem> items, bool has_inlined = false)
      : items_(std::move(items)),
        fits_(items_.size() <= on_stack &&
              std::ranges::none_of(items_, [](const ListItem& item) { return item.spread.has_value(); })),
        has_inlined_(has_inlined) {}

  /// Whether one of them is a callback that only a builtin may be given.
  bool has_inlined() const { return has_inlined_; }

  JsValue to_array(Machine& machine, Frame frame) const;

  /// Calls `use` with the values.
  JsValue pass_to(Machine& machine, Frame frame, const auto& use) const {
    if (!fits_) return use(Arguments(to_array(machine, frame).as_array().slots(machine.arena)));
    std::array<JsValue, on_stack> values;
    for (std::size_t i = 0; i < items_.size(); ++i) values[i] = items_[i].value(machine, frame);
    return use(Arguments({values.data(), items_.size()}));
  }

 private:
  static constexpr std::size_t on_stack = 4;

  std::vector<ListItem> items_;
  bool fits_;
  bool has_inlined_;
};

}  // namespace docfold::mr::compiler
