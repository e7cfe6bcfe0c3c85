#include "mr/compiler/fold.h"

#include <algorithm>
#include <unordered_set>

#include "mr/compiler/pass.h"
#include "mr/script/shapes.h"

namespace docfold::mr::compiler {
namespace {

using js::Binding;
using js::Kind;
using js::Node;
using Update = Accumulator::Kind;

constexpr std::size_t most_accumulators = 100;

/// The one statement or expression in a statement, through any braces.
Node* unwrapped(Node* node) {
  while (node != nullptr && (node->is(Kind::Expression) || (node->is(Kind::Block) && node->children.size() == 1)))
    node = (*node)[0];
  return node;
}

bool is_zero(const Node* node) { return node->is(Kind::Number) && node->number == 0; }

/// Proves, statement by statement, that the body depends only on the value, and touches only accumulators.
class FoldFinder {
 public:
  FoldFinder(js::Tree& tree, Node* pass, const Effects& effects) : tree_(tree), pass_(pass), effects_(effects) {}

  std::optional<FoldPlan> rewrite() {
    known_.insert((*pass_)[0]->binding);
    if ((*pass_)[1] != nullptr || !statement(pass_->children[2]) || plan_.updates.size() > most_accumulators)
      return std::nullopt;
    if (appends_ && !nothing_observes_sharing()) return std::nullopt;
    for (const auto& [place, replacement] : edits_) *place = replacement;
    for (const FoldPlan::Update& a : plan_.updates) {
      plan_.may_combine &=
          std::ranges::none_of(plan_.updates, [&](const FoldPlan::Update& b) { return may_interfere(a, b); });
    }
    return std::move(plan_);
  }

 private:
  Node* make(Kind kind, std::vector<Node*> children = {}, std::string text = {}) {
    return tree_.make(kind, pass_->span, std::move(children), std::move(text));
  }
  Node* operand() { return make(Kind::Intrinsic, {}, "operand"); }

  /// A variable that lives within one run of the body.
  bool is_temporary(const Node* node) const {
    if (!node->is(Kind::Identifier)) return false;
    const Binding* variable = node->binding;
    const bool own = variable->kind != Binding::Kind::Global ||
                     (effects_.scratch.contains(variable->name) && !effects_.named_by_helpers.contains(variable->name));
    return own && count_uses(tree_.function(), variable) == count_uses(pass_, variable);
  }

  bool define(const Node* target) { return is_temporary(target) && (known_.insert(target->binding), true); }

  /// Checks code that may not run, so that what it defines is not known afterwards.
  bool maybe(const auto& check) {
    auto before = known_;
    const bool holds = check();
    known_ = std::move(before);
    return holds;
  }

  /// Whether a call, and any builtin that it calls back, does the same to an object and to its copy, and changes
  /// neither.
  bool only_reads_contents(const Node& call) const {
    const auto is_safe = [](Traits traits) { return !traits.has_any(Mutates | MutatesArgument | ObservesIdentity); };
    const Traits traits = effects_.traits_of(*call[0]);
    for (std::size_t i = 1; i < call.children.size(); ++i) {
      const bool is_text = call[i]->is(Kind::String);  // as for `replace`
      if (traits.calls_argument(i - 1) && !is_text && !is_safe(effects_.traits_of(*call[i]))) return false;
    }
    return is_safe(traits);
  }

