#include "mr/compiler/pass.h"

#include <algorithm>
#include <functional>
#include <span>

#include "mr/script/shapes.h"

namespace docfold::mr::compiler {
namespace {

using js::Binding;
using js::Kind;
using js::Node;

bool names(const Node* node, const Binding* variable) {
  return node != nullptr && node->is(Kind::Identifier) && node->binding == variable;
}

bool is_number(const Node* node, double number) {
  return node != nullptr && node->is(Kind::Number) && node->number == number;
}

/// The variable that a statement or an expression assigns, if that is what it does.
const Node* assigned_target(const Node& node) {
  const bool assigns = node.is(Kind::Assign) || node.is(Kind::Update) || node.is(Kind::ForIn) || node.is(Kind::ForOf) ||
                       node.is(Kind::Unary, "delete") || (node.is(Kind::Declarator) && node[1] != nullptr);
  return !assigns ? nullptr : node[0]->is(Kind::Declare) ? (*(*node[0])[0])[0] : node[0];
}

/// Calls `change` on each node from the top down. It returns true once it has dealt with the node and all below it.
void transform(Node*& node, const auto& change) {
  if (node == nullptr || change(node)) return;
  for (Node*& child : node->children) transform(child, change);
}

/// Plans the rewrite as a list of edits, and applies them only if every use of `values` is then accounted for.
class PassFinder {
 public:
  PassFinder(js::Tree& tree, const Effects& effects)
      : tree_(tree), effects_(effects), reducer_(tree.function()), values_(reducer_->parameters()[1]->binding) {}

  std::optional<Node*> rewrite() {
    const auto changes_values = [this](const Node& node) {
      const Node* target = assigned_target(node);
      return target != nullptr && (names(target, values_) || (target->is_access() && names((*target)[0], values_)));
    };
    if (js::contains(reducer_, changes_values)) return std::nullopt;
    transform(reducer_->children[1], [this](Node*& node) { return plan_pass(node); });
    std::size_t accounted = accounted_;
    js::contains((*reducer_)[1],
                 [&](const Node& node) { return accounted += is_count(&node) || is_first(&node) ? 1 : 0, false; });
    if (accounted != count_uses((*reducer_)[1], values_)) return std::nullopt;
    Node* pass = apply_ ? apply_() : nullptr;
    transform(reducer_->children[1], [this](Node*& node) {
      if (!is_count(node) && !is_first(node)) return false;
      node = make(Kind::Intrinsic, {}, is_count(node) ? "count" : "first");
      return true;
    });
    return pass;
  }

 private:
  /// `values`, `values.slice(1)`, or `values.map(value => …)`.
  struct Source {
    double start = 0;
    Node* convert = nullptr;
  };

  bool is_count(const Node* node) const { return node->is(Kind::Member, "length") && names((*node)[0], values_); }
  bool is_first(const Node* node) const {
    return node->is(Kind::Index) && names((*node)[0], values_) && is_number((*node)[1], 0);
  }

  Node* make(Kind kind, std::vector<Node*> children = {}, std::string text = {}) {
    return tree_.make(kind, reducer_->span, std::move(children), std::move(text));
  }
  Node* name(Binding* variable) { return tree_.refer_to(variable, reducer_->span); }
  Node* assign(Binding* variable, Node* value, std::string operation = "=") {
    return make(Kind::Assign, {name(variable), value}, std::move(operation));
  }
  Node* statement(Node* expression) { return make(Kind::Expression, {expression}); }

  Binding* new_variable() {
    return reducer_->declares.emplace_back(
        tree_.make_binding({.name = js::unique_name("pass"), .kind = Binding::Kind::Var}));
  }

  Node* make_pass(Binding* value, Binding* index, Node* body, double start) {
    Node* pass = make(Kind::Intrinsic, {name(value), index != nullptr ? name(index) : nullptr, body}, "pass");
    pass->number = start;
    return pass;
  }

  /// A literal callback whose body can stand in the reducer itself.
  bool is_simple_callback(const Node* node, std::size_t most_parameters) const {
    // A `return` becomes an assignment and a jump, and a `finally` would run between them and see the result early.
    const auto has_finally = [](const Node& inner) { return inner.is(Kind::Try) && inner[2] != nullptr; };
    return node->is(Kind::Function) && node->text.empty() && !node->uses_this && node->strict == reducer_->strict &&
           node->parameters().size() <= most_parameters && has_only_callbacks((*node)[1]) &&
           !js::contains(node, has_finally) &&
           (node->parameters().size() < 2 || node->parameters()[0]->binding != node->parameters()[1]->binding) &&
           std::ranges::none_of(node->declares,
                                [](const Binding* variable) {
                                  return variable->kind == Binding::Kind::Arguments || variable->checked;
                                }) &&
           !js::contains(node, [](const Node& inner) { return inner.is(Kind::Intrinsic, "rest"); });
  }

