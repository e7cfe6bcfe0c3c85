// Finds a reducer's passes over its values, in three steps.
//
// 1. Look for passes in code that runs at most once, and plan their rewrite without changing anything.
// 2. Count the uses of `values`. Each has to be part of that plan, or be `values.length` or `values[0]`.
// 3. Only then apply the plan. Nodes are rewritten where they stand, so a jump to a loop becomes a jump to the pass.
#include "mr/analysis/pass.h"

#include <algorithm>
#include <functional>

#include "mr/analysis/node_maker.h"

namespace docfold::mr {
namespace {

/// Calls `change` on each node from the top down. It returns true once it has dealt with the node and all below it.
void transform(Node* node, const auto& change) {
  if (node == nullptr || change(*node)) return;
  for (Node* child : node->children) transform(child, change);
}

/// What a pass goes over: `values`, `values.slice(1)`, or `values.map(value => …)`.
struct PassSource {
  double start = 0;
  /// The expression that `map` gives for each value, in which every identifier is that value.
  const Node* conversion = nullptr;
};

/// `for (i = start; i < values.length; i++)`
struct CountedLoop {
  Binding* index;
  double start;
};

class PassFinder {
 public:
  PassFinder(js::Tree& tree, const Effects& effects)
      : nodes_(tree), effects_(effects), reducer_(tree.function()), values_(reducer_->parameters()[1]->binding) {}

  std::optional<std::vector<Node*>> rewrite(std::size_t most) {
    Node* body = reducer_->body();
    if (js::contains(body, [this](const Node& node) { return changes_values(node); })) return std::nullopt;
    transform(body, [this](Node& node) { return plan_pass(node); });
    const auto is_at_hand = [this](const Node& node) { return is_count(node) || is_first(node); };
    if (planned_uses_ + js::count_nodes(body, is_at_hand) != count_uses(body, values_)) return std::nullopt;

    if (plans_.size() > most) return std::nullopt;
    std::vector<Node*> passes;
    for (const std::function<Node*()>& apply : plans_) passes.push_back(apply());
    transform(body, [&](Node& node) {
      if (!is_at_hand(node)) return false;
      node = *nodes_.intrinsic(is_count(node) ? Intrinsic::ValueCount : Intrinsic::FirstValue);
      return true;
    });
    return passes;
  }

 private:
  bool changes_values(const Node& node) const {
    const Node* target = node.assigned();
    return target != nullptr && (target->is_access() ? target->object() : target)->names(values_);
  }
  bool is_count(const Node& node) const { return node.is(Kind::Member, "length") && node.object()->names(values_); }
  bool is_first(const Node& node) const {
    return node.is(Kind::Index) && node.object()->names(values_) && is_number(node.key(), 0);
  }
  bool is_builtin(const Node* node, std::string_view path) const {
    return effects_.is_builtin(*node) && global_path(*node) == path;
  }

  // Step 1.

  /// Returns true if there is no pass to be found below the node.
  bool plan_pass(Node& node) {
    if (node.is(Kind::Function)) return true;
    if (node.is_loop()) {
      if (has_only_callbacks(&node) && !plan_for_of(node)) plan_indexed(node);
      return true;
    }
    if (node.is(Kind::Expression)) return plan_for_each(*node.expression());
    if (node.is(Kind::New)) return plan_set(node);
    if (node.is(Kind::Member, "length")) return plan_count(node);
    return node.is(Kind::Call) && (plan_reduce(node) || plan_sum(node) || plan_extreme(node));
  }

  /// `uses` is how many uses of `values` the plan takes care of. `apply` returns the pass.
  bool planned(std::size_t uses, std::function<Node*()> apply) {
    planned_uses_ += uses;
    plans_.push_back(std::move(apply));
    return true;
  }

  /// Whether a literal callback's body can stand in the reducer itself.
  bool can_inline(const Node* callback, std::size_t most_parameters) const {
    if (!is_anonymous_function(callback) || callback->uses_this || callback->strict != reducer_->strict) return false;
    const Nodes parameters = callback->parameters();
    if (parameters.size() > most_parameters || has_rest_parameter(*callback)) return false;
    if (parameters.size() == 2 && parameters[0]->binding == parameters[1]->binding) return false;
    // A `return` becomes an assignment and a jump, and a `finally` would run after them and see the result early.
    const auto has_finally = [](const Node& node) { return node.is(Kind::Try) && node.finalizer() != nullptr; };
    return has_only_callbacks(callback->body()) && !js::contains(callback, has_finally) &&
           !uses_variable(*callback, Binding::Kind::Arguments) &&
           std::ranges::none_of(callback->declares, &Binding::checked);
  }

