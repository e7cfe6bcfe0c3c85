// Proves, statement by statement, that a pass's body depends only on the value and touches only accumulators.
//
// An expression is an *operand* if it reads nothing but the value, constants, and temporaries that this same run of the
// body has certainly assigned. A statement is accepted if it is control flow over operands, or has the form of one of
// the known updates. Anything else ends the proof. The tree is changed only once all of it has been accepted.
#include "mr/analysis/fold.h"

#include <algorithm>
#include <unordered_set>

#include "lib/base/text.h"
#include "mr/analysis/contest.h"
#include "mr/analysis/fold_overlap.h"
#include "mr/analysis/node_maker.h"
#include "mr/analysis/tally.h"

namespace docfold::mr {
namespace {

constexpr std::size_t most_accumulators = 100;

/// The call in `list.indexOf(x) < 0`, `list.indexOf(x) === -1` or `!list.includes(x)`, or null.
const Node* search_that_fails(const Node& test) {
  if (test.is(Kind::Unary, Operator::Not))
    return is_method_call(*test.operand(), "includes", 1) ? test.operand() : nullptr;
  if (!test.is(Kind::Binary) || !is_method_call(*test.left(), "indexOf", 1)) return nullptr;
  const Node* bound = test.right();
  const bool is_minus_one = bound->is(Kind::Unary, Operator::Negate) && is_number(bound->operand(), 1);
  const bool fails = (test.op == Operator::Less && is_number(bound, 0)) ||
                     ((test.op == Operator::Equal || test.op == Operator::StrictEqual) && is_minus_one);
  return fails ? test.left() : nullptr;
}

class FoldFinder {
 public:
  FoldFinder(js::Tree& tree, const Effects& effects) : nodes_(tree), reducer_(*tree.function()), effects_(effects) {}

  std::optional<FoldPlan> rewrite(Nodes passes) && {
    for (const Node* pass : passes) {
      pass_ = pass;
      known_ = {pass->variable()->binding};
      if (pass->index() != nullptr || !accepts(pass->body())) return std::nullopt;
    }
    // To push onto an operand that has been stored would change the value that it came from.
    const auto is_stored = [this](const std::string& name) { return stored_in_.contains(name); };
    if (plan_.updates.size() > most_accumulators || std::ranges::any_of(added_to_, is_stored)) return std::nullopt;
    if (!contests_stand_apart()) return std::nullopt;
    if (keeps_operands_ && may_observe_sharing(reducer_, *passes.front(), plan_.updates, effects_)) return std::nullopt;
    plan_.may_combine = !updates_may_interfere(plan_.updates);
    plan_.reserved_names = names_on_the_way(plan_.updates);
    for (FoldUpdate& update : plan_.updates) {
      if (!stands_apart(update, plan_.updates)) {
        update.preference.reset();
      } else if (update.kind == AccumulatorKind::Sum) {
        update.assign = nodes_.statement(nodes_.assign(update.current, operand()));
      }
    }
    for (const auto& [node, replacement] : edits_) *node = *replacement;
    return std::move(plan_);
  }

 private:
  // Variables.

  /// A variable that lives within one run of the body.
  bool is_temporary(const Node* node) const {
    if (!node->is(Kind::Identifier)) return false;
    if (node->is_global() && (!effects_.scratch.contains(node->text) || effects_.named_by_helpers.contains(node->text)))
      return false;
    return count_uses(&reducer_, node->binding) == count_uses(pass_, node->binding);
  }

  /// A variable from outside the body, or a path of plain names from one.
  bool is_accumulator(const Node* node) const {
    if (node->is(Kind::Member)) {
      const bool may_resize_array = node->text == "length" || (!node->text.empty() && is_digit(node->text[0]));
      return !may_resize_array && is_accumulator(node->object());
    }
    return node->is(Kind::Identifier) && !is_temporary(node) &&
           (!node->is_global() || effects_.scratch.contains(node->text));
  }

  /// Notes that a temporary now holds something from this value. False if it is no temporary.
  bool define(const Node* target) {
    if (!is_temporary(target)) return false;
    known_.insert(target->binding);
    return true;
  }

  /// Checks code that may not run, so that what it defines is not known afterwards.
  bool maybe(const auto& check) {
    auto before = known_;
    const bool holds = check();
    known_ = std::move(before);
    return holds;
  }