  Binding* parameter(const Node* callback, std::size_t position) {
    return position < callback->parameters().size() ? callback->parameters()[position]->binding : new_variable();
  }

  std::optional<Source> source_of(Node* node) const {
    if (names(node, values_)) return Source{};
    if (!node->is(Kind::Call) || node->children.size() != 2 || !(*node)[0]->is(Kind::Member) ||
        !names((*(*node)[0])[0], values_))
      return std::nullopt;
    Node* argument = (*node)[1];
    if (is_method_call(*node, "slice") && is_number(argument, 1)) return Source{1};
    // Converting each value as it comes, and not all of them first, must make no difference.
    const auto is_inert = [&](const Node& inner) {
      return assigned_target(inner) == nullptr && !inner.is(Kind::Call) && !inner.is(Kind::Function) &&
             (!inner.is(Kind::Identifier) || inner.binding == argument->parameters()[0]->binding);
    };
    if (is_method_call(*node, "map") && is_simple_callback(argument, 1) && argument->parameters().size() == 1 &&
        argument->body().size() == 1 && argument->body()[0]->is(Kind::Return) && (*argument->body()[0])[0] != nullptr &&
        !js::contains((*argument)[1], std::not_fn(is_inert))) {
      return Source{0, argument};
    }
    return std::nullopt;
  }

  /// The item of the source that a value, which `value` gives, stands for.
  Node* item(const Source& source, const std::function<Node*()>& value) {
    if (source.convert == nullptr) return value();
    const std::function<Node*(const Node*)> copy = [&](const Node* node) -> Node* {
      if (node == nullptr) return nullptr;
      if (node->is(Kind::Identifier)) return value();
      Node* copied = make(node->kind, {}, node->text);
      copied->number = node->number;
      for (const Node* child : node->children) copied->children.push_back(copy(child));
      return copied;
    };
    return copy((*source.convert->body()[0])[0]);
  }

  Node* first_item(const Source& source) {
    return item(source, [this] { return make(Kind::Intrinsic, {}, "first"); });
  }

  /// Looks for the pass, in code that runs at most once.
  bool plan_pass(Node*& node) {
    if (apply_ || node->is(Kind::Function) || (node->is(Kind::Labeled) && (*node)[0]->is_loop())) return true;
    if (node->is_loop()) return has_only_callbacks(node) && (plan_for_of(node) || plan_indexed(node)), true;
    if (node->is(Kind::Expression) && plan_for_each(node)) return true;
    return node->is(Kind::Call) && (plan_reduce(node) || plan_sum(node) || plan_extreme(node));
  }

  bool planned(std::size_t uses, std::function<Node*()> apply) {
    accounted_ = uses;
    apply_ = std::move(apply);
    return true;
  }

  /// Whether the variable matters only within the loop.
  bool is_private(const Binding* variable, const Node* loop) const {
    return count_uses((*reducer_)[1], variable) == count_uses(loop, variable) && !variable->checked &&
           (variable->kind != Binding::Kind::Global ||
            (effects_.scratch.contains(variable->name) && !effects_.named_by_helpers.contains(variable->name) &&
             !reducer_->strict));
  }

  bool plan_for_of(Node*& loop) {
    const std::optional<Source> source = loop->is(Kind::ForOf) ? source_of((*loop)[1]) : std::nullopt;
    if (!source || source->convert != nullptr || !(*loop)[0]->is(Kind::Declare)) return false;
    Binding* value = assigned_target(*loop)->binding;
    return is_private(value, loop) && planned(1, [=, this, &loop] {
             Node* pass = make_pass(value, nullptr, (*loop)[2], source->start);
             pass->declares = loop->declares;
             loop = statement(pass);
             return pass;
           });
  }

