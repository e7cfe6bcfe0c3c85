#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/js/syntax/operator.h"

/// The nodes of the syntax tree. The parser builds it, `desugar` rewrites it into a small core, and `resolve` ties
/// names to bindings and jumps to their targets. Lowering to ES5, the analyses and the compiled tier all start from
/// that core.
namespace docfold::js {

/// The comments list a node's children, by the names of their accessors. One in brackets may be null.
enum class Kind : std::uint8_t {
  Number,
  String,
  Regex,  // `text` is the pattern, and a String child has the `regex_flags`
  True,
  False,
  Null,
  Undefined,
  Hole,  // in an array
  This,
  Identifier,
  Array,        // items…
  Object,       // members…, each a Property or a Spread
  Property,     // key, value
  Spread,       // operand
  Function,     // a Sequence of parameters, body; `text` is its name
  Unary,        // operand
  Update,       // target
  Binary,       // left, right
  Logical,      // left, right, and for `??` a temporary
  Assign,       // target, value
  Conditional,  // test, consequent, alternate
  Call,         // callee, arguments…
  New,          // callee, arguments…
  Member,       // object; `text` is the property
  Index,        // object, key
  Sequence,     // items…
  Intrinsic,    // arguments…

  // Only before desugaring.
  Template,  // items…: a String, and then an expression and a String in turn
  Chain,     // operand, which has `?.` in it
  Class,     // [parent_class], members…; `text` is its name
  Super,

  // Only in a reducer that mr/analysis has rewritten: see pass.h and fold.h there.
  Pass,        // variable, [index], body; `number` is the index that it starts from
  Accumulate,  // operand, [key]; `number` is the accumulator's slot

  Block,       // statements…
  Expression,  // expression
  Declare,     // declarators…
  Declarator,  // target, [value]
  If,          // test, consequent, [alternate]
  For,         // [start], which is a Declare or an Expression, [test], [step], body
  ForIn,       // head, which is a Declare or a target, subject, body
  ForOf,       // head, subject, body
  DoWhile,     // body, test
  Return,      // [expression]
  Break,       // `text` is the label, if it has one
  Continue,
  Throw,    // expression
  Try,      // body, [handler], [finalizer]
  Catch,    // variable, body
  Switch,   // subject, cases…
  Case,     // [test], statements…
  Labeled,  // body; `text` is the label
  With,     // object, body
};

/// What the core does by a call that no script can spell.
enum class Intrinsic : std::uint8_t {
  None,
  // These are functions of runtime/support.js.
  String,
  Rest,
  ToArray,
  Omit,
  Method,
  Inherit,
  Inherited,
  Construct,
  // So are these, where the shell has added promises.
  Await,
  Fulfilled,
  Rejected,
  // These are only in a rewritten reducer.
  ValueCount,
  FirstValue,
  AddToSum,
  MeanOfSum,
  Operand,
  TallyKey,
};

/// Of a Declare.
enum class Keyword : std::uint8_t { Var, Let, Const };
/// Of a Property.
enum class Accessor : std::uint8_t { None, Get, Set };

/// "get", "set", or empty.
std::string_view spelling(Accessor accessor);

/// Byte offsets into the source.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct Node;
using Nodes = std::span<Node* const>;

/// A variable.
struct Binding {
  enum class Kind : std::uint8_t { Var, Let, Const, Parameter, Catch, OwnName, Arguments, Global };

  std::string name;
  Kind kind;
  /// The function and the scope that declare it. Null for a global.
  Node* function = nullptr;
  Node* scope = nullptr;
  /// Every identifier that names it, declarations too, in the order of the tree.
  std::vector<Node*> references = {};
  bool captured = false;
  /// Each pass of a loop gets a new one.
  bool per_iteration = false;
  /// Some reference may run before the declaration does.
  bool checked = false;
  bool declared = false;

  bool is_lexical() const { return kind == Kind::Let || kind == Kind::Const; }
  bool is_global() const { return kind == Kind::Global; }
};

/// Each accessor asserts that the node is of a kind that has such a part. `children` is for walks that treat all parts
/// alike.
struct Node {
  Kind kind;
  Span span;
  /// Where an error in this node is reported.
  std::uint32_t position = 0;
  /// A name, a label, a pattern or a string's value.
  std::string text = {};
  double number = 0;
  /// In the order in which they run.
  std::vector<Node*> children = {};