  // Operands.

  bool are_operands(Nodes nodes) {
    return std::ranges::all_of(nodes, [this](const Node* node) { return is_operand(node); });
  }
  bool may_be_operand(const Node* node) {
    return maybe([&] { return is_operand(node); });
  }

  bool is_constant_global(const Node& node) const {
    return node.is_global() && !effects_.scratch.contains(node.text) && !effects_.helpers.contains(node.text);
  }

  /// Whether an expression depends on nothing but the value and constants, and changes only temporaries.
  bool is_operand(const Node* node) {
    if (node == nullptr) return true;
    switch (node->kind) {
      case Kind::Identifier: return known_.contains(node->binding) || is_constant_global(*node);
      case Kind::Assign:
        return (node->is_plain_assignment() || is_operand(node->target())) && is_operand(node->value()) &&
               define(node->target());
      case Kind::Update: return is_operand(node->target()) && define(node->target());
      case Kind::Logical: return is_operand(node->left()) && may_be_operand(node->right());
      case Kind::Conditional:
        return is_operand(node->test()) && may_be_operand(node->consequent()) && may_be_operand(node->alternate());
      case Kind::Call:
      case Kind::New: return only_reads_contents(*node, effects_) && are_operands(node->children);
      case Kind::Unary: return node->op != Operator::Delete && is_operand(node->operand());
      case Kind::Intrinsic:
        return (node->is(Intrinsic::String) || node->is(Intrinsic::ToArray) || node->is(Intrinsic::Omit)) &&
               are_operands(node->arguments());
      case Kind::Number:
      case Kind::String:
      case Kind::Regex:
      case Kind::True:
      case Kind::False:
      case Kind::Null:
      case Kind::Undefined:
      case Kind::Array:
      case Kind::Object:
      case Kind::Property:
      case Kind::Spread:
      case Kind::Binary:
      case Kind::Member:
      case Kind::Index:
      case Kind::Sequence: return are_operands(node->children);
      default: return false;
    }
  }

  // Statements.

  bool may_accept(Node* statement) {
    return maybe([&] { return accepts(statement); });
  }

  bool accepts(Node* node) {
    if (node == nullptr) return true;
    switch (node->kind) {
      case Kind::Block: return accepts_all(node->statements());
      case Kind::Declare: return accepts_declaration(*node);
      case Kind::Expression: return accepts_effect(*node->expression());
      case Kind::If:
        return conditional_tally(*node) || conditional_extreme(*node) || conditional_append(*node) || contest(*node) ||
               (is_operand(node->test()) && may_accept(node->consequent()) && may_accept(node->alternate()));
      case Kind::ForIn:
      case Kind::ForOf:
        inner_loops_.insert(node);
        return is_operand(node->subject()) && maybe([&] { return define(node->variable()) && accepts(node->body()); });
      case Kind::For:
        inner_loops_.insert(node);
        return accepts(node->start()) && is_operand(node->test()) && may_be_operand(node->step()) &&
               may_accept(node->body());
      case Kind::Continue: return node->jump_target == pass_ || inner_loops_.contains(node->jump_target);
      case Kind::Break: return inner_loops_.contains(node->jump_target);
      case Kind::Return:
        // Only from an inner `forEach`, which ignores the result, as in `item => total += item`.
        return inner_callbacks_ > 0 && (node->expression() == nullptr || accepts_effect(*node->expression()));
      default: return false;
    }
  }

  bool accepts_all(Nodes statements) {
    for (std::size_t i = 0; i < statements.size(); ++i) {
      if (i + 1 < statements.size() && ensured_tally(*statements[i], *statements[i + 1])) {
        ++i;
      } else if (!accepts(statements[i])) {
        return false;
      }
    }
    return true;
  }

  bool accepts_declaration(const Node& declaration) {
    return std::ranges::all_of(declaration.declarators(), [&](const Node* entry) {
      if (entry->value() == nullptr && declaration.is(js::Keyword::Var)) return true;  // it does nothing
      return is_operand(entry->value()) && define(entry->target());
    });
  }

  /// An expression whose value is not used.
  bool accepts_effect(Node& expression) {
    return update(expression) || inner_for_each(expression) || is_operand(&expression);
  }

