#include "lib/js/syntax/desugar.h"

#include <algorithm>
#include <utility>

#include "lib/js/standard/regex/syntax.h"

namespace docfold::js {
namespace {

bool is_pattern(const Node* node) { return node->is(Kind::Array) || node->is(Kind::Object); }

bool is_function_declaration(const Node* node) {
  if (node == nullptr || !node->is(Kind::Declare)) return false;
  const Node* value = node->declarators().front()->value();
  return value != nullptr && value->declaration;
}

/// `function () {…}.bind(this)`, which is how ES5 spells an arrow.
bool is_bound_to_this(const Node& call) {
  if (!call.callee()->is(Kind::Member, "bind") || call.arguments().size() != 1 || !call.argument(0)->is(Kind::This))
    return false;
  const Node* function = call.callee()->object();
  return function->is(Kind::Function, "") && !function->arrow && !contains(function, [](const Node& inner) {
           return inner.is(Kind::Identifier, "arguments") || inner.is(Kind::Identifier, "eval") ||
                  inner.is(Kind::Super);
         });
}

Node* as_arrow(Node* function) {
  function->arrow = true;
  return function;
}

/// What an access or a call is applied to.
Node* previous_link(const Node* link) { return link->is_access() ? link->object() : link->callee(); }

/// Works from the top down: a rule replaces a node with simpler ones, which are then rewritten in their turn.
class Desugarer {
 public:
  explicit Desugarer(Tree& tree) : tree_(tree) {}

  Node* rewrite(Node* node) {
    if (node == nullptr) return nullptr;
    span_ = node->span;
    if (node->is(Kind::Function)) return function(node);
    if (Node* simpler = apply_rule(node)) return rewrite(simpler);
    for (Node*& child : node->children) child = rewrite(child);
    return node;
  }

 private:
  /// The (target, value) pairs that a pattern comes to.
  using Steps = std::vector<std::pair<Node*, Node*>>;

  /// Gives a replacement, or null if the node stays, perhaps changed in place.
  Node* apply_rule(Node* node) {
    switch (node->kind) {
      case Kind::Template: return concatenation(node);
      case Kind::Chain: return optional_chain(node->operand());
      case Kind::Class: return class_expression(node);
      case Kind::Assign:
        if (reads_super(node->target())) reject("assignment to a property of super is not supported");
        return assignment(node);
      case Kind::Call: return is_bound_to_this(*node) ? as_arrow(node->callee()->object()) : super_call(node);
      case Kind::Member:
      case Kind::Index: return reads_super(node) ? inherited(node) : nullptr;
      case Kind::Super: reject("super is supported only in a class, to call or to read from"); break;
      case Kind::Regex: check_regex(*node); break;
      case Kind::Declare: flatten(node); break;
      case Kind::ForIn:
      case Kind::ForOf: simplify_head(node); break;
      case Kind::Catch: simplify_variable(*node, node->variable(), Keyword::Let, *node); break;
      case Kind::Block: std::ranges::stable_partition(node->children, is_function_declaration); break;
      case Kind::Logical:
        if (node->op == Operator::Coalesce) node->children.push_back(name(temporary()));
        break;
      case Kind::Unary:
        if (node->op == Operator::Delete && node->operand()->is(Kind::Chain))
          reject("delete through ?. is not supported");
        break;
      case Kind::Property:
        if (node->needs_pattern) reject("expected ':' but found '='");
        break;
      default: break;
    }
    return nullptr;
  }

  [[noreturn]] void reject(const std::string& message) const { tree_.reject(span_.begin, message); }

  void check_regex(const Node& literal) const {
    try {
      regex::parse(literal.text, literal.regex_flags());
    } catch (const Error& error) {
      reject(error.what());
    }
  }