  /// The callback's result, if working it out for each value as it comes, and not for all at first, makes no
  /// difference.
  const Node* inert_conversion(const Node* callback) const {
    if (!can_inline(callback, 1) || callback->parameters().empty() || callback->statements().size() != 1)
      return nullptr;
    const Node* only = callback->statements().front();
    if (!only->is(Kind::Return)) return nullptr;
    const auto is_active = [value = callback->parameters().front()->binding](const Node& node) {
      return node.assigned() != nullptr || node.is(Kind::Call) || node.is(Kind::Function) ||
             (node.is(Kind::Identifier) && !node.names(value));
    };
    return js::contains(only, is_active) ? nullptr : only->expression();
  }

  std::optional<PassSource> source_of(const Node* node) const {
    if (node->names(values_)) return PassSource{};
    const bool slices = is_method_call(*node, "slice", 1) && is_number(node->argument(0), 1);
    const Node* conversion = is_method_call(*node, "map", 1) ? inert_conversion(node->argument(0)) : nullptr;
    if ((!slices && conversion == nullptr) || !node->callee()->object()->names(values_)) return std::nullopt;
    return PassSource{slices ? 1.0 : 0.0, conversion};
  }

  /// Whether the variable matters only within the loop.
  bool is_private(const Binding* variable, const Node& loop) const {
    if (variable->checked || count_uses(reducer_->body(), variable) != count_uses(&loop, variable)) return false;
    return !variable->is_global() || (effects_.scratch.contains(variable->name) &&
                                      !effects_.named_by_helpers.contains(variable->name) && !reducer_->strict);
  }

  bool plan_for_of(Node& loop) {
    if (!loop.is(Kind::ForOf) || !loop.head()->is(Kind::Declare)) return false;
    const std::optional<PassSource> source = source_of(loop.subject());
    Binding* value = loop.variable()->binding;
    if (!source || source->conversion != nullptr || !is_private(value, loop)) return false;
    return planned(1,
                   [this, &loop, value, start = source->start] { return turn_into_pass(loop, value, nullptr, start); });
  }

  /// The loop may also keep the length in a variable: `for (var i = 0, n = values.length; i < n; i++)`.
  std::optional<CountedLoop> as_counted(const Node& loop) const {
    if (loop.is(Kind::ForIn) && loop.subject()->names(values_)) return CountedLoop{loop.variable()->binding, 0};
    if (!loop.is(Kind::For) || loop.start() == nullptr || loop.test() == nullptr || loop.step() == nullptr) return {};
    const Nodes setup = loop.start()->children;
    const Node* first = setup.empty() ? nullptr : setup.front();
    if (first == nullptr || setup.size() > 2 || !(first->is(Kind::Declarator) || first->is_plain_assignment()))
      return {};
    Binding* index = first->target()->binding;
    if (index == nullptr || index->kind == Binding::Kind::Const) return {};
    if (!is_number(first->value(), 0) && !is_number(first->value(), 1)) return {};
    if (!loop.test()->is(Kind::Binary, Operator::Less) || !loop.test()->left()->names(index)) return {};
    if (!steps_by_one(*loop.step(), index)) return {};

    const Node* limit = loop.test()->right();
    if (setup.size() == 2) {
      const Binding* length = setup[1]->target()->binding;
      if (!limit->names(length) || count_uses(reducer_->body(), length) != 2) return {};
      limit = setup[1]->value();
    }
    if (limit == nullptr || !is_count(*limit)) return {};
    return CountedLoop{index, first->value()->number};
  }

  static bool steps_by_one(const Node& step, const Binding* index) {
    const bool adds_one = step.is(Kind::Update, Operator::Increment) ||
                          (step.is(Kind::Assign, Operator::Add) && is_number(step.value(), 1));
    return adds_one && step.target()->names(index);
  }