  /// The index of `for (i = 0; i < values.length; i++)`, which may also start from 1 or keep the length in a variable.
  Binding* counter_of(const Node* loop, double& start) const {
    const Node* setup = (*loop)[0];
    const Node* test = (*loop)[1];
    const Node* step = (*loop)[2];
    if (setup == nullptr || test == nullptr || step == nullptr || !test->is(Kind::Binary, "<") ||
        setup->children.size() > 2)
      return nullptr;
    const Node* first = (*setup)[0];
    if (!(first->is(Kind::Declarator) || first->is(Kind::Assign, "=")) ||
        !(is_number((*first)[1], 0) || is_number((*first)[1], 1)))
      return nullptr;
    Binding* index = (*first)[0]->binding;
    start = (*first)[1]->number;
    const Node* limit = (*test)[1];
    if (setup->children.size() == 2) {
      const Node* second = (*setup)[1];
      if (!names(limit, (*second)[0]->binding) || count_uses((*reducer_)[1], limit->binding) != 2) return nullptr;
      limit = (*second)[1];
    }
    const bool steps_by_one =
        step->is(Kind::Update, "++") || (step->is(Kind::Assign, "+=") && is_number((*step)[1], 1));
    const bool counts = index != nullptr && index->kind != Binding::Kind::Const && names((*test)[0], index) &&
                        steps_by_one && names((*step)[0], index);
    return counts && limit != nullptr && is_count(limit) ? index : nullptr;
  }

  bool plan_indexed(Node*& loop) {
    double start = 0;
    const bool by_name = loop->is(Kind::ForIn) && names((*loop)[1], values_);
    Binding* index = by_name               ? assigned_target(*loop)->binding
                     : loop->is(Kind::For) ? counter_of(loop, start)
                                           : nullptr;
    if (index == nullptr || !is_private(index, loop)) return false;
    const auto is_current = [this, index](const Node& node) {
      return node.is(Kind::Index) && names(node[0], values_) && names(node[1], index);
    };
    std::size_t reads = 0;
    const Node* body = loop->children.back();
    if (js::contains(body, [&](const Node& node) {
          return reads += is_current(node) ? 1 : 0, names(assigned_target(node), index);
        }))
      return false;
    const bool needs_index = count_uses(body, index) > reads;
    if (needs_index && by_name) return false;  // the index would be a string
    return planned(reads + (by_name ? 1 : 0), [=, this, &loop] {
      Binding* value = new_variable();
      transform(loop->children.back(), [&](Node*& node) { return is_current(*node) && (node = name(value), true); });
      Node* pass = make_pass(value, needs_index ? index : nullptr, loop->children.back(), start);
      pass->declares = loop->declares;
      loop = statement(pass);
      return pass;
    });
  }

  /// The callback's statements as a loop's body. `on_return` gives the statement for each value that it returns.
  Node* inline_body(Node* callback, const std::function<Node*(Node*)>& on_return) {
    Node* body = (*callback)[1];
    if (body->children.empty() || !body->children.back()->is(Kind::Return))
      body->children.push_back(make(Kind::Return, {nullptr}));
    const Node* last = body->children.back();
    transform(body, [&](Node*& node) {
      if (!node->is(Kind::Return)) return node->is(Kind::Function);
      Node* effect = on_return((*node)[0]);
      node = node == last ? effect : make(Kind::Block, {effect, make(Kind::Continue, {}, std::string(pass_label))});
      return true;
    });
    return body;
  }

  bool plan_for_each(Node*& node) {
    const Node* call = (*node)[0];
    if (!is_method_call(*call, "forEach") || call->children.size() != 2) return false;
    const std::optional<Source> source = source_of((*(*call)[0])[0]);
    Node* callback = (*call)[1];
    if (!source || source->convert != nullptr || !is_simple_callback(callback, source->start == 0 ? 2 : 1))
      return false;
    return planned(1, [=, this, &node] {
      Node* body = inline_body(
          callback, [this](Node* result) { return result != nullptr ? statement(result) : make(Kind::Block); });
      Node* pass = make_pass(parameter(callback, 0),
                             callback->parameters().size() > 1 ? parameter(callback, 1) : nullptr, body, source->start);
      pass->declares = callback->declares;
      node = statement(pass);
      return pass;
    });
  }