  Node* make(Kind kind, std::vector<Node*> children = {}, std::string text = {}) {
    return tree_.make(kind, span_, std::move(children), std::move(text));
  }
  Node* name(std::string text) { return make(Kind::Identifier, {}, std::move(text)); }
  Node* intrinsic(Intrinsic which, std::vector<Node*> arguments) {
    return tree_.make_intrinsic(which, span_, std::move(arguments));
  }
  Node* binary(Operator op, Node* left, Node* right) {
    return tree_.make_operation(is_logical(op) ? Kind::Logical : Kind::Binary, op, span_, {left, right});
  }
  Node* assign(Node* target, Node* value) { return make(Kind::Assign, {target, value}); }
  Node* declare(Keyword keyword, Node* target, Node* value) {
    return tree_.make_declaration(keyword, span_, {make(Kind::Declarator, {target, value})});
  }
  Node* number(std::size_t value) {
    Node* literal = make(Kind::Number);
    literal->number = static_cast<double>(value);
    return literal;
  }
  Node* make_function(std::vector<Node*> parameters, std::vector<Node*> body) {
    return make(Kind::Function, {make(Kind::Sequence, std::move(parameters)), make(Kind::Block, std::move(body))});
  }

  /// A new variable of the function that is being rewritten.
  std::string temporary() { return temporaries_.emplace_back(unique_name("t")); }

  /// Makes `node` save its value, and returns a node that reads the value again.
  Node* save(Node*& node) {
    const std::string saved = temporary();
    Node* again = tree_.make(Kind::Identifier, node->span, {}, saved);
    node = tree_.make(Kind::Assign, node->span, {name(saved), node});
    return again;
  }

  /// A second copy of an assignment's target that does not repeat its side effects.
  Node* repeat(Node* target) {
    std::vector<Node*> parts;
    for (Node*& part : target->children) parts.push_back(save(part));
    return tree_.make(target->kind, target->span, std::move(parts), target->text);
  }

  Node* function(Node* node) {
    std::vector<std::string> outer = std::exchange(temporaries_, {});
    std::vector<Node*>& parameters = node->children.front()->children;
    std::vector<Node*> prologue;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      Node* parameter = parameters[i];
      if (parameter->is(Kind::Spread)) {
        if (i + 1 < parameters.size()) reject("a rest parameter must come last");
        prologue.push_back(declare(Keyword::Var, parameter->operand(), intrinsic(Intrinsic::Rest, {number(i)})));
        parameters.pop_back();
      } else if (!parameter->is(Kind::Identifier)) {
        parameters[i] = name(unique_name("p"));
        prologue.push_back(declare(Keyword::Var, parameter, name(parameters[i]->text)));
      }
    }
    for (Node*& statement : prologue) statement = rewrite(statement);
    std::vector<Node*>& body = rewrite(node->body())->children;
    for (const std::string& variable : temporaries_) prologue.push_back(declare(Keyword::Var, name(variable), nullptr));
    body.insert(body.begin(), prologue.begin(), prologue.end());
    temporaries_ = std::move(outer);
    return node;
  }

  /// `declares`: whether the steps become declarators, and so declare their own temporaries.
  void destructure(Node* target, Node* value, bool declares, Steps& steps) {
    const auto hold = [&](Node* held) {
      if (held->is(Kind::Identifier) && held->text.starts_with("__docfold")) return held->text;
      std::string variable = declares ? unique_name("t") : temporary();
      steps.emplace_back(name(variable), held);
      return variable;
    };
    if (target->is(Kind::Assign)) {
      const std::string given = hold(value);
      Node* absent = binary(Operator::StrictEqual, name(given), make(Kind::Undefined));
      return destructure(target->target(), make(Kind::Conditional, {absent, target->value(), name(given)}), declares,
                         steps);
    }
    if (!is_pattern(target)) {
      steps.emplace_back(target, value);
      return;
    }
    const std::vector<Node*>& elements = target->children;
    const bool is_array = target->is(Kind::Array);
    const bool has_rest = !elements.empty() && elements.back()->is(Kind::Spread);
    if (is_array) {
      value = intrinsic(Intrinsic::ToArray, {value});
      if (!has_rest) value->children.push_back(number(elements.size()));  // an iterator is read no further
    }
    const std::string whole = hold(value);
    std::vector<Node*> taken = {name(whole)};
    for (std::size_t i = 0; i < elements.size(); ++i) {
      Node* element = elements[i];
      span_ = element->span;
      if (element->is(Kind::Spread)) {
        if (element != elements.back()) reject("a rest element must come last");
        Node* rest = is_array ? make(Kind::Call, {make(Kind::Member, {name(whole)}, "slice"), number(i)})
                              : intrinsic(Intrinsic::Omit, taken);
        destructure(element->operand(), rest, declares, steps);
      } else if (!is_array) {
        Node* key = element->key();
        const bool named = key->is(Kind::String);
        if (!named) key = name(hold(key));
        taken.push_back(make(key->kind, {}, key->text));
        destructure(element->value(),
                    named ? make(Kind::Member, {name(whole)}, key->text) : make(Kind::Index, {name(whole), key}),
                    declares, steps);
      } else if (!element->is(Kind::Hole)) {
        destructure(element, make(Kind::Index, {name(whole), number(i)}), declares, steps);
      }
    }
  }

