// On whole numbers, every one of these forms comes to the same: a name's count is the sum of its operands. Anything
// else is applied operand by operand, through a copy of the script's own code.
#include "mr/analysis/tally.h"

namespace docfold::mr {
namespace {

/// Whether the test holds if the entry is there, or if it is not; or nothing, if it is no such test.
std::optional<bool> means_present(const Node& test, const Node& entry) {
  if (test.is(Kind::Unary, Operator::Not)) {
    const std::optional<bool> inner = means_present(*test.operand(), entry);
    return inner ? std::optional(!*inner) : std::nullopt;
  }
  const auto names_entry = [&entry](const Node* object, const Node* key) {
    return same_expression(object, entry.object()) && same_expression(key, entry.key());
  };
  if (same_expression(&test, &entry) ||
      (test.is(Kind::Binary, Operator::In) && names_entry(test.right(), test.left())) ||
      (is_method_call(test, "hasOwnProperty", 1) && names_entry(test.callee()->object(), test.argument(0)))) {
    return true;
  }
  if (!test.is(Kind::Binary) || !js::is_equality(test.op)) return std::nullopt;
  const bool is_loose = test.op == Operator::Equal || test.op == Operator::NotEqual;
  const bool by_value = same_expression(test.left(), &entry) && is_nullish_literal(test.right()) &&
                        (is_loose || !test.right()->is(Kind::Null));
  const bool by_type = test.left()->is(Kind::Unary, Operator::TypeOf) &&
                       same_expression(test.left()->operand(), &entry) && test.right()->is(Kind::String, "undefined");
  if (!by_value && !by_type) return std::nullopt;
  return test.op == Operator::NotEqual || test.op == Operator::StrictNotEqual;
}

/// The `x` of `entry + x`, or null.
Node* added_to(const Node& sum, const Node& entry) {
  return sum.is(Kind::Binary, Operator::Add) && same_expression(sum.left(), &entry) ? sum.right() : nullptr;
}

/// `entry += x`, `entry = entry + x` or `entry++`.
std::optional<TallyForm> find_addition(const Node* change) {
  const bool increments = change != nullptr && change->is(Kind::Update, Operator::Increment);
  if (!increments && (change == nullptr || !change->is(Kind::Assign))) return std::nullopt;
  const Node* entry = change->target();
  Node* added = change->is_plain_assignment() ? added_to(*change->value(), *entry) : added_by(change);
  if (!entry->is(Kind::Index) || (!increments && added == nullptr)) return std::nullopt;
  return TallyForm{{change}, entry, added};
}

/// Whether `first` is what the form adds, so that to set a missing count to it is to add it to 0.
bool starts_count(const TallyForm& form, const Node* first) {
  return form.added != nullptr ? same_expression(first, form.added) && !has_effects(first) : is_number(first, 1);
}

bool sets(const Node* change, const Node& entry) {
  return change != nullptr && change->is_plain_assignment() && same_expression(change->target(), &entry);
}

std::optional<TallyForm> find_if_else(const Node& statement) {
  for (const bool adds_first : {true, false}) {
    std::optional<TallyForm> form =
        find_addition(unwrapped(adds_first ? statement.consequent() : statement.alternate()));
    const Node* other = unwrapped(adds_first ? statement.alternate() : statement.consequent());
    if (form && sets(other, *form->entry) && starts_count(*form, other->value()) &&
        means_present(*statement.test(), *form->entry) == adds_first) {
      return TallyForm{{&statement}, form->entry, form->added, statement.test(), adds_first};
    }
  }
  return std::nullopt;
}

bool is_default_of(const Node& node, const Node& entry) {
  return node.is(Kind::Logical) && node.op != Operator::And && same_expression(node.left(), &entry) &&
         is_number(node.right(), 0);
}

std::optional<TallyForm> find_assignment(const Node& change) {
  const Node& entry = *change.target();
  const Node& value = *change.value();
  if (value.is(Kind::Binary, Operator::Add) && is_default_of(*value.left(), entry))
    return TallyForm{.code = {&change}, .entry = &entry, .added = value.right(), .with_default = value.left()};
  if (!value.is(Kind::Conditional) || means_present(*value.test(), entry) != true) return std::nullopt;
  const TallyForm form{{&change}, &entry, added_to(*value.consequent(), entry), value.test()};
  return form.added != nullptr && starts_count(form, value.alternate()) ? std::optional(form) : std::nullopt;
}

/// Copies the parts of a form, with the intrinsics in the place of its name and its operand.
class TallySpeller {
 public:
  TallySpeller(const TallyForm& form, const NodeMaker& nodes) : form_(form), nodes_(nodes) {}