  bool inner_for_each(const Node& call) {
    if (!is_method_call(call, "forEach", 1) || !is_anonymous_function(call.argument(0))) return false;
    if (!is_operand(call.callee()->object())) return false;
    const Node& callback = *call.argument(0);
    ++inner_callbacks_;
    const bool holds = maybe([&] {
      return std::ranges::all_of(callback.parameters(), [this](const Node* name) { return define(name); }) &&
             accepts(callback.body());
    });
    --inner_callbacks_;
    return holds;
  }

  // The forms of an update. Each returns whether the node has that form, and then plans its replacement.

  Node* operand() const { return nodes_.intrinsic(Intrinsic::Operand); }

  bool update(Node& change) {
    if (change.is(Kind::Call)) return append(change) || add_to_set(change);
    if (!change.is(Kind::Assign) && !change.is(Kind::Update, Operator::Increment)) return false;
    Node* target = change.target();
    if (target->is(Kind::Index)) return mark(change) || tally(change, find_tally(change));
    if (!is_accumulator(target)) return false;
    if (change.is(Kind::Update)) return increment(change);
    if (Node* added = added_by(&change))
      return add_update(change, AccumulatorKind::Sum, target, added, nodes_.assign(target, operand(), Operator::Add));
    if (!change.is_plain_assignment()) return false;
    if (combination(change) || contest(change)) return true;
    stored_in_.insert(target->text);
    stores_last_ = true;
    return add_update(change, AccumulatorKind::Ordered, target, change.value(), nodes_.assign(target, operand()));
  }

  /// `count++`. Unlike `+= 1`, it never joins strings.
  bool increment(Node& change) {
    Node* target = change.target();
    Node* as_number = nodes_.operation(Kind::Unary, Operator::Plus, {target});
    Node* apply = nodes_.assign(target, nodes_.operation(Kind::Binary, Operator::Add, {as_number, operand()}));
    return add_update(change, AccumulatorKind::Sum, target, nodes_.number(1), apply);
  }

  /// `total = total + x`, `list = list.concat(x)` and `least = Math.min(least, x)`.
  bool combination(Node& change) {
    Node* target = change.target();
    const Node& value = *change.value();
    const auto combine = [&](AccumulatorKind kind, const Node* own, Node* other) {
      if (!same_expression(own, target)) return false;
      Node* combined = nodes_.copy(value);
      combined->replace(other, operand());
      return add_update(change, kind, target, other, nodes_.assign(target, combined));
    };
    if (value.is(Kind::Binary, Operator::Add)) return combine(AccumulatorKind::Sum, value.left(), value.right());
    if (value.is(Intrinsic::AddToSum)) return combine(AccumulatorKind::Sum, value.argument(0), value.argument(1));
    if (is_method_call(value, "concat", 1))
      return combine(AccumulatorKind::Ordered, value.callee()->object(), value.argument(0));
    const bool is_minimum = is_method_call(value, "min", 2);
    if (!is_minimum && !is_method_call(value, "max", 2)) return false;
    if (!effects_.is_builtin(*value.callee()) || !value.callee()->object()->is_global("Math")) return false;
    const AccumulatorKind kind = is_minimum ? AccumulatorKind::Minimum : AccumulatorKind::Maximum;
    return combine(kind, value.argument(0), value.argument(1)) || combine(kind, value.argument(1), value.argument(0));
  }

  /// `list.push(x)` and `list.push(...x)`.
  bool append(Node& call) {
    if (!is_method_call(call, "push", 1) || !is_accumulator(call.callee()->object())) return false;
    Node* item = call.argument(0);
    const bool spreads = item->is(Kind::Spread);
    Node* apply =
        nodes_.make(Kind::Call, {call.callee(), spreads ? nodes_.make(Kind::Spread, {operand()}) : operand()});
    return add_update(call, AccumulatorKind::Ordered, call.callee()->object(), spreads ? item->operand() : item, apply);
  }

