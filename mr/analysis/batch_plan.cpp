// One walk over the nodes that a batch runs itself, which makes a kernel of each part that it cannot.
#include "mr/analysis/batch_plan.h"

#include <algorithm>

#include "mr/analysis/kernel_cutter.h"
#include "mr/analysis/node_maker.h"

namespace docfold::mr {
namespace {

/// Leaves room for the nodes that spelling out adds.
constexpr std::size_t tallest = 100;

bool gives_output(const Node* code) {
  return js::contains(code, [](const Node& node) { return node.is_global("emit") || node.is(Kind::Accumulate); });
}

/// Whether a jump in `node` goes to somewhere outside `statement`.
bool jumps_out(const Node* node, const Node* statement) {
  if (node == nullptr || node->is(Kind::Function)) return false;
  if (node->is(Kind::Return)) return true;
  if (node->jump_target != nullptr)
    return !js::contains(statement, [node](const Node& inner) { return &inner == node->jump_target; });
  return std::ranges::any_of(node->children, [statement](const Node* part) { return jumps_out(part, statement); });
}

bool fits_in_kernel(const Node* statement) { return !gives_output(statement) && !jumps_out(statement, statement); }

bool is_literal(const Node* node) {
  return node->is(Kind::Number) || node->is(Kind::String) || node->is(Kind::True) || node->is(Kind::False) ||
         node->is(Kind::Null);
}

bool is_simple_switch(const Node& node) {
  const auto has_effect = [](const Node& inner) { return inner.assigned() != nullptr || inner.is_call(); };
  const auto is_simple = [](const Node* clause) { return clause->test() == nullptr || is_literal(clause->test()); };
  return node.declares.empty() && !js::contains(node.subject(), has_effect) &&
         std::ranges::all_of(node.cases(), is_simple);
}

bool needs_kernel(const Node* statement) {
  return may_mutate(*statement) || (statement->is(Kind::Switch) && !is_simple_switch(*statement)) ||
         (statement->is(Kind::Try) && statement->finalizer() != nullptr);
}

/// Whether it puts what may be a new object in a variable.
bool makes_object(const Node* statement) {
  return js::contains(statement, [](const Node& node) {
    if (!node.is(Kind::Declarator) && !node.is_plain_assignment()) return false;
    const Node* value = node.value();
    return value != nullptr && (value->is(Kind::Object) || value->is(Kind::Array) || value->is_call());
  });
}

class BatchPlanner {
 public:
  BatchPlanner(js::Tree& tree, Nodes roots, const Effects& effects)
      : nodes_(tree),
        effects_(effects),
        plan_{{roots.begin(), roots.end()}},
        cutter_(*roots.front(), effects, plan_.helpers) {}

  std::optional<BatchPlan> plan() && {
    const auto is_shared = [this](const std::string& name) { return effects_.named_by_helpers.contains(name); };
    if (std::ranges::any_of(effects_.scratch, is_shared)) return std::nullopt;
    for (const Node* root : plan_.roots) {
      if (root->height > tallest || has_rest_parameter(*root) || uses_variable(*root, Binding::Kind::OwnName))
        return std::nullopt;
      if (root->is(Kind::Function)) find_helpers(*root);
      statements(body_of(*root));
    }
    return is_possible_ ? std::optional(std::move(plan_)) : std::nullopt;
  }

 private:
  static Nodes body_of(const Node& owner) { return owner.part_as_list(owner.body()); }

  void find_helpers(const Node& map) {
    for (const Node* statement : map.statements()) {
      if (!statement->is(Kind::Declare)) continue;
      for (const Node* declarator : statement->declarators()) {
        const Binding* variable = declarator->target()->binding;
        const auto sets_it = [variable](const Node& node) {
          return node.assigned() && node.assigned()->names(variable);
        };
        const bool holds_function = declarator->value() != nullptr && declarator->value()->is(Kind::Function);
        if (holds_function && variable->kind != Binding::Kind::Parameter && js::count_nodes(&map, sets_it) == 1)
          plan_.helpers.push_back(variable);
      }
    }
  }