  void flatten(Node* declaration) {
    Steps steps;
    for (Node* declarator : declaration->declarators())
      destructure(declarator->target(), declarator->value(), true, steps);
    declaration->children.clear();
    for (const auto& [target, value] : steps) declaration->children.push_back(make(Kind::Declarator, {target, value}));
    if (steps.empty()) declaration->kind = Kind::Block;
  }

  Node* assignment(Node* node) {
    Node* target = node->target();
    if (is_logical(node->op)) {
      Node* again = repeat(target);
      return binary(node->op, target, assign(again, node->value()));
    }
    if (!is_pattern(target)) return nullptr;
    const std::string value = temporary();
    Steps steps = {{name(value), node->value()}};
    destructure(target, name(value), false, steps);
    std::vector<Node*> sequence;
    for (const auto& [to, from] : steps) sequence.push_back(assign(to, from));
    sequence.push_back(name(value));
    return make(Kind::Sequence, std::move(sequence));
  }

  /// Unless `pattern`, a child of `holder`, is a plain name, puts one in its place, and has the body of `owner` start
  /// by passing its value on. No keyword means an assignment.
  void simplify_variable(Node& holder, Node* pattern, std::optional<Keyword> keyword, Node& owner) {
    if (pattern->is(Kind::Identifier)) return;
    const std::string item = unique_name("item");
    holder.replace(pattern, name(item));
    Node* first =
        keyword ? declare(*keyword, pattern, name(item)) : make(Kind::Expression, {assign(pattern, name(item))});
    owner.replace(owner.body(), make(Kind::Block, {first, owner.body()}));
  }

  void simplify_head(Node* loop) {
    Node* head = loop->head();
    if (head->is(Kind::Declare))
      return simplify_variable(*head->declarators().front(), loop->variable(), head->keyword, *loop);
    if (head->is(Kind::Identifier)) return;
    simplify_variable(*loop, head, std::nullopt, *loop);
    loop->replace(loop->head(), declare(Keyword::Let, loop->head(), nullptr));
  }

  Node* concatenation(Node* node) {
    const Nodes parts = node->items();
    Node* text = parts.front();
    for (std::size_t i = 1; i < parts.size(); i += 2) {
      text = binary(Operator::Add, text, intrinsic(Intrinsic::String, {parts[i]}));
      if (Node* literal = parts[i + 1]; !literal->text.empty()) text = binary(Operator::Add, text, literal);
    }
    return text;
  }

  /// Takes out the first `?.` of the chain that ends in `last`.
  Node* optional_chain(Node* last) {
    Node* first = nullptr;
    for (Node* link = last; (link->is_access() || link->is(Kind::Call)) && (link == last || !link->parenthesized);
         link = previous_link(link)) {
      if (link->optional) first = link;
    }
    if (first == nullptr) return last;
    first->optional = false;
    Node* const original = previous_link(first);
    Node* tested = original;
    // A method has to stay attached to its object, so it is looked up twice.
    first->replace(original, first->is(Kind::Call) && tested->is_access() ? repeat(tested) : save(tested));
    Node* absent = binary(Operator::Equal, tested, make(Kind::Null));
    return make(Kind::Conditional, {absent, make(Kind::Undefined), make(Kind::Chain, {last})});
  }

