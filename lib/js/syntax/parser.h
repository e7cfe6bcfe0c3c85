#pragma once

#include "lib/js/syntax/lexer.h"

namespace docfold::js {

/// Recursive descent, with one token of lookahead. Patterns and arrow parameters are read as expressions, and checked
/// once it is clear what they are. Use it through parse.h.
class Parser {
 public:
  explicit Parser(Tree& tree) : tree_(tree), lexer_(tree), token_(lexer_.next()) {}

  /// The only one of these that takes `async` and `await`.
  Node* script();
  /// A script whose only statement is the function that the text stands for.
  Node* lone_function();
  Node* lone_expression();

 private:
  class Nesting;

  // parser.cpp
  Token advance();
  Token peek() const { return Lexer(lexer_).next(); }
  bool at(std::string_view text) const { return token_.is(text); }
  bool at_name() const;
  /// Moves past the token, if it is this one.
  bool skip(std::string_view text);
  void expect(std::string_view text);
  [[noreturn]] void unexpected(std::string_view expected = {}) const;
  [[noreturn]] void unsupported(std::string_view what) const;
  /// From `begin` to the end of the last token.
  Span span_from(std::uint32_t begin) const;
  Node* make(Kind kind, std::uint32_t begin, std::vector<Node*> children = {}, std::string_view text = {});
  Node* make_function(std::uint32_t begin, std::vector<Node*> parameters, std::vector<Node*> body);
  Node* top_level();
  Node* function(bool declaration);
  Node* function_rest(std::uint32_t begin);
  Node* function_body(std::uint32_t begin, std::vector<Node*> parameters);
  Node* arrow(std::uint32_t begin, std::vector<Node*> parameters);
  Node* class_definition();
  bool at_method() const;
  /// `declares` allows only plain names as targets.
  void check_pattern(const Node* pattern, bool declares) const;
  void check_element(const Node* element, bool declares) const;

  // parser_async.cpp
  bool at_async_function() const;
  bool at_async_arrow() const;
  bool at_await() const;
  /// Moves past `async` or `await`, where they are supported.
  std::uint32_t skip_async_word();
  Node* await_expression();
  /// Takes a function that came after `async`, which was at `begin`.
  Node* make_async(std::uint32_t begin, Node* function);
  void settle_returns(Node* node);

  // parser_statements.cpp
  std::vector<Node*> statements();
  Node* statement();
  Node* block();
  bool at_declaration() const;
  Node* declaration(bool allow_in);
  Node* declare(Keyword keyword, Node* named);
  Node* condition();
  Node* if_statement();
  Node* for_statement();
  Node* while_statement();
  Node* do_statement();
  Node* jump_statement();
  Node* try_statement();
  Node* switch_statement();
  Node* switch_case();
  Node* with_statement();
  Node* end_statement(Node* statement);

  // parser_expressions.cpp
  Node* expression(bool allow_in = true);
  Node* assignment(bool allow_in = true);
  Node* binary(int lowest_precedence, bool allow_in);
  Node* unary();
  Node* postfix(bool allow_calls);
  Node* access(Node* object, std::uint32_t begin, bool optional);
  Node* primary();
  Node* word();
  Node* name();
  Node* parenthesized();
  Node* template_literal();
  Node* regex_literal();
  Node* array_literal();
  Node* object_literal();
  Node* property();
  bool at_modifier() const;
  Accessor accessor();
  Node* property_key();
  Node* item();
  /// Items separated by commas, through the closing bracket.
  std::vector<Node*> items_until(std::string_view close);

  Tree& tree_;
  Lexer lexer_;
  Token token_;
  std::uint32_t last_end_ = 0;
  int depth_ = 0;
  bool takes_async_ = false;
};

/// Bounds the parser's own recursion.
class Parser::Nesting {
 public:
  explicit Nesting(Parser& parser);
  Nesting(const Nesting&) = delete;
  ~Nesting() { --parser_.depth_; }

 private:
  Parser& parser_;
};

}  // namespace docfold::js