  /// Whether an expression depends on nothing but the value and constants, and changes only temporaries.
  bool is_operand(const Node* node) {
    if (node == nullptr) return true;
    const auto all = [&](std::size_t from) {
      return std::all_of(node->children.begin() + static_cast<std::ptrdiff_t>(from), node->children.end(),
                         [this](const Node* child) { return is_operand(child); });
    };
    switch (node->kind) {
      case Kind::Identifier:
        return known_.contains(node->binding) ||
               (node->binding->kind == Binding::Kind::Global && !effects_.scratch.contains(node->text) &&
                !effects_.helpers.contains(node->text));
      case Kind::Assign:
        return (node->text == "=" || is_operand((*node)[0])) && is_operand((*node)[1]) && define((*node)[0]);
      case Kind::Update: return is_operand((*node)[0]) && define((*node)[0]);
      case Kind::Logical: return is_operand((*node)[0]) && maybe([&] { return is_operand((*node)[1]); });
      case Kind::Conditional:
        return is_operand((*node)[0]) && maybe([&] { return is_operand((*node)[1]); }) &&
               maybe([&] { return is_operand((*node)[2]); });
      case Kind::Call:
      case Kind::New: return only_reads_contents(*node) && all(0);
      case Kind::Unary: return node->text != "delete" && all(0);
      case Kind::Intrinsic: return is_one_of(node->text, {"string", "toArray", "omit"}) && all(0);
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
      case Kind::Sequence: return all(0);
      default: return false;
    }
  }

  /// A variable from outside the body, or a path of plain names from one.
  bool is_accumulator(const Node* node) const {
    if (node->is(Kind::Member))
      return node->text != "length" && !is_digit_name(node->text) && is_accumulator((*node)[0]);
    return node->is(Kind::Identifier) && !is_temporary(node) &&
           (node->binding->kind != Binding::Kind::Global || effects_.scratch.contains(node->text));
  }

  static bool is_digit_name(const std::string& name) { return !name.empty() && name[0] >= '0' && name[0] <= '9'; }

  bool statement(Node*& node) {
    if (node == nullptr) return true;
    switch (node->kind) {
      case Kind::Block: return block(node);
      case Kind::Declare:
        return std::ranges::all_of(node->children, [&](const Node* entry) {
          return (*entry)[1] == nullptr ? node->text == "var" || define((*entry)[0])
                                        : is_operand((*entry)[1]) && define((*entry)[0]);
        });
      case Kind::If:
        return conditional_update(node) ||
               (is_operand((*node)[0]) && maybe([&] { return statement(node->children[1]); }) &&
                maybe([&] { return statement(node->children[2]); }));
      case Kind::Expression: return update(node) || inner_for_each((*node)[0]) || is_operand((*node)[0]);
      case Kind::ForIn:
      case Kind::ForOf:
        return is_operand((*node)[1]) && inner_loop([&] {
                 return define((*node)[0]->is(Kind::Declare) ? (*(*(*node)[0])[0])[0] : (*node)[0]) &&
                        statement(node->children[2]);
               });
      case Kind::For:
        return statement(node->children[0]) && is_operand((*node)[1]) && inner_loop([&] {
                 return maybe([&] { return is_operand((*node)[2]); }) && statement(node->children[3]);
               });
      case Kind::Continue: return true;
      case Kind::Break: return inner_loops_ > 0 && node->text.empty();
      case Kind::Return:
        return inner_callbacks_ > 0 && ((*node)[0] == nullptr || is_operand((*node)[0]) || returned_update(node));
      default: return false;
    }
  }

  bool block(Node* node) {
    for (std::size_t i = 0; i < node->children.size(); ++i) {
      if (i + 1 < node->children.size() && ensured_tally(node->children[i], node->children[i + 1])) {
        ++i;
      } else if (!statement(node->children[i])) {
        return false;
      }
    }
    return true;
  }

  bool inner_loop(const auto& check) {
    ++inner_loops_;
    const bool holds = maybe(check);
    --inner_loops_;
    return holds;
  }

  bool inner_for_each(Node* call) {
    if (!is_method_call(*call, "forEach") || call->children.size() != 2 || !(*call)[1]->is(Kind::Function) ||
        !is_operand((*(*call)[0])[0]))
      return false;
    ++inner_callbacks_;
    const bool holds = maybe([&] {
      return std::ranges::all_of((*call)[1]->parameters(), [this](const Node* name) { return define(name); }) &&
             block((*(*call)[1])[1]);
    });
    --inner_callbacks_;
    return holds;
  }