  /// `(parent => { const Name = function …; inherit(Name, parent); method(…)…; return Name; })(Parent)`
  Node* class_expression(Node* node) {
    const Span whole = span_;
    const std::string own_name = node->text.empty() ? unique_name("class") : node->text;
    Node* constructor = nullptr;
    std::vector<Node*> definitions;
    Node* parent = node->parent_class();
    for (Node* member : node->members()) {
      if (!member->is_static && member->key()->is(Kind::String, "constructor")) {
        constructor = member->value();
        continue;
      }
      Node* home = member->is_static ? name(own_name) : make(Kind::Member, {name(own_name)}, "prototype");
      Node* method = member->value();
      if (contains(method, [](const Node& inner) { return inner.is(Kind::Super); }))
        method = with_home(method, member->is_static);
      definitions.push_back(
          intrinsic(Intrinsic::Method,
                    {home, member->key(), make(Kind::String, {}, std::string(spelling(member->accessor))), method}));
    }
    if (constructor == nullptr) {
      Node* forward = make(Kind::Call, {make(Kind::Super), make(Kind::Spread, {name("arguments")})});
      constructor = make_function({}, {parent != nullptr ? make(Kind::Expression, {forward}) : make(Kind::Block)});
    }
    constructor->span = whole;
    constructor->text = node->text;
    std::vector<Node*> body = {declare(Keyword::Const, name(own_name), with_home(constructor, false))};
    if (parent != nullptr)
      definitions.insert(definitions.begin(), intrinsic(Intrinsic::Inherit, {name(own_name), name(parent_name)}));
    for (Node* definition : definitions) body.push_back(make(Kind::Expression, {definition}));
    body.push_back(make(Kind::Return, {name(own_name)}));
    Node* maker = make_function({name(parent_name)}, std::move(body));
    maker->arrow = true;
    maker->strict = true;
    return make(Kind::Call, {maker, parent != nullptr ? parent : name("Object")});
  }

  /// Wraps a method so that `super.name` in it can find the parent's members.
  Node* with_home(Node* method, bool is_static) {
    Node* wrapper = make_function({name(home_name)}, {make(Kind::Return, {method})});
    return make(Kind::Call,
                {wrapper, is_static ? name(parent_name) : make(Kind::Member, {name(parent_name)}, "prototype")});
  }

  static bool reads_super(const Node* node) { return node->is_access() && node->object()->is(Kind::Super); }

  Node* inherited(Node* access) {
    Node* key = access->is(Kind::Index) ? access->key() : make(Kind::String, {}, access->text);
    return intrinsic(Intrinsic::Inherited, {name(home_name), key, make(Kind::This)});
  }

  Node* super_call(Node* call) {
    Node* callee = call->callee();
    const bool of_constructor = callee->is(Kind::Super);
    if (!of_constructor && !reads_super(callee)) return nullptr;
    Node* arguments = make(Kind::Array, {call->arguments().begin(), call->arguments().end()});
    if (of_constructor) return intrinsic(Intrinsic::Construct, {name(parent_name), make(Kind::This), arguments});
    return make(Kind::Call, {make(Kind::Member, {callee}, "apply"), make(Kind::This), arguments});
  }

  static constexpr const char* parent_name = "__docfold_parent";
  static constexpr const char* home_name = "__docfold_super";

  Tree& tree_;
  /// New nodes take the place of the node that they stand for.
  Span span_;
  std::vector<std::string> temporaries_;
};

}  // namespace

void desugar(Tree& tree) { Desugarer(tree).rewrite(tree.script); }

}  // namespace docfold::js
