// Accumulators are compared by name alone, since any two variables may hold the same object.
#include "mr/analysis/fold_overlap.h"

#include <algorithm>

namespace docfold::mr {
namespace {

using Updates = std::span<const FoldUpdate>;

bool has_names(const FoldUpdate& update) { return is_named(update.kind); }
bool is_set(const FoldUpdate& update) { return update.kind == AccumulatorKind::Mark; }
bool is_sum(const FoldUpdate& update) {
  return update.kind == AccumulatorKind::Sum || update.kind == AccumulatorKind::Tally;
}

/// Whether the path to the accumulator, short of its end, has a name in it that some update assigns.
bool passes_through_stored(const FoldUpdate& update, Updates updates) {
  if (!has_names(update) && !update.place->is(Kind::Member)) return false;
  const Node* container = has_names(update) ? update.place : update.place->object();
  return js::contains(container, [updates](const Node& step) {
    return std::ranges::any_of(
        updates, [&](const FoldUpdate& other) { return !has_names(other) && other.place->text == step.text; });
  });
}

bool any_passes_through_stored(Updates updates) {
  return std::ranges::any_of(updates,
                             [updates](const FoldUpdate& update) { return passes_through_stored(update, updates); });
}

bool may_interfere(const FoldUpdate& a, const FoldUpdate& b) {
  if (a.kind == AccumulatorKind::Distinct && has_names(b)) return true;  // the name may be a list's index
  if (is_set(a) && is_set(b)) return !same_expression(a.current, b.current);
  if (is_set(a) || is_set(b)) return has_names(a) && has_names(b);  // see `names_on_the_way` for the rest
  if (a.kind == b.kind || (is_sum(a) && is_sum(b))) return false;   // they commute, or both keep their order
  if (has_names(a)) return b.place->is(Kind::Member);               // its key may be that name
  return !has_names(b) && a.place->text == b.place->text;
}

/// Reads the reducer in the order in which it runs, and judges all that comes after the pass.
class SharingWatch {
 public:
  SharingWatch(const Node& pass, Updates updates, const Effects& effects)
      : pass_(pass), updates_(updates), effects_(effects) {}

  bool may_observe(const Node* node) {
    if (node == nullptr) return false;
    if (node == &pass_) {
      is_after_pass_ = true;
      return false;
    }
    // A function may be called at any time.
    if (node->is(Kind::Function) || (node->is_global() && effects_.helpers.contains(node->text))) return true;
    for (const Node* child : node->children) {
      if (may_observe(child)) return true;
    }
    return is_after_pass_ && observes_by_itself(*node);
  }

 private:
  bool observes_by_itself(const Node& node) const {
    if (node.is_call()) return !only_reads_contents(node, effects_);
    if (node.is(Kind::Switch) || (node.is(Kind::Binary) && js::is_equality(node.op))) return true;
    const Node* target = node.assigned();
    if (target == nullptr) return false;
    // A root's own properties may be set, as long as the variable is not made to hold something else.
    return target->is_access() ? !is_root(target->object()) : is_root(target);
  }

  /// Whether the node is a variable whose properties are accumulators, and which so holds no operand itself.
  bool is_root(const Node* node) const {
    const auto is_property = [node](const FoldUpdate& update) {
      return !has_names(update) && update.place->is(Kind::Member) && same_expression(update.place->object(), node);
    };
    const auto is_itself = [node](const FoldUpdate& update) {
      return !has_names(update) && same_expression(update.place, node);
    };
    return node->is(Kind::Identifier) && std::ranges::any_of(updates_, is_property) &&
           std::ranges::none_of(updates_, is_itself);
  }

  const Node& pass_;
  Updates updates_;
  const Effects& effects_;
  bool is_after_pass_ = false;
};

}  // namespace

bool only_reads_contents(const Node& call, const Effects& effects) {
  const auto is_safe = [](Traits traits) { return !traits.may_change_operands() && !traits.has_any(ObservesIdentity); };
  const Traits traits = effects.traits_of(*call.callee());
  for (std::size_t position = 0; const Node* argument : call.arguments()) {
    const bool may_be_called = traits.calls_argument(position++) && !argument->is(Kind::String);
    if (may_be_called && !is_safe(effects.traits_of(*argument))) return false;
  }
  return is_safe(traits);
}

bool updates_may_interfere(Updates updates) {
  for (const FoldUpdate& a : updates) {
    if (std::ranges::any_of(updates, [&](const FoldUpdate& b) { return may_interfere(a, b); })) return true;
  }
  return any_passes_through_stored(updates);
}

std::vector<std::string> names_on_the_way(Updates updates) {
  std::vector<std::string> names = {"length"};  // a set may be an array
  for (const FoldUpdate& update : updates) {
    for (const Node* step = update.place; step->is(Kind::Member); step = step->object()) names.push_back(step->text);
  }
  return names;
}

bool stands_apart(const FoldUpdate& update, Updates updates) {
  const auto may_reach = [&update](const FoldUpdate& other) {
    return &other != &update && (has_names(other) || other.place->text == update.place->text);
  };
  return std::ranges::none_of(updates, may_reach) && !any_passes_through_stored(updates);
}

bool may_observe_sharing(const Node& reducer, const Node& pass, Updates updates, const Effects& effects) {
  return SharingWatch(pass, updates, effects).may_observe(reducer.body()) || any_passes_through_stored(updates);
}

}  // namespace docfold::mr