  /// `if (x < least) least = x;`
  bool conditional_extreme(Node& statement) {
    const Node* test = statement.test();
    const Node* change = unwrapped(statement.consequent());
    if (statement.alternate() != nullptr || !test->is(Kind::Binary) || !js::is_ordering(test->op)) return false;
    if (!change->is_plain_assignment() || !is_accumulator(change->target()) || has_effects(change->value()))
      return false;
    Node* target = change->target();
    const bool target_is_left = same_expression(test->left(), target);
    const Node* own = target_is_left ? test->left() : test->right();
    const Node* other = target_is_left ? test->right() : test->left();
    if (!same_expression(own, target) || !same_expression(other, change->value())) return false;

    Node* is_better = nodes_.copy(*test);
    is_better->replace(other, operand());
    Node* apply = nodes_.operation(Kind::Logical, Operator::And, {is_better, nodes_.assign(target, operand())});
    const bool is_less = test->op == Operator::Less || test->op == Operator::LessOrEqual;
    keeps_operands_ = true;
    stored_in_.insert(target->text);
    const bool for_greatest = is_less == target_is_left;
    const AccumulatorKind kind = for_greatest ? AccumulatorKind::Maximum : AccumulatorKind::Minimum;
    if (!add_update(statement, kind, target, change->value(), apply)) return false;
    const bool holds_on_tie = test->op == Operator::LessOrEqual || test->op == Operator::GreaterOrEqual;
    plan_.updates.back().preference = {for_greatest, holds_on_tie};
    return true;
  }

  /// The whole value is the operand, and the statement itself applies it.
  bool contest(Node& code) {
    const auto is_value = [this](const Node* node) {
      return node->is(Kind::Identifier) && known_.contains(node->binding);
    };
    const std::optional<Contest> found =
        find_contest(code, is_value, [this](const Node* node) { return is_accumulator(node); });
    if (!found) return false;
    Node* apply = on_operand(&code, *found, nodes_);
    const FoldUpdate update{.kind = AccumulatorKind::Ordered,
                            .place = found->places.front(),
                            .current = nodes_.make(Kind::Undefined),
                            .apply = code.is(Kind::If) ? apply : nodes_.statement(apply),
                            .preference = found->preference};
    contests_.emplace_back(plan_.updates.size(), *found);
    plan_update(code, update, found->value, found->rank);
    keeps_operands_ = true;
    return true;
  }

  /// A contest touches several places, and may add properties, so it is in a fold only if nothing can come between.
  bool contests_stand_apart() const {
    const auto may_add_properties = [](const auto& entry) { return entry.second.places.size() > 1; };
    const auto adders = std::ranges::count_if(contests_, may_add_properties);
    std::vector<FoldUpdate> all = plan_.updates;
    const std::size_t first_added = all.size();
    for (const auto& [position, found] : contests_) {
      for (const Node* place : std::span(found.places).subspan(1)) all.push_back({AccumulatorKind::Ordered, place});
    }
    for (const auto& [position, found] : contests_) {
      const auto reaches_rank = [&](const FoldUpdate& other) {
        const bool is_own = std::ranges::contains(found.places, other.place);
        return !is_own && js::contains(found.holder, [&](const Node& step) { return step.text == other.place->text; });
      };
      if (!stands_apart(all[position], all) || std::ranges::any_of(all, reaches_rank)) return false;
    }
    const auto is_apart = [&all](const FoldUpdate& update) { return stands_apart(update, all); };
    return std::ranges::all_of(std::span(all).subspan(first_added), is_apart) && adders + (stores_last_ ? 1 : 0) <= 1;
  }

  /// `set.add(x)`
  bool add_to_set(Node& call) {
    if (!is_method_call(call, "add", 1) || !is_accumulator(call.callee()->object())) return false;
    Node* apply = nodes_.make(Kind::Call, {call.callee(), operand()});
    return add_update(call, AccumulatorKind::Distinct, call.callee()->object(), call.argument(0), apply);
  }

  /// `if (list.indexOf(x) < 0) list.push(x);`
  bool conditional_append(Node& statement) {
    const Node* push = unwrapped(statement.consequent());
    const Node* search = search_that_fails(*statement.test());
    if (statement.alternate() != nullptr || search == nullptr || !is_method_call(*push, "push", 1)) return false;
    Node* list = push->callee()->object();
    Node* item = push->argument(0);
    if (!is_accumulator(list) || !same_expression(search->callee()->object(), list) ||
        !same_expression(search->argument(0), item) || has_effects(item)) {
      return false;
    }
    Node* is_absent = nodes_.copy(*statement.test());
    is_absent->replace(search, nodes_.make(Kind::Call, {search->callee(), operand()}));
    Node* apply = nodes_.operation(Kind::Logical, Operator::And,
                                   {is_absent, nodes_.make(Kind::Call, {push->callee(), operand()})});
    return add_update(statement, AccumulatorKind::Distinct, list, item, apply);
  }