  bool plan_indexed(Node& loop) {
    const std::optional<CountedLoop> counted = as_counted(loop);
    if (!counted || !is_private(counted->index, loop)) return false;
    const auto assigns_index = [index = counted->index](const Node& node) {
      return node.assigned() != nullptr && node.assigned()->names(index);
    };
    if (js::contains(loop.body(), assigns_index)) return false;
    const auto is_current = [this, index = counted->index](const Node& node) {
      return node.is(Kind::Index) && node.object()->names(values_) && node.key()->names(index);
    };
    const std::size_t reads = js::count_nodes(loop.body(), is_current);
    const bool needs_index = count_uses(loop.body(), counted->index) > reads;
    const bool by_name = loop.is(Kind::ForIn);
    if (needs_index && by_name) return false;  // the index would be a string
    return planned(reads + (by_name ? 1 : 0), [=, this, &loop] {
      Binding* value = nodes_.new_variable();
      transform(loop.body(), [&](Node& node) {
        if (!is_current(node)) return false;
        node = *nodes_.name(value);
        return true;
      });
      return turn_into_pass(loop, value, needs_index ? counted->index : nullptr, counted->start);
    });
  }

  bool plan_for_each(Node& call) {
    if (!is_method_call(call, "forEach", 1)) return false;
    const std::optional<PassSource> source = source_of(call.callee()->object());
    Node* callback = call.argument(0);
    // After `slice(1)`, the callback's index is not that of the pass.
    if (!source || source->conversion != nullptr || !can_inline(callback, source->start == 0 ? 2 : 1)) return false;
    return planned(1, [=, this, &call] {
      Binding* index = callback->parameters().size() > 1 ? parameter(*callback, 1) : nullptr;
      call = *make_pass(parameter(*callback, 0), index, callback->body(), source->start);
      call.declares = callback->declares;
      replace_returns(call, [this](Node* result) {
        return result != nullptr ? nodes_.statement(result) : nodes_.make(Kind::Block);
      });
      return &call;
    });
  }

  bool plan_reduce(Node& call) {
    if (!is_method_call(call, "reduce", 1) && !is_method_call(call, "reduce", 2)) return false;
    const std::optional<PassSource> source = source_of(call.callee()->object());
    Node* callback = call.argument(0);
    Node* initial = call.argument(1);
    if (!source || (source->start != 0 && initial == nullptr) || !can_inline(callback, 2)) return false;
    if (source->conversion != nullptr && may_change_values(call)) return false;
    return planned(1, [=, this, &call] {
      Binding* total = parameter(*callback, 0);
      Binding* value = parameter(*callback, 1);
      if (std::erase(callback->declares, total) > 0) reducer_->declares.push_back(total);
      Node* pass = make_pass(value, nullptr, callback->body(), initial != nullptr ? source->start : 1);
      pass->declares = callback->declares;
      replace_returns(*pass, [&](Node* result) {
        if (result != nullptr && result->names(total)) return nodes_.make(Kind::Block);
        return nodes_.statement(assign(total, result != nullptr ? result : nodes_.make(Kind::Undefined)));
      });
      if (source->conversion != nullptr) {
        std::vector<Node*>& statements = pass->body()->children;
        statements.insert(statements.begin(), nodes_.statement(assign(value, item(*source, *nodes_.name(value)))));
      }
      std::vector<Node*> steps = {assign(total, initial != nullptr ? initial : first_item(*source))};
      if (Node* copy = update_in_place(*pass, total)) steps.push_back(copy);
      steps.insert(steps.end(), {pass, nodes_.name(total)});
      call = *nodes_.make(Kind::Sequence, std::move(steps));
      return pass;
    });
  }

  bool may_change_values(const Node& code) const {
    const auto calls_own_function = [this](const Node& node) {
      return node.is_call() && !effects_.traits_of(*node.callee()).is_known();
    };
    return may_mutate(code) || js::contains(&code, calls_own_function);
  }

  /// `Array.sum(values)` and `Array.avg(values)`.
  bool plan_sum(Node& call) {
    const bool averages = is_builtin(call.callee(), "Array.avg");
    if (call.arguments().size() != 1 || !(averages || is_builtin(call.callee(), "Array.sum"))) return false;
    const std::optional<PassSource> source = source_of(call.argument(0));
    if (!source || source->start != 0) return false;
    return planned(1, [=, this, &call] {
      Binding* total = nodes_.new_variable();
      Binding* value = nodes_.new_variable();
      Node* added = nodes_.intrinsic(Intrinsic::AddToSum, {nodes_.name(total), item(*source, *nodes_.name(value))});
      Node* pass = make_pass(value, nullptr, nodes_.statement(assign(total, added)), 1);
      Node* result = nodes_.name(total);
      if (averages) result = nodes_.intrinsic(Intrinsic::MeanOfSum, {result});
      call = *nodes_.make(Kind::Sequence, {assign(total, first_item(*source)), pass, result});
      return pass;
    });
  }