  /// `item => total += item`, whose result forEach ignores.
  bool returned_update(Node* node) { return update(node->children[0], (*node)[0]); }

  bool update(Node*& node) { return update(node->children[0], (*node)[0]); }

  /// `place` is where the replacement goes.
  bool update(Node*& place, Node* change) {
    if (change->is(Kind::Call)) return append(place, change);
    if (!change->is(Kind::Assign) && !change->is(Kind::Update, "++")) return false;
    Node* target = (*change)[0];
    if (change->is(Kind::Update)) {  // unlike `+= 1`, it never joins strings
      return is_accumulator(target) &&
             add(place, Update::Sum, target, one(),
                 make(Kind::Assign, {target, make(Kind::Binary, {make(Kind::Unary, {target}, "+"), operand()}, "+")},
                      "="));
    }
    Node* value = (*change)[1];
    if (target->is(Kind::Index)) return change->text == "=" && tally_of_default(place, target, value);
    if (!is_accumulator(target)) return false;
    if (change->text == "+=")
      return add(place, Update::Sum, target, value, make(Kind::Assign, {target, operand()}, "+="));
    if (change->text != "=") return false;
    // The rest have the form `target = f(target, operand)`.
    const auto combine = [&](Update kind, std::size_t operand_at) {
      Node* combined = make(value->kind, value->children, value->text);
      combined->children[operand_at] = operand();
      return add(place, kind, target, (*value)[operand_at], make(Kind::Assign, {target, combined}, "="));
    };
    if (value->is(Kind::Binary, "+")) return same_expression((*value)[0], target) && combine(Update::Sum, 1);
    if (is_method_call(*value, "concat"))
      return value->children.size() == 2 && same_expression((*(*value)[0])[0], target) && combine(Update::Ordered, 1);
    const std::string path = value->is(Kind::Call) && value->children.size() == 3 && !effects_.reached.contains("Math")
                                 ? global_path(*(*value)[0])
                                 : "";
    if (path != "Math.min" && path != "Math.max") return false;
    const Update kind = path == "Math.min" ? Update::Minimum : Update::Maximum;
    return (same_expression((*value)[1], target) && combine(kind, 2)) ||
           (same_expression((*value)[2], target) && combine(kind, 1));
  }

  Node* one() {
    Node* literal = make(Kind::Number);
    literal->number = 1;
    return literal;
  }

  /// `list.push(x)` and `list.push(...x)`.
  bool append(Node*& place, Node* call) {
    if (!is_method_call(*call, "push") || call->children.size() != 2) return false;
    Node* target = (*(*call)[0])[0];
    const bool spreads = (*call)[1]->is(Kind::Spread);
    return is_accumulator(target) &&
           add(place, Update::Ordered, target, spreads ? (*(*call)[1])[0] : (*call)[1],
               make(Kind::Call, {(*call)[0], spreads ? make(Kind::Spread, {operand()}) : operand()}));
  }

  /// `if (x < least) least = x;`, and `if (counts[name]) counts[name] += x; else counts[name] = x;`.
  bool conditional_update(Node*& node) {
    const Node* test = (*node)[0];
    Node* yes = unwrapped((*node)[1]);
    const Node* no = unwrapped((*node)[2]);
    if (no != nullptr) {
      Node* added = added_by(yes);
      const bool is_numeric = added != nullptr && added->is(Kind::Number) && added->number > 0;  // so that `0 + x` is x
      return is_numeric && yes->is(Kind::Assign) && same_expression(test, (*yes)[0]) && no->is(Kind::Assign, "=") &&
             same_expression((*no)[0], test) && same_expression((*no)[1], added) &&
             tally(node, (*yes)[0], added, "||", true);
    }
    if (!test->is(Kind::Binary) || !is_one_of(test->text, {"<", "<=", ">", ">="}) || !yes->is(Kind::Assign, "="))
      return false;
    Node* target = (*yes)[0];
    const bool target_first = same_expression((*test)[0], target);
    if (!is_accumulator(target) || !same_expression((*test)[target_first ? 0 : 1], target) ||
        !same_expression((*test)[target_first ? 1 : 0], (*yes)[1]) ||
        js::contains((*yes)[1], [](const Node& inner) { return inner.is(Kind::Assign) || inner.is(Kind::Update); })) {
      return false;
    }
    Node* better =
        make(Kind::Binary, target_first ? std::vector{target, operand()} : std::vector{operand(), target}, test->text);
    Node* apply = make(Kind::Logical, {better, make(Kind::Assign, {target, operand()}, "=")}, "&&");
    keeps_operand_ = true;
    return add(node, (test->text[0] == '<') == target_first ? Update::Maximum : Update::Minimum, target, (*yes)[1],
               apply, nullptr, true);
  }