  bool declares_helper(const Node* statement) const {
    const auto is_helper = [this](const Node* declarator) { return !cutter_.is_variable(*declarator->target()); };
    return statement->is(Kind::Declare) && std::ranges::any_of(statement->declarators(), is_helper);
  }

  void add(const Node* first, Kernel kernel) {
    const Nodes statements = kernel.statements;
    is_possible_ &= !gives_output(kernel.expression) && std::ranges::all_of(statements, fits_in_kernel);
    for (const KernelInput& input : kernel.inputs) expression(input.mentions.front());
    if (plan_.kernel_of.emplace(first, plan_.kernels.size()).second) plan_.kernels.push_back(std::move(kernel));
  }

  /// A helper is made once, and so must need nothing of the row.
  void add_helpers(Nodes declaration) {
    Kernel kernel = cutter_.of_statements(declaration);
    is_possible_ &= kernel.inputs.empty() && kernel.read.empty();
    for (const Node* declarator : declaration.front()->declarators()) {
      const Node* value = declarator->value();
      is_possible_ &= value == nullptr || !value->is(Kind::Function) || cutter_.of_expression(*value).read.empty();
    }
    add(declaration.front(), std::move(kernel));
  }

  // Statements.

  /// How many statements from the first have to be one kernel: those from the making of an object to its last change.
  std::size_t building_run(Nodes list) const {
    if (!makes_object(list.front()) && !needs_kernel(list.front())) return 0;
    std::size_t length = 0;
    for (std::size_t i = 0; i < list.size() && fits_in_kernel(list[i]) && !declares_helper(list[i]); ++i) {
      if (needs_kernel(list[i])) length = i + 1;
    }
    return length;
  }

  void statements(Nodes list) {
    while (!list.empty()) {
      const std::size_t together = building_run(list);
      if (declares_helper(list.front())) {
        add_helpers(list.first(1));
      } else if (together > 0) {
        add(list.front(), cutter_.of_statements(list.first(together)));
      } else {
        statement(*list.front());
      }
      list = list.subspan(std::max<std::size_t>(together, 1));
    }
  }

  void statement(const Node& node) {
    switch (node.kind) {
      case Kind::Block: return statements(node.statements());
      case Kind::Expression:
      case Kind::Return: return expression(node.expression());
      case Kind::Declare:
        for (const Node* declarator : node.declarators()) expression(declarator->value());
        return;
      case Kind::If:
        expression(node.test());
        statements(node.part_as_list(node.consequent()));
        return statements(node.part_as_list(node.alternate()));
      case Kind::For:
        statements(node.part_as_list(node.start()));
        expression(node.step());
        [[fallthrough]];
      case Kind::DoWhile: expression(node.test()); return statements(body_of(node));
      case Kind::ForIn: expression(node.subject()); return statements(body_of(node));
      case Kind::ForOf: items(node.subject()); return statements(body_of(node));
      case Kind::Try: is_possible_ &= node.finalizer() == nullptr; return statements(body_of(node));
      case Kind::Labeled: return statements(body_of(node));
      case Kind::Switch: return switch_statement(node);
      case Kind::Break:
      case Kind::Continue:
      case Kind::Throw: return;
      default: is_possible_ = false;
    }
  }

  void switch_statement(const Node& node) {
    is_possible_ &= is_simple_switch(node);
    expression(node.subject());
    for (const Node* clause : node.cases()) {
      if (clause->test() != nullptr)
        spell_out(*clause, nodes_.operation(Kind::Binary, Operator::StrictEqual, {node.subject(), clause->test()}));
      statements(clause->statements());
    }
  }

  // Expressions.

  void spell_out(const Node& node, const Node* meaning) {
    plan_.spelt_out[&node] = meaning;
    expression(meaning);
  }

  void expressions(Nodes nodes) {
    for (const Node* node : nodes) expression(node);
  }

  void expression(const Node* node) {
    if (node == nullptr || plan_.kernel_of.contains(node) || runs_in_batch(*node)) return;
    add(node, cutter_.of_expression(*node));
  }