  /// `Math.max(...values)` and `Math.max.apply(null, values)`, and the same with `min`.
  bool plan_extreme(Node& call) {
    const bool applies =
        is_method_call(call, "apply", 2) && (call.argument(0)->is(Kind::Null) || is_builtin(call.argument(0), "Math"));
    const bool spreads = call.arguments().size() == 1 && call.argument(0)->is(Kind::Spread);
    Node* pick = applies ? call.callee()->object() : call.callee();
    if (!(applies || spreads) || !(is_builtin(pick, "Math.min") || is_builtin(pick, "Math.max"))) return false;
    const std::optional<PassSource> source = source_of(applies ? call.argument(1) : call.argument(0)->operand());
    if (!source) return false;
    return planned(1, [=, this, &call] {
      Binding* best = nodes_.new_variable();
      Binding* value = nodes_.new_variable();
      Node* better = nodes_.make(Kind::Call, {pick, nodes_.name(best), item(*source, *nodes_.name(value))});
      Node* pass = make_pass(value, nullptr, nodes_.statement(assign(best, better)), source->start);
      call = *nodes_.make(Kind::Sequence, {assign(best, nodes_.make(Kind::Call, {pick})), pass, nodes_.name(best)});
      return pass;
    });
  }

  /// `new Set(values)`
  bool plan_set(Node& call) {
    const bool makes_set = is_builtin(call.callee(), "Set") && call.arguments().size() == 1;
    const std::optional<PassSource> source = makes_set ? source_of(call.argument(0)) : std::nullopt;
    if (!source) return false;
    return planned(1, [=, this, &call] {
      Binding* set = nodes_.new_variable();
      Binding* value = nodes_.new_variable();
      Node* add = nodes_.make(Kind::Call, {nodes_.member(nodes_.name(set), "add"), item(*source, *nodes_.name(value))});
      Node* pass = make_pass(value, nullptr, nodes_.statement(add), source->start);
      call =
          *nodes_.make(Kind::Sequence, {assign(set, nodes_.make(Kind::New, {call.callee()})), pass, nodes_.name(set)});
      return pass;
    });
  }

  /// `values.filter(value => …).length`
  bool plan_count(Node& length) {
    const Node& call = *length.object();
    const bool filters = is_method_call(call, "filter", 1) && call.callee()->object()->names(values_);
    const Node* test = filters ? inert_conversion(call.argument(0)) : nullptr;
    if (test == nullptr) return false;
    return planned(1, [=, this, &length] {
      Binding* count = nodes_.new_variable();
      Binding* value = nodes_.new_variable();
      Node* increase = nodes_.statement(nodes_.assign(nodes_.name(count), nodes_.number(1), Operator::Add));
      Node* body = nodes_.make(Kind::If, {substitute(test, *nodes_.name(value)), increase, nullptr});
      Node* pass = make_pass(value, nullptr, body, 0);
      length = *nodes_.make(Kind::Sequence, {assign(count, nodes_.number(0)), pass, nodes_.name(count)});
      return pass;
    });
  }

  // Step 3.

