#include "lib/js/syntax/resolve.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

namespace docfold::js {
namespace {

using BindingKind = Binding::Kind;

class Resolver {
 public:
  explicit Resolver(Tree& tree) : tree_(tree) {}

  void visit(Node* node) {
    if (node == nullptr) return;
    switch (node->kind) {
      case Kind::Identifier: return refer(node);
      case Kind::This: return note_this();
      case Kind::Function: return function(node);
      case Kind::Declarator: return declarator(node);
      case Kind::Block: return scoped(node, [&] { statements(node->statements()); });
      case Kind::Catch: return handler(node);
      case Kind::Switch: return switch_statement(node);
      case Kind::For:
      case Kind::ForIn:
      case Kind::ForOf:
      case Kind::DoWhile: return loop(node);
      case Kind::Labeled: return labeled(node);
      case Kind::Break:
      case Kind::Continue: return resolve_jump(node);
      case Kind::Return:
        if (function_ == tree_.script) tree_.reject(node->span.begin, "return is outside a function");
        break;
      default: break;
    }
    for (Node* child : node->children) visit(child);
  }

 private:
  struct OpenScope {
    Node* node;
    std::unordered_map<std::string_view, Binding*> names = {};
  };

  void scoped(Node* node, const auto& body) {
    scopes_.push_back({node});
    body();
    scopes_.pop_back();
  }

  void within_target(Node* target, const auto& body) {
    jump_targets_.push_back(target);
    body();
    jump_targets_.pop_back();
  }

  Binding* add(OpenScope& scope, Node* function, const std::string& name, BindingKind kind) {
    Binding* binding = tree_.make_binding({.name = name, .kind = kind, .function = function, .scope = scope.node});
    binding->per_iteration = binding->is_lexical() && std::ranges::any_of(jump_targets_, &Node::is_loop);
    scope.node->declares.push_back(binding);
    return scope.names[binding->name] = binding;
  }

  void declare(const Node* identifier, BindingKind kind) {
    OpenScope& scope = scopes_.back();
    if (!scope.names.contains(identifier->text)) {
      add(scope, function_, identifier->text, kind);
    } else if (kind == BindingKind::Let || kind == BindingKind::Const) {
      tree_.reject(identifier->span.begin, fmt::format("'{}' has already been declared", identifier->text));
    }
  }

  void hoist_vars(const Node* node) {
    if (node == nullptr || node->is(Kind::Function)) return;
    for (const Node* child : node->children) {
      if (node->is(Keyword::Var)) declare(child->target(), BindingKind::Var);
      hoist_vars(child);
    }
  }

  void declare_lexicals(Nodes list) {
    for (const Node* statement : list) {
      if (statement == nullptr || !statement->is(Kind::Declare) || statement->is(Keyword::Var)) continue;
      for (const Node* declarator : statement->declarators()) {
        declare(declarator->target(), statement->is(Keyword::Let) ? BindingKind::Let : BindingKind::Const);
      }
    }
  }

  void statements(Nodes list) {
    declare_lexicals(list);
    for (Node* statement : list) visit(statement);
  }

  void function(Node* node) {
    Node* outer = std::exchange(function_, node);
    std::vector<Node*> outer_targets = std::exchange(jump_targets_, {});
    node->strict = node->strict || (outer != nullptr && outer->strict);
    scoped(node, [&] {
      for (Node* parameter : node->parameters()) declare(parameter, BindingKind::Parameter);
      hoist_vars(node->body());
      declare_lexicals(node->statements());
      if (!node->declaration && !node->text.empty()) declare(node, BindingKind::OwnName);
      for (Node* parameter : node->parameters()) visit(parameter);
      for (Node* statement : node->statements()) visit(statement);
    });
    jump_targets_ = std::move(outer_targets);
    function_ = outer;
  }

  void declarator(Node* node) {
    visit(node->value());
    lookup(node->target()->text)->declared = true;
    refer(node->target());
  }

  void handler(Node* node) {
    scoped(node, [&] {
      declare(node->variable(), BindingKind::Catch);
      for (Node* child : node->children) visit(child);
    });
  }

  void switch_statement(Node* node) {
    const Nodes cases = node->cases();
    visit(node->subject());
    scoped(node, [&] {
      for (Node* clause : cases) declare_lexicals(clause->statements());
      for (Node* clause : cases) {
        within_target(node, [&] { visit(clause); });
        // Any case can be entered without the declarations of the ones before it.
        for (Binding* binding : node->declares) binding->declared = false;
      }
    });
  }

  void loop(Node* node) {
    if (node->is_iteration()) visit(node->subject());
    within_target(node, [&] {
      scoped(node, [&] {
        if (!node->is(Kind::DoWhile)) declare_lexicals(std::array{node->is_iteration() ? node->head() : node->start()});
        for (Node* child : node->children) {
          if (!node->is_iteration() || child != node->subject()) visit(child);
        }
      });
    });
  }

  void labeled(Node* node) {
    if (std::ranges::any_of(jump_targets_, [node](const Node* outer) { return outer->is(Kind::Labeled, node->text); }))
      tree_.reject(node->span.begin, fmt::format("the label '{}' is already in use", node->text));
    within_target(node, [&] { visit(node->body()); });
  }

  void resolve_jump(Node* jump) const {
    const auto found = std::find_if(jump_targets_.rbegin(), jump_targets_.rend(), [jump](const Node* target) {
      if (!jump->text.empty()) return target->is(Kind::Labeled, jump->text);
      return target->is_loop() || (jump->is(Kind::Break) && target->is(Kind::Switch));
    });
    const Node* target = found != jump_targets_.rend() ? *found : nullptr;
    // To continue a label is to continue the loop that it names.
    while (jump->is(Kind::Continue) && target != nullptr && !target->is_loop())
      target = target->is(Kind::Labeled) ? target->body() : nullptr;
    if (target == nullptr)
      tree_.reject(jump->span.begin, fmt::format("'{}' has no loop or label to go to", tree_.text(jump->span)));
    jump->jump_target = target;
  }

  bool has_own_this(const Node* scope) const { return scope->is(Kind::Function) && !scope->arrow; }

  void note_this() {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (scope->node->is(Kind::Function)) scope->node->uses_this = true;
      if (!has_own_this(scope->node)) continue;
      if (scope->node != function_) scope->node->arrow_uses_this = true;
      return;
    }
  }

  Binding* lookup(const std::string& name) {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->names.find(name); found != scope->names.end()) return found->second;
      if (name == "arguments" && has_own_this(scope->node) && scope->node != tree_.script) {
        return add(*scope, scope->node, name, BindingKind::Arguments);
      }
    }
    Binding*& global = globals_[name];
    if (global == nullptr) global = tree_.make_binding({.name = name, .kind = BindingKind::Global});
    return global;
  }

  void refer(Node* identifier) {
    Binding* binding = lookup(identifier->text);
    identifier->binding = binding;
    binding->references.push_back(identifier);
    binding->captured |= binding->function != function_;
    identifier->checked = binding->is_lexical() && !binding->declared;
    binding->checked |= identifier->checked;
  }

  Tree& tree_;
  Node* function_ = nullptr;
  std::deque<OpenScope> scopes_;
  /// The loops, switches and labels around the current node, within its function.
  std::vector<Node*> jump_targets_;
  std::unordered_map<std::string, Binding*> globals_;
};

}  // namespace

void resolve(Tree& tree) { Resolver(tree).visit(tree.script); }

}  // namespace docfold::js
