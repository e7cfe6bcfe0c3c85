#pragma once

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "mr/compiler/builtins/builtins.h"
#include "mr/compiler/compile.h"
#include "mr/compiler/fold.h"
#include "mr/script/shapes.h"

namespace docfold::mr::compiler {

using js::Kind;
using js::Node;

/// One walk over the core tree, which turns each node into a closure over those of its children. It throws Refusal at
/// anything that it does not know to be pure and exact. Use it through compile.h.
class Compiler {
 public:
  Compiler(Globals& globals, const Effects& effects) : globals_(globals), effects_(effects) {}

  Program compile(js::Tree& tree, Role role) &&;

 private:
  /// A place in the frame that is `hops` functions out, or among the machine's globals.
  struct Variable {
    std::size_t slot = 0;
    std::size_t hops = 0;
    bool global = false;

    Value& operator()(Machine& machine, Frame frame) const {
      if (global) return machine.globals[slot];
      for (std::size_t hop = 0; hop < hops; ++hop) frame = frame[0].environment();
      return frame[slot];
    }
  };

  /// Where a `break` or a `continue` can go.
  struct Target {
    const Node* node;
    Flow on_break;
    Flow on_continue;
  };

  /// A function that is being compiled, with the callbacks that share its frame.
  struct Context {
    Context* outer;
    const js::Tree* tree;
    /// Whether it cannot be called once the block that made it has ended.
    bool ends_with_block = false;
    std::size_t frame_size = 1;
    /// By Binding, or by function for its `this`. The flag says that the slot is reused while the frame lives.
    std::unordered_map<const void*, std::pair<std::size_t, bool>> slots = {};
  };

  /// The innermost function, whether or not it has a frame.
  struct Current {
    const Node* node = nullptr;
    const Node* this_owner = nullptr;
    Function* function = nullptr;
    std::vector<Target> targets = {};
  };

  /// Evaluates a list of arguments or items, with spreads.
  class List;

  template <class Result, class Lambda>
  const Runnable<Result>* make_closure(Lambda lambda) {
    class Wrapped final : public Runnable<Result> {
     public:
      explicit Wrapped(Lambda body) : body_(std::move(body)) {}
      Result run(Machine& machine, Frame frame) const override { return body_(machine, frame); }

     private:
      Lambda body_;
    };
    return static_cast<const Wrapped*>(
        program_.closures.emplace_back(std::make_unique<Wrapped>(std::move(lambda))).get());
  }
  Expression value_of(auto lambda) { return Expression(make_closure<Value>(std::move(lambda))); }
  Statement action_of(auto lambda) { return Statement(make_closure<Flow>(std::move(lambda))); }

  // compiler.cpp: functions and variables.
  [[noreturn]] void refuse(const Node* at, std::string_view what) const;
  std::size_t function(const Node* node, bool inlined);
  void function_body(const Node* node, Function& compiled);
  Expression closure(const Node* node, bool inlined);
  void declare(const Node* scope, bool reused);
  /// Has `body` start by marking the scope's variables that may be read too early.
  Statement with_checks(const Node* scope, Statement body);
  Variable local(const void* key, const Node* at) const;
  /// Nothing unless the node is a variable, or a field of a document that is kept in variables.
  std::optional<Variable> variable(const Node* node);
  Variable global(const Node* node);
  bool is_builtin(const Node* node) const;
  Expression read(const Node* node);
  Expression builtin_value(const Node* node);
  Expression constant(Value value);
  std::string_view keep(std::string text);

  // expressions.cpp
  Expression expression(const Node* node);
  Expression string_literal(const Node* node);
  Expression regex_literal(const Node* node);
  Expression object_literal(const Node* node);
  Expression array_literal(const Node* node);
  Expression access(const Node* node);
  Expression unary(const Node* node);
  Expression binary(const Node* node);
  std::optional<Expression> constructor_test(const Node* node);
  Expression logical(const Node* node);
  Expression intrinsic(const Node* node);

  // assignments.cpp
  /// Calls `use` with the operator's function object, and returns what it returns.
  template <class Use>
  static Expression with_arithmetic(std::string_view name, const Use& use);
  Expression arithmetic(const Node* node);
  Expression assignment(const Node* node);
  Expression update(const Node* node);
  Variable assignable(const Node* target, Variable place);
  /// Reads the target, stores `change(machine, frame, old value)`, and gives the new value or the old.
  template <class Change>
  Expression modify(const Node* target, bool gives_old, Change change);

  // calls.cpp
  Expression call(const Node* node);
  Expression method_call(const Node* node);
  std::optional<Expression> borrowed_call(const Node* node);
  Expression invoke(const Node* at, const std::string& name, Expression object, List arguments, Tag required);
  List list(std::span<Node* const> nodes, std::size_t callback = 0);
  /// The subject of a loop or a spread, which may be `x.keys()` or one of its kin.
  std::pair<Expression, Projection> iterable(const Node* node);

  // statements.cpp
  Statement statement(const Node* node);
  Statement sequence(std::span<Node* const> nodes);
  Statement declaration(const Node* node);
  Statement if_statement(const Node* node);
  Statement loop(const Node* node, const Target& target);
  Statement for_in(const Node* node, const Target& target);
  Statement for_of(const Node* node, const Target& target);
  Variable loop_variable(const Node* loop);
  Statement switch_statement(const Node* node, const Target& target);
  Statement breakable(const Node* node);
  Target enter_target(const Node* node);
  Statement jump(const Node* node);
  Statement try_statement(const Node* node);

  // pass_code.cpp
  Statement pass(const Node* node);
  Expression pass_intrinsic(const Node* node);

  Globals& globals_;
  const Effects& effects_;
  Program program_;
  Role role_ = Role::Map;
  const Node* root_ = nullptr;
  Context* context_ = nullptr;
  Current current_;
  std::uint32_t next_flow_ = static_cast<std::uint32_t>(Flow::Return) + 1;
  std::unordered_map<std::string, std::size_t> global_slots_;
  std::optional<FoldPlan> fold_;
  /// The functions whose Context `ends_with_block`.
  std::unordered_set<const Node*> block_helpers_;
  /// Names under which the job keeps functions in objects.
  Names own_methods_;
};

class Compiler::List {
 public:
  struct Item {
    Expression value;
    std::optional<Projection> spread = {};
  };

  explicit List(std::vector<Item> items, bool has_inlined = false)
      : items_(std::move(items)),
        fits_(items_.size() <= on_stack &&
              std::ranges::none_of(items_, [](const Item& item) { return item.spread.has_value(); })),
        has_inlined_(has_inlined) {}

  /// Whether one of them is a callback that only a builtin may be given.
  bool has_inlined() const { return has_inlined_; }

  Value to_array(Machine& machine, Frame frame) const;

  /// Calls `use` with the values.
  Value pass_to(Machine& machine, Frame frame, const auto& use) const {
    if (!fits_) return use(Arguments(to_array(machine, frame).as_array().slots(machine.arena)));
    std::array<Value, on_stack> values;
    for (std::size_t i = 0; i < items_.size(); ++i) values[i] = items_[i].value(machine, frame);
    return use(Arguments({values.data(), items_.size()}));
  }

 private:
  static constexpr std::size_t on_stack = 4;

  std::vector<Item> items_;
  bool fits_;
  bool has_inlined_;
};

}  // namespace docfold::mr::compiler