  bool conditional_tally(Node& statement) { return tally(statement, find_tally(statement)); }

  /// `if (!counts[name]) counts[name] = 0;` and then `counts[name] += x;`
  bool ensured_tally(Node& ensure, Node& next) {
    if (!tally(next, find_tally(ensure, next))) return false;
    edits_.emplace_back(&ensure, nodes_.make(Kind::Block));
    return true;
  }

  bool tally(Node& replaced, const std::optional<TallyForm>& form) {
    if (!form || !is_named_entry(*form->entry) || !is_operand(form->added)) return false;
    const auto [current, apply] = spell_out_tally(*form, nodes_);
    plan_update(replaced, {AccumulatorKind::Tally, form->entry->object(), current, apply},
                form->added != nullptr ? form->added : nodes_.number(1), form->entry->key());
    return true;
  }

  /// `seen[name] = true`, or `= 1`.
  bool mark(Node& change) {
    if (!change.is_plain_assignment()) return false;
    const Node& entry = *change.target();
    Node* constant = change.value();
    if (!(constant->is(Kind::True) || constant->is(Kind::Number)) || !is_named_entry(entry)) return false;
    Node* member = nodes_.make(Kind::Index, {entry.object(), nodes_.intrinsic(Intrinsic::TallyKey)});
    Node* apply = nodes_.statement(nodes_.assign(member, operand()));
    plan_update(change, {AccumulatorKind::Mark, entry.object(), constant, apply}, constant, entry.key());
    return true;
  }

  /// `accumulator[operand]`
  bool is_named_entry(const Node& entry) {
    return entry.is(Kind::Index) && is_accumulator(entry.object()) && !has_effects(entry.key()) &&
           is_operand(entry.key());
  }

  bool add_update(Node& replaced, AccumulatorKind kind, Node* target, Node* value, Node* apply) {
    if (value->is(Kind::Spread) || !is_operand(value)) return false;
    keeps_operands_ |= kind == AccumulatorKind::Ordered;
    if (!apply->is(Kind::Assign) && kind != AccumulatorKind::Minimum && kind != AccumulatorKind::Maximum)
      added_to_.insert(target->text);
    plan_update(replaced, {kind, target, target, nodes_.statement(apply)}, value, nullptr);
    return true;
  }

  void plan_update(Node& replaced, const FoldUpdate& update, Node* value, Node* key) {
    plan_.updates.push_back(update);
    Node* accumulate = nodes_.make(Kind::Accumulate, {value, key});
    accumulate->number = static_cast<double>(plan_.updates.size());
    const bool is_statement = replaced.is(Kind::If) || replaced.is(Kind::Expression) || replaced.is(Kind::Block);
    edits_.emplace_back(&replaced, is_statement ? nodes_.statement(accumulate) : accumulate);
  }

  NodeMaker nodes_;
  const Node& reducer_;
  const Node* pass_ = nullptr;
  const Effects& effects_;
  /// The temporaries that certainly hold something from this value.
  std::unordered_set<const Binding*> known_;
  std::unordered_set<const Node*> inner_loops_;
  int inner_callbacks_ = 0;
  /// Whether an accumulator may come to hold an operand itself.
  bool keeps_operands_ = false;
  /// The names of the accumulators that are set to an operand, and of those that are changed by a method.
  Names stored_in_;
  Names added_to_;
  /// Whether an update sets an accumulator to each operand.
  bool stores_last_ = false;
  /// With the position of each one's update.
  std::vector<std::pair<std::size_t, Contest>> contests_;
  FoldPlan plan_;
  /// Nodes, each with what it is to become.
  std::vector<std::pair<Node*, Node*>> edits_;
};

}  // namespace

std::optional<FoldPlan> rewrite_as_fold(js::Tree& reducer, Nodes passes, const Effects& effects) {
  return FoldFinder(reducer, effects).rewrite(passes);
}

}  // namespace docfold::mr