  Node* entry() const { return nodes_.make(Kind::Index, {form_.entry->object(), key()}); }

  Node* test(const Node* node) const {
    if (same_expression(node, form_.entry)) return entry();
    Node* copied = nodes_.copy(*node);
    if (node->is(Kind::Call)) {
      copied->children.back() = key();
    } else if (node->is(Kind::Binary, Operator::In)) {
      copied->children.front() = key();
    } else {
      copied->children.front() = test(node->children.front());
    }
    return copied;
  }

  Node* code(const Node* node) const {
    if (node == nullptr) return nullptr;
    if (node == form_.added) return operand();
    if (node == form_.test || node == form_.with_default) return test(node);
    if (same_expression(node, form_.entry)) return entry();
    if (node->is(Kind::Update)) {  // unlike `+= 1`, it never joins strings
      Node* as_number = nodes_.operation(Kind::Unary, Operator::Plus, {entry()});
      return nodes_.assign(entry(), nodes_.operation(Kind::Binary, Operator::Add, {as_number, operand()}));
    }
    const bool is_reset = form_.code.size() == 2 && node == unwrapped(form_.code.front()->consequent());
    if (is_reset) return nodes_.assign(entry(), nodes_.number(0));
    if (starts_count(form_, node)) return operand();
    Node* copied = nodes_.copy(*node);
    for (Node*& child : copied->children) child = code(child);
    return copied;
  }

 private:
  Node* key() const { return nodes_.intrinsic(Intrinsic::TallyKey); }
  Node* operand() const { return nodes_.intrinsic(Intrinsic::Operand); }

  const TallyForm& form_;
  const NodeMaker& nodes_;
};

}  // namespace

std::optional<TallyForm> find_tally(Node& code) {
  if (code.is(Kind::If)) return find_if_else(code);
  const std::optional<TallyForm> addition = find_addition(&code);
  return addition || !code.is_plain_assignment() ? addition : find_assignment(code);
}

std::optional<TallyForm> find_tally(Node& ensure, Node& next) {
  const std::optional<TallyForm> addition = find_addition(unwrapped(&next));
  if (!addition || !ensure.is(Kind::If) || ensure.alternate() != nullptr) return std::nullopt;
  const Node* reset = unwrapped(ensure.consequent());
  if (!sets(reset, *addition->entry) || !is_number(reset->value(), 0) || has_effects(addition->added) ||
      means_present(*ensure.test(), *addition->entry) != false) {
    return std::nullopt;
  }
  return TallyForm{{&ensure, &next}, addition->entry, addition->added, ensure.test(), false};
}

TallyCode spell_out_tally(const TallyForm& form, const NodeMaker& nodes) {
  const TallySpeller speller(form, nodes);
  Node* current = form.with_default != nullptr ? speller.test(form.with_default) : speller.entry();
  if (form.test != nullptr) {
    Node* zero = nodes.number(0);
    current = nodes.make(Kind::Conditional, {speller.test(form.test), form.test_means_present ? current : zero,
                                             form.test_means_present ? zero : current});
  }
  Node* apply = nodes.make(Kind::Block);
  for (const Node* part : form.code) {
    Node* copied = speller.code(part);
    apply->children.push_back(copied->is(Kind::Assign) ? nodes.statement(copied) : copied);
  }
  return {current, apply};
}

}  // namespace docfold::mr