  static Node* added_by(Node* change) {
    return change != nullptr && change->is(Kind::Assign, "+=") ? (*change)[1] : nullptr;
  }

  /// `counts[name] = (counts[name] || 0) + x`
  bool tally_of_default(Node*& place, Node* target, Node* value) {
    if (!value->is(Kind::Binary, "+")) return false;
    const Node* current = (*value)[0];
    return current->is(Kind::Logical) && current->text != "&&" && same_expression((*current)[0], target) &&
           is_zero((*current)[1]) && tally(place, target, (*value)[1], current->text, false);
  }

  /// `if (!counts[name]) counts[name] = 0;` and then `counts[name] += x;`
  bool ensured_tally(Node*& ensure, Node*& next) {
    if (!ensure->is(Kind::If) || (*ensure)[2] != nullptr || !(*ensure)[0]->is(Kind::Unary, "!")) return false;
    Node* target = (*(*ensure)[0])[0];
    const Node* reset = unwrapped((*ensure)[1]);
    Node* change = unwrapped(next);
    if (!reset->is(Kind::Assign, "=") || !same_expression((*reset)[0], target) || !is_zero((*reset)[1]) ||
        added_by(change) == nullptr || !same_expression((*change)[0], target) ||
        !tally(next, target, added_by(change), "||", true)) {
      return false;
    }
    edits_.emplace_back(&ensure, make(Kind::Block));
    return true;
  }

  bool tally(Node*& place, Node* target, Node* added, const std::string& fallback, bool is_statement) {
    const auto has_effects = [](const Node& inner) { return inner.is(Kind::Assign) || inner.is(Kind::Update); };
    if (!target->is(Kind::Index) || !is_accumulator((*target)[0]) || js::contains((*target)[1], has_effects) ||
        !is_operand((*target)[1]))
      return false;
    Node* entry = make(Kind::Index, {(*target)[0], make(Kind::Intrinsic, {}, "name")});
    Node* current = make(Kind::Logical, {entry, make(Kind::Number)}, fallback);
    return add(place, Update::Tally, current, added,
               make(Kind::Assign, {entry, make(Kind::Binary, {current, operand()}, "+")}, "="), (*target)[1],
               is_statement);
  }

  bool add(Node*& place, Update kind, Node* target, Node* value, Node* apply, Node* name = nullptr,
           bool is_statement = false) {
    if (value->is(Kind::Spread) || !is_operand(value)) return false;
    plan_.updates.push_back({kind, target, make(Kind::Expression, {apply})});
    Node* accumulate = make(Kind::Intrinsic, {value, name}, "accumulate");
    accumulate->number = static_cast<double>(plan_.updates.size());
    edits_.emplace_back(&place, is_statement ? make(Kind::Expression, {accumulate}) : accumulate);
    appends_ |= kind == Update::Ordered || keeps_operand_;
    return true;
  }

