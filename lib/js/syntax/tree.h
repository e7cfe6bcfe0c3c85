#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "docfold/error.h"

/// The syntax tree. The parser builds it, `desugar` rewrites it into a small core, and `resolve` ties names to
/// bindings. Lowering to ES5 and the compiled tier both start from that core.
namespace docfold::js {

/// The comments list a node's children. One in brackets may be null.
enum class Kind : std::uint8_t {
  Number,
  String,
  Regex,  // its flags, as a String
  True,
  False,
  Null,
  Undefined,  // also a hole in an array, when `text` is set
  This,
  Identifier,
  Array,        // items…
  Object,       // Property or Spread…
  Property,     // key, value; `text` is "", "get" or "set"
  Spread,       // operand
  Function,     // Sequence of parameters, Block
  Unary,        // operand
  Update,       // target
  Binary,       // left, right
  Logical,      // left, right, and for "??" a temporary
  Assign,       // target, value
  Conditional,  // test, then, else
  Call,         // callee, arguments…
  New,          // callee, arguments…
  Member,       // object; `text` is the property
  Index,        // object, key
  Sequence,     // operands…
  Intrinsic,    // arguments…; `text` names a function of runtime/support.js

  // Only before desugaring.
  Template,  // String, expression, String…
  Chain,     // an expression with `?.` in it
  Class,     // [parent], Property…
  Super,

  Block,       // statements…
  Expression,  // expression
  Declare,     // Declarator…; `text` is "var", "let" or "const"
  Declarator,  // target, [value]
  If,          // test, then, [else]
  For,         // [Declare or Expression], [test], [update], body
  ForIn,       // Declare or target, object, body
  ForOf,       // Declare or target, iterable, body
  DoWhile,     // body, test
  Return,      // [value]
  Break,
  Continue,
  Throw,    // value
  Try,      // Block, [Catch], [Block]
  Catch,    // parameter, Block
  Switch,   // subject, Case…
  Case,     // [test], statements…
  Labeled,  // statement
  With,     // object, statement
};

/// Byte offsets into the source.
struct Span {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

struct Node;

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
};

struct Node {
  Kind kind;
  Span span;
  /// Where an error in this node is reported.
  std::uint32_t position = 0;
  /// A name, an operator, a label, a pattern or a string's value.
  std::string text = {};
  double number = 0;
  std::vector<Node*> children = {};

  /// Identifier: what it names.
  Binding* binding = nullptr;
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
  bool is_loop() const { return is(Kind::For) || is(Kind::ForIn) || is(Kind::ForOf) || is(Kind::DoWhile); }
  bool is_access() const { return is(Kind::Member) || is(Kind::Index); }
  bool is_global(std::string_view name) const {
    return is(Kind::Identifier, name) && binding->kind == Binding::Kind::Global;
  }
  Node* operator[](std::size_t child) const { return children[child]; }

  const std::vector<Node*>& parameters() const { return children[0]->children; }
  const std::vector<Node*>& body() const { return children[1]->children; }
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

/// Counted from 1, in characters.
struct Location {
  std::size_t line;
  std::size_t column;

  /// "line 2, column 13"
  std::string to_string() const;
};

Location locate(std::string_view source, std::size_t offset);

/// Text that is not JavaScript that we take.
class SyntaxError : public Error {
 public:
  SyntaxError(const std::string& message, std::string_view source, std::size_t offset, bool incomplete)
      : Error(ErrorCode::JSInterpreterFailure, message),
        offset_(offset),
        location_(locate(source, offset)),
        incomplete_(incomplete) {}

  std::size_t offset() const { return offset_; }

  Location location() const { return location_; }
  /// Whether more text could mend it.
  bool incomplete() const { return incomplete_; }

 private:
  std::size_t offset_;
  Location location_;
  bool incomplete_;
};

/// Owns a source text and its nodes.
class Tree {
 public:
  explicit Tree(std::string source) : source_(std::move(source)) {}
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;

  const std::string& source() const { return source_; }
  std::string_view text(Span span) const { return std::string_view(source_).substr(span.begin, span.end - span.begin); }

  /// Throws SyntaxError if the tree grows too deep, so that every walk over it can recurse.
  Node* make(Kind kind, Span span, std::vector<Node*> children = {}, std::string text = {});
  Binding* make_binding(Binding binding) { return &bindings_.emplace_back(std::move(binding)); }
  /// An identifier for a binding that is already resolved.
  Node* refer_to(Binding* binding, Span span);

  [[noreturn]] void reject(std::size_t offset, const std::string& message, bool incomplete = false) const;

  /// The whole text, as a Function with no parameters.
  Node* script = nullptr;

  /// In a tree from `parse_function`: that function.
  Node* function() const { return (*script->body().back())[0]; }

 private:
  std::string source_;
  std::deque<Node> nodes_;
  std::deque<Binding> bindings_;
};

/// A variable name that no script uses, and that no other call returns.
std::string unique_name(std::string_view hint);

}  // namespace docfold::js