  /// If the batch runs this expression itself, it plans the parts.
  bool runs_in_batch(const Node& node) {
    switch (node.kind) {
      case Kind::This: return true;
      case Kind::Identifier: return cutter_.is_variable(node);
      case Kind::Logical: expressions(Nodes(node.children).first(2)); return true;
      case Kind::Conditional:
      case Kind::Sequence:
      case Kind::Accumulate: expressions(node.children); return true;
      case Kind::Assign:
      case Kind::Update: return assignment(node);
      case Kind::Object: return record(node);
      case Kind::Array: return list(node);
      case Kind::Call: return emit(node) || loop_by_callback(node);
      default: return false;
    }
  }

  bool assignment(const Node& node) {
    Node* target = node.target();
    if (!cutter_.is_variable(*target)) return false;
    if (node.is_plain_assignment()) {
      expression(node.value());
    } else if (node.is(Kind::Assign)) {
      spell_out(node, nodes_.operation(Kind::Binary, node.op, {target, node.value()}));
    } else {
      const Operator op = node.op == Operator::Increment ? Operator::Add : Operator::Subtract;
      Node* as_number = nodes_.operation(Kind::Unary, Operator::Plus, {target});
      spell_out(node, nodes_.operation(Kind::Binary, op, {as_number, nodes_.number(1)}));
    }
    return true;
  }

  bool record(const Node& literal) {
    if (!has_fixed_names(literal)) return false;
    for (const Node* member : literal.members()) expression(member->value());
    return true;
  }

  static bool has_spread(Nodes nodes) {
    return std::ranges::any_of(nodes, [](const Node* node) { return node->is(Kind::Spread); });
  }

  bool list(const Node& literal) {
    if (has_spread(literal.items())) return false;
    expressions(literal.items());
    return true;
  }

  bool emit(const Node& call) {
    if (!call.callee()->is_global("emit") || call.arguments().size() != 2 || has_spread(call.arguments())) return false;
    is_possible_ &= plan_.roots.front()->is(Kind::Function) && effects_.is_builtin(*call.callee());
    expressions(call.arguments());
    return true;
  }

  /// Whether it is `x.name(callback…)`, and the callback's body can run as that of a loop.
  static bool has_plain_callback(const Node& call, std::string_view name, std::size_t arguments,
                                 std::size_t most_parameters) {
    if (!is_method_call(call, name, arguments) || !is_anonymous_function(call.argument(0))) return false;
    const Node& callback = *call.argument(0);
    return callback.parameters().size() <= most_parameters && (callback.arrow || !callback.uses_this) &&
           !uses_variable(callback, Binding::Kind::Arguments) && !has_spread(call.arguments());
  }

  /// Items lose their places in these, so no callback on them may take an index.
  static bool refines_items(const Node& node) {
    return has_plain_callback(node, "filter", 1, 1) || has_plain_callback(node, "map", 1, 1);
  }

  static const Node& source_of_items(const Node& node) {
    // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): nodes live as long as their tree
    return refines_items(node) ? source_of_items(*node.callee()->object()) : node;
  }

  /// Plans the subject of a loop.
  void items(const Node* subject) {
    if (!refines_items(*subject)) return expression(subject);
    items(subject->callee()->object());
    statements(body_of(*subject->argument(0)));
  }

  bool loop_by_callback(const Node& call) {
    if (!call.callee()->is(Kind::Member)) return false;
    const Node* subject = call.callee()->object();
    const bool loops = has_plain_callback(call, "forEach", 1, refines_items(*subject) ? 1 : 2) ||
                       has_plain_callback(call, "reduce", 2, 2);
    if (!loops || (!gives_output(&call) && (may_mutate(call) || !cutter_.is_path(source_of_items(*subject)))))
      return false;
    items(subject);
    expression(call.argument(1));
    statements(body_of(*call.argument(0)));
    return true;
  }

  NodeMaker nodes_;
  const Effects& effects_;
  BatchPlan plan_;
  KernelCutter cutter_;
  bool is_possible_ = true;
};

}  // namespace

std::optional<BatchPlan> plan_batches(js::Tree& tree, Nodes roots, const Effects& effects) {
  return BatchPlanner(tree, roots, effects).plan();
}

}  // namespace docfold::mr