  /// Operands are copied one by one, so an object that the body stores twice would become two. Only a change to it, or
  /// a test of its identity, could tell.
  bool nothing_observes_sharing() const {
    bool after_pass = false;
    const auto observes = [&](const auto& self, const Node* node) -> bool {
      if (node == nullptr) return false;
      if (node == pass_) return after_pass = true, false;
      if (std::ranges::any_of(node->children, [&](const Node* child) { return self(self, child); })) return true;
      if (node->is(Kind::Function) || (node->is_global(node->text) && effects_.helpers.contains(node->text)))
        return true;
      return after_pass && may_observe_sharing(*node);
    };
    const auto reaches_into = [this](const FoldPlan::Update& update) { return passes_through_stored(update); };
    return !observes(observes, (*tree_.function())[1]) && std::ranges::none_of(plan_.updates, reaches_into);
  }

  bool may_observe_sharing(const Node& node) const {
    switch (node.kind) {
      case Kind::Call:
      case Kind::New: return !only_reads_contents(node);
      case Kind::Binary: return is_one_of(node.text, {"==", "!=", "===", "!=="});
      case Kind::Switch: return true;
      case Kind::Unary:
        if (node.text != "delete") return false;
        [[fallthrough]];
      case Kind::Assign:
      case Kind::Update: return node[0]->is_access() ? !is_fresh_root((*node[0])[0]) : is_fresh_root(node[0]);
      case Kind::Declarator:
      case Kind::ForIn:
      case Kind::ForOf: return js::contains(node[0], [this](const Node& name) { return is_fresh_root(&name); });
      default: return false;
    }
  }

  /// Whether the node is a variable that is an accumulator's root, and so holds no operand itself.
  bool is_fresh_root(const Node* node) const {
    return node->is(Kind::Identifier) &&
           std::ranges::any_of(plan_.updates,
                               [&](const FoldPlan::Update& update) {
                                 return update.target->is(Kind::Member) && same_expression((*update.target)[0], node);
                               }) &&
           std::ranges::none_of(plan_.updates,
                                [&](const FoldPlan::Update& update) { return same_expression(update.target, node); });
  }

  static const Node* path_of(const FoldPlan::Update& update) {
    return update.kind == Update::Tally ? (*(*update.target)[0])[0] : update.target;
  }

  /// Whether the path to the accumulator, short of its end, has a name in it that another update assigns.
  bool passes_through_stored(const FoldPlan::Update& update) const {
    const Node* container = update.kind == Update::Tally      ? path_of(update)
                            : update.target->is(Kind::Member) ? (*update.target)[0]
                                                              : nullptr;
    return js::contains(container, [this](const Node& step) {
      return std::ranges::any_of(plan_.updates, [&](const FoldPlan::Update& other) {
        return other.kind != Update::Tally && other.target->text == step.text;
      });
    });
  }

  /// Whether two updates might reach the same place, in ways whose order matters. Sums commute with each other.
  bool may_interfere(const FoldPlan::Update& a, const FoldPlan::Update& b) const {
    const auto is_sum = [](const FoldPlan::Update& update) {
      return update.kind == Update::Sum || update.kind == Update::Tally;
    };
    if (passes_through_stored(a)) return true;
    if (a.kind == b.kind || (is_sum(a) && is_sum(b))) return false;
    return a.kind == Update::Tally ? b.target->is(Kind::Member) : a.target->text == b.target->text;
  }

  js::Tree& tree_;
  Node* pass_;
  const Effects& effects_;
  /// The temporaries that certainly hold something from this value.
  std::unordered_set<const Binding*> known_;
  int inner_loops_ = 0;
  int inner_callbacks_ = 0;
  bool keeps_operand_ = false;
  bool appends_ = false;
  FoldPlan plan_;
  std::vector<std::pair<Node**, Node*>> edits_;
};

}  // namespace

std::optional<FoldPlan> rewrite_as_fold(js::Tree& reducer, Node* pass, const Effects& effects) {
  return pass == nullptr ? FoldPlan() : FoldFinder(reducer, pass, effects).rewrite();
}

}  // namespace docfold::mr::compiler