  bool plan_reduce(Node*& call) {
    if (!is_method_call(*call, "reduce") || call->children.size() < 2 || call->children.size() > 3) return false;
    const std::optional<Source> source = source_of((*(*call)[0])[0]);
    Node* callback = (*call)[1];
    const bool has_start = call->children.size() == 3;
    if (!source || (source->start != 0 && !has_start) || !is_simple_callback(callback, 2)) return false;
    const auto calls_own_function = [this](const Node& node) {
      return (node.is(Kind::Call) || node.is(Kind::New)) && !effects_.traits_of(*node[0]).is_known();
    };
    if (source->convert != nullptr && (may_mutate(*call) || js::contains(call, calls_own_function))) return false;
    return planned(1, [=, this, &call] {
      Binding* total = parameter(callback, 0);
      if (std::erase(callback->declares, total) > 0) reducer_->declares.push_back(total);
      Node* body = inline_body(callback, [&](Node* result) {
        return names(result, total) ? make(Kind::Block)
                                    : statement(assign(total, result != nullptr ? result : make(Kind::Undefined)));
      });
      Binding* value = parameter(callback, 1);
      if (source->convert != nullptr)
        body->children.insert(body->children.begin(),
                              statement(assign(value, item(*source, [&] { return name(value); }))));
      Node* pass = make_pass(value, nullptr, body, has_start ? source->start : 1);
      pass->declares = callback->declares;
      call = make(Kind::Sequence, {assign(total, has_start ? (*call)[2] : first_item(*source)), pass, name(total)});
      return pass;
    });
  }

  bool is_builtin(const Node* callee, std::initializer_list<std::string_view> paths) const {
    const std::string path = global_path(*callee);
    return is_one_of(path, paths) && !effects_.reached.contains(path.substr(0, path.find('.')));
  }

  bool plan_sum(Node*& call) {
    const bool sums = call->children.size() == 2 && is_builtin((*call)[0], {"Array.sum", "Array.avg"});
    const std::optional<Source> source = sums ? source_of((*call)[1]) : std::nullopt;
    return source && source->start == 0 && planned(1, [=, this, &call] {
             Binding* total = new_variable();
             Binding* value = new_variable();
             Node* pass = make_pass(value, nullptr,
                                    statement(assign(total, item(*source, [&] { return name(value); }), "+=")), 1);
             Node* result = (*call)[0]->text == "sum"
                                ? name(total)
                                : make(Kind::Binary, {name(total), make(Kind::Intrinsic, {}, "count")}, "/");
             call = make(Kind::Sequence, {assign(total, first_item(*source)), pass, result});
             return pass;
           });
  }

  /// `Math.max(...values)` and `Math.max.apply(null, values)`.
  bool plan_extreme(Node*& call) {
    const bool applies = call->children.size() == 3 && is_builtin((*call)[0], {"Math.min.apply", "Math.max.apply"}) &&
                         ((*call)[1]->is(Kind::Null) || (*call)[1]->is_global("Math"));
    const bool spreads =
        call->children.size() == 2 && is_builtin((*call)[0], {"Math.min", "Math.max"}) && (*call)[1]->is(Kind::Spread);
    const std::optional<Source> source = applies   ? source_of((*call)[2])
                                         : spreads ? source_of((*(*call)[1])[0])
                                                   : std::nullopt;
    return source && planned(1, [=, this, &call] {
             Node* pick = applies ? (*(*call)[0])[0] : (*call)[0];
             Binding* best = new_variable();
             Binding* value = new_variable();
             Node* better = make(Kind::Call, {pick, name(best), item(*source, [&] { return name(value); })});
             Node* pass = make_pass(value, nullptr, statement(assign(best, better)), source->start);
             call = make(Kind::Sequence, {assign(best, make(Kind::Call, {pick})), pass, name(best)});
             return pass;
           });
  }

  js::Tree& tree_;
  const Effects& effects_;
  Node* reducer_;
  const Binding* values_;
  std::size_t accounted_ = 0;
  std::function<Node*()> apply_;
};

}  // namespace

std::size_t count_uses(const Node* code, const Binding* variable) {
  std::size_t uses = 0;
  js::contains(code, [&](const Node& node) {
    if (names(&node, variable)) ++uses;
    if (node.is(Kind::Declare, "var"))
      uses -= static_cast<std::size_t>(std::ranges::count_if(
          node.children, [&](const Node* entry) { return names((*entry)[0], variable) && (*entry)[1] == nullptr; }));
    if ((node.is(Kind::ForIn) || node.is(Kind::ForOf)) && node[0]->is(Kind::Declare, "var") &&
        names(assigned_target(node), variable))
      ++uses;
    return false;
  });
  return uses;
}

std::optional<Node*> rewrite_as_pass(js::Tree& reducer, const Effects& effects) {
  const Node* function = reducer.function();
  const bool calls_itself = std::ranges::any_of(function->declares, [](const Binding* variable) {
    return variable->kind == Binding::Kind::OwnName && !variable->references.empty();
  });
  if (calls_itself || js::contains(function, [](const Node& node) { return node.is(Kind::Intrinsic, "rest"); }))
    return std::nullopt;
  if (function->parameters().size() < 2) return nullptr;
  return PassFinder(reducer, effects).rewrite();
}

}  // namespace docfold::mr::compiler