  Operator op = Operator::None;
  Intrinsic intrinsic = Intrinsic::None;
  Keyword keyword = Keyword::Var;
  Accessor accessor = Accessor::None;

  /// Identifier: what it names.
  Binding* binding = nullptr;
  /// Continue: its loop. Break: the loop, the Switch or the Labeled that it leaves.
  const Node* jump_target = nullptr;
  /// Function, Block, loops, Switch and Catch: what they declare.
  std::vector<Binding*> declares = {};

  std::uint16_t height = 0;
  bool parenthesized : 1 = false;
  bool optional : 1 = false;         // Member, Index and Call after `?.`
  bool prefix : 1 = false;           // Update
  bool is_static : 1 = false;        // a class's Property
  bool needs_pattern : 1 = false;    // the Property in `{a = 1}`
  bool checked : 1 = false;          // an Identifier that may run before its declaration
  bool arrow : 1 = false;            // Function
  bool strict : 1 = false;           // Function
  bool declaration : 1 = false;      // a Function whose name belongs to the scope around it
  bool uses_this : 1 = false;        // a Function that has `this` in it, or in an arrow in it
  bool arrow_uses_this : 1 = false;  // Function

  bool is(Kind other) const { return kind == other; }
  bool is(Kind other, std::string_view with_text) const { return kind == other && text == with_text; }
  bool is(Kind other, Operator with_op) const { return kind == other && op == with_op; }
  bool is(Intrinsic other) const { return intrinsic == other; }
  bool is(Keyword other) const { return kind == Kind::Declare && keyword == other; }
  bool is_loop() const { return is(Kind::For) || is_iteration() || is(Kind::DoWhile); }
  bool is_iteration() const { return is(Kind::ForIn) || is(Kind::ForOf); }
  bool is_access() const { return is(Kind::Member) || is(Kind::Index); }
  bool is_call() const { return is(Kind::Call) || is(Kind::New); }
  /// With `=`, and no other operator.
  bool is_plain_assignment() const { return is(Kind::Assign, Operator::None); }
  bool is_global() const { return is(Kind::Identifier) && binding->is_global(); }
  bool is_global(std::string_view name) const { return is_global() && text == name; }
  bool names(const Binding* variable) const { return is(Kind::Identifier) && binding == variable; }

  Node* operand() const;
  Node* left() const;
  Node* right() const;
  Node* temporary() const;
  Node* target() const;
  Node* value() const;
  Node* object() const;
  Node* key() const;
  Node* callee() const;
  Nodes arguments() const;
  /// Null past the last.
  Node* argument(std::size_t place) const;
  Nodes items() const;
  Nodes members() const;
  Node* parent_class() const;
  const std::string& regex_flags() const;
  Nodes parameters() const;

  Node* expression() const;
  Node* test() const;
  Node* consequent() const;
  Node* alternate() const;
  Node* start() const;
  Node* step() const;
  Node* head() const;
  /// Also of a ForIn or a ForOf, after desugaring: the Identifier in its head.
  Node* variable() const;
  Node* index() const;
  Node* subject() const;
  Node* body() const;
  Node* handler() const;
  Node* finalizer() const;
  /// Also of a Function: those of its body.
  Nodes statements() const;
  Nodes declarators() const;
  Nodes cases() const;

  /// The variable or the property that this node itself assigns or deletes, or null.
  Node* assigned() const;
  /// One of its children, as a list of one. Empty for null.
  Nodes part_as_list(const Node* child) const;
  /// Puts `replacement` in the place of one of its children.
  void replace(const Node* child, Node* replacement);
};

/// Whether `test` holds for `node` or anything below it.
bool contains(const Node* node, const auto& test) {
  if (node == nullptr) return false;
  if (test(*node)) return true;
  for (const Node* child : node->children) {
    if (contains(child, test)) return true;
  }
  return false;
}

/// Visits `node`, and then everything below it.
void for_each_node(const Node* node, const auto& visit) {
  if (node == nullptr) return;
  visit(*node);
  for (const Node* child : node->children) for_each_node(child, visit);
}

std::size_t count_nodes(const Node* node, const auto& test) {
  std::size_t count = 0;
  for_each_node(node, [&](const Node& inner) { count += test(inner) ? 1 : 0; });
  return count;
}

}  // namespace docfold::js