  /// `total = {a: total.a + value.a, …}` makes a new total at each step. If each member needs only its own old value,
  /// one new total will do, whose members are then accumulators. This rewrites the body so, and returns what makes it.
  Node* update_in_place(Node& pass, Binding* total) const {
    std::vector<Node*>& statements = pass.body()->children;
    const Node* last = statements.back()->is(Kind::Expression) ? statements.back()->expression() : nullptr;
    if (last == nullptr || !last->is_plain_assignment() || !last->target()->names(total)) return nullptr;
    const Node* record = last->value();
    if (!record->is(Kind::Object) || !has_fixed_names(*record) || may_change_values(*record)) return nullptr;
    if (count_uses(pass.body(), total) != count_uses(last, total) ||
        js::contains(&pass, [](const Node& node) { return node.is(Kind::Function) || node.jump_target != nullptr; })) {
      return nullptr;
    }

    std::vector<Node*> updates;
    Node* copy = nodes_.make(Kind::Object);
    for (const Node* member : record->members()) {
      const auto own = [&] { return nodes_.member(nodes_.name(total), member->key()->text); };
      const auto is_own = [&](const Node& node) {
        return node.is(Kind::Member, member->key()->text) && node.object()->names(total);
      };
      const auto sets_total = [total](const Node& node) { return node.assigned() && node.assigned()->names(total); };
      if (js::count_nodes(member, is_own) != count_uses(member, total) || js::contains(member, sets_total))
        return nullptr;
      copy->children.push_back(nodes_.make(Kind::Property, {member->key(), own()}));
      if (!is_own(*member->value())) updates.push_back(nodes_.statement(nodes_.assign(own(), member->value())));
    }
    statements.pop_back();
    statements.append_range(updates);
    Node* count = nodes_.intrinsic(Intrinsic::ValueCount);
    Node* has_steps = nodes_.operation(Kind::Binary, Operator::Greater, {count, nodes_.number(pass.number)});
    return nodes_.operation(Kind::Logical, Operator::And, {has_steps, assign(total, copy)});
  }

  Node* assign(Binding* variable, Node* value) const { return nodes_.assign(nodes_.name(variable), value); }

  Binding* parameter(const Node& callback, std::size_t position) const {
    return position < callback.parameters().size() ? callback.parameters()[position]->binding : nodes_.new_variable();
  }

  Node* make_pass(Binding* value, Binding* index, Node* body, double start) const {
    Node* pass = nodes_.make(Kind::Pass, {nodes_.name(value), index != nullptr ? nodes_.name(index) : nullptr, body});
    pass->number = start;
    return pass;
  }

  Node* turn_into_pass(Node& loop, Binding* value, Binding* index, double start) const {
    Node* pass = make_pass(value, index, loop.body(), start);
    pass->declares = loop.declares;
    loop = *pass;
    return &loop;
  }

  /// Makes a callback's body fit to be that of the pass. `on_return` gives the statement for each value that it
  /// returns.
  void replace_returns(Node& pass, const std::function<Node*(Node*)>& on_return) const {
    std::vector<Node*>& statements = pass.body()->children;
    if (statements.empty() || !statements.back()->is(Kind::Return))
      statements.push_back(nodes_.make(Kind::Return, {nullptr}));
    transform(pass.body(), [&](Node& node) {
      if (!node.is(Kind::Return)) return node.is(Kind::Function);
      Node* effect = on_return(node.expression());
      Node* next_value = nodes_.make(Kind::Continue);
      next_value->jump_target = &pass;
      node = &node == statements.back() ? *effect : *nodes_.make(Kind::Block, {effect, next_value});
      return true;
    });
  }

  /// The item of the source that a value stands for.
  Node* item(const PassSource& source, const Node& value) const {
    return source.conversion != nullptr ? substitute(source.conversion, value) : nodes_.copy(value);
  }

  Node* first_item(const PassSource& source) const { return item(source, *nodes_.intrinsic(Intrinsic::FirstValue)); }

  /// A copy of the expression with `value` in the place of every identifier.
  Node* substitute(const Node* expression, const Node& value) const {
    if (expression == nullptr) return nullptr;
    if (expression->is(Kind::Identifier)) return nodes_.copy(value);
    Node* copied = nodes_.copy(*expression);
    for (Node*& child : copied->children) child = substitute(child, value);
    return copied;
  }

  NodeMaker nodes_;
  const Effects& effects_;
  Node* reducer_;
  const Binding* values_;
  std::size_t planned_uses_ = 0;
  std::vector<std::function<Node*()>> plans_;
};

}  // namespace

std::optional<std::vector<Node*>> rewrite_as_passes(js::Tree& reducer, const Effects& effects, std::size_t most) {
  const Node& function = *reducer.function();
  if (uses_variable(function, Binding::Kind::OwnName) || uses_variable(function, Binding::Kind::Arguments) ||
      has_rest_parameter(function)) {
    return std::nullopt;
  }
  if (function.parameters().size() < 2) return std::vector<Node*>();
  return PassFinder(reducer, effects).rewrite(most);
}

}  // namespace docfold::mr
