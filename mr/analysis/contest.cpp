#include "mr/analysis/contest.h"

#include <algorithm>

namespace docfold::mr {
namespace {

/// Where a path of plain names starts.
Node* start_of(Node* path) { return path->is(Kind::Member) ? start_of(path->object()) : path; }

/// Whether `holder` is what `rank` comes to once `from` has been stored in `to`.
bool becomes(const Node* rank, const Node* holder, const Node* from, const Node* to) {
  if (same_expression(rank, from)) return same_expression(holder, to);
  return rank->is(Kind::Member) && holder->is(Kind::Member, rank->text) &&
         becomes(rank->object(), holder->object(), from, to);
}

struct StoredPart {
  const Node* place;
  Node* part;
};

/// What the code stores, on which outcome of which test.
struct Choice {
  const Node* test = nullptr;
  bool on_true = true;
  std::vector<StoredPart> stores = {};
};

Choice as_choice(const Node& code) {
  if (code.is_plain_assignment() && code.value()->is(Kind::Conditional)) {
    const Node& either = *code.value();
    const bool on_true = same_expression(either.alternate(), code.target());
    if (!on_true && !same_expression(either.consequent(), code.target())) return {};
    return {either.test(), on_true, {{code.target(), on_true ? either.consequent() : either.alternate()}}};
  }
  if (!code.is(Kind::If) || code.alternate() != nullptr) return {};
  Choice choice{code.test()};
  for (Node* statement :
       code.consequent()->is(Kind::Block) ? code.consequent()->statements() : code.part_as_list(code.consequent())) {
    const Node* change = unwrapped(statement);
    if (!change->is_plain_assignment()) return {};
    choice.stores.push_back({change->target(), change->value()});
  }
  return choice;
}

}  // namespace

std::optional<Contest> find_contest(const Node& code, FunctionRef<bool(const Node*)> is_value,
                                    FunctionRef<bool(const Node*)> is_accumulator) {
  const auto [test, on_true, stores] = as_choice(code);
  if (test == nullptr || !test->is(Kind::Binary) || !js::is_ordering(test->op)) return std::nullopt;
  const bool rank_is_left = is_value(start_of(test->left()));
  Node* rank = rank_is_left ? test->left() : test->right();
  const Node* holder = rank_is_left ? test->right() : test->left();
  Node* value = start_of(rank);
  if (!is_value(value)) return std::nullopt;

  const bool is_greater = test->op == Operator::Greater || test->op == Operator::GreaterOrEqual;
  const bool holds_on_tie = test->op == Operator::GreaterOrEqual || test->op == Operator::LessOrEqual;
  Contest contest{value, rank, {(is_greater == rank_is_left) == on_true, holds_on_tie == on_true}, {}, holder};
  bool stores_rank = false;
  for (const auto& [place, part] : stores) {
    if (!is_accumulator(place) || !same_expression(start_of(part), value)) return std::nullopt;
    stores_rank |= becomes(rank, holder, part, place);
    contest.places.push_back(place);
  }
  return stores_rank ? std::optional(contest) : std::nullopt;
}

Node* on_operand(const Node* code, const Contest& contest, const NodeMaker& nodes) {
  if (code == nullptr) return nullptr;
  if (code->names(contest.value->binding)) return nodes.intrinsic(Intrinsic::Operand);
  Node* copied = nodes.copy(*code);
  for (Node*& child : copied->children) child = on_operand(child, contest, nodes);
  return copied;
}

}  // namespace docfold::mr
