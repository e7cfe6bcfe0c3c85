// The parser's tokens, functions, classes and patterns.
#include "lib/js/syntax/parser.h"

#include <fmt/format.h>

#include <algorithm>

#include "lib/base/parallel.h"
#include "lib/base/text.h"

namespace docfold::js {
namespace {

constexpr int max_depth = 1000;

constexpr std::string_view reserved_words[] = {
    "break", "case",   "catch", "class",      "const",   "continue", "debugger", "default", "delete",
    "do",    "else",   "enum",  "export",     "extends", "false",    "finally",  "for",     "function",
    "if",    "import", "in",    "instanceof", "new",     "null",     "return",   "super",   "switch",
    "this",  "throw",  "true",  "try",        "typeof",  "var",      "void",     "while",   "with"};

}  // namespace

Parser::Nesting::Nesting(Parser& parser) : parser_(parser) {
  if (++parser.depth_ > max_depth || stack_is_low()) {
    parser.tree_.reject(parser.token_.span.begin, fmt::format("code is nested deeper than {} levels", max_depth));
  }
}

Node* Parser::script() {
  takes_async_ = true;
  return top_level();
}

Node* Parser::top_level() {
  std::vector<Node*> body = statements();
  if (token_.type != Token::Type::End) unexpected();
  return make_function(0, {}, std::move(body));
}

Node* Parser::lone_function() {
  Node* lone = nullptr;
  if (at("function") || at_method()) {
    lone = at("function") ? function(false) : property()->value();
    while (skip(";")) {
    }
    if (token_.type != Token::Type::End) unexpected();
  } else {
    lone = top_level();
    std::erase_if(lone->body()->children,
                  [](Node* node) { return node->is(Kind::Block) && node->statements().empty(); });
    if (const Nodes body = lone->statements(); body.size() == 1 && body.front()->is(Kind::Expression)) {
      Node* only = body.front();
      only->kind = Kind::Return;
      if (only->expression()->is(Kind::Function)) lone = only->expression();
    }
  }
  return make_function(0, {}, {make(Kind::Expression, 0, {lone})});
}

Node* Parser::lone_expression() {
  Node* lone = assignment();
  if (token_.type != Token::Type::End) unexpected();
  return lone;
}

Token Parser::advance() {
  last_end_ = token_.span.end;
  return std::exchange(token_, lexer_.next());
}

bool Parser::skip(std::string_view text) {
  if (!at(text)) return false;
  advance();
  return true;
}

bool Parser::at_name() const {
  return token_.type == Token::Type::Word && !std::ranges::binary_search(reserved_words, token_.text);
}

void Parser::expect(std::string_view text) {
  if (!skip(text)) unexpected(fmt::format("'{}'", text));
}

void Parser::unexpected(std::string_view expected) const {
  const bool ended = token_.type == Token::Type::End;
  const std::string found = ended ? "end of input" : fmt::format("'{}'", abbreviate(token_.text, 40));
  tree_.reject(token_.span.begin,
               expected.empty() ? "unexpected " + found : fmt::format("expected {} but found {}", expected, found),
               ended);
}

void Parser::unsupported(std::string_view what) const {
  tree_.reject(token_.span.begin, fmt::format("{} are not supported", what));
}

Span Parser::span_from(std::uint32_t begin) const { return {begin, std::max(begin, last_end_)}; }

Node* Parser::make(Kind kind, std::uint32_t begin, std::vector<Node*> children, std::string_view text) {
  return tree_.make(kind, span_from(begin), std::move(children), std::string(text));
}

Node* Parser::make_function(std::uint32_t begin, std::vector<Node*> parameters, std::vector<Node*> body) {
  for (const Node* parameter : parameters) check_element(parameter, true);
  const bool strict =
      !body.empty() && body[0]->is(Kind::Expression) && body[0]->expression()->is(Kind::String, "use strict");
  Node* function =
      make(Kind::Function, begin,
           {make(Kind::Sequence, begin, std::move(parameters)), make(Kind::Block, begin, std::move(body))});
  function->strict = strict;
  return function;
}

Node* Parser::function(bool declaration) {
  if (at("async")) {
    const std::uint32_t begin = skip_async_word();
    return make_async(begin, function(declaration));
  }
  const std::uint32_t begin = advance().span.begin;
  if (at("*")) unsupported("generators");
  const std::string own_name = declaration || at_name() ? name()->text : "";
  Node* function = function_rest(begin);
  function->text = own_name;
  function->declaration = declaration;
  return function;
}

Node* Parser::function_rest(std::uint32_t begin) {
  expect("(");
  return function_body(begin, items_until(")"));
}

Node* Parser::function_body(std::uint32_t begin, std::vector<Node*> parameters) {
  Node* body = block();
  return make_function(begin, std::move(parameters), body->children);
}

Node* Parser::arrow(std::uint32_t begin, std::vector<Node*> parameters) {
  expect("=>");
  Node* function = nullptr;
  if (at("{")) {
    function = function_body(begin, std::move(parameters));
  } else {
    Node* result = assignment();
    function = make_function(begin, std::move(parameters), {make(Kind::Return, result->span.begin, {result})});
  }
  function->arrow = true;
  return function;
}

Node* Parser::class_definition() {
  const std::uint32_t begin = advance().span.begin;
  const std::string own_name = at_name() ? name()->text : "";
  std::vector<Node*> children = {skip("extends") ? postfix(true) : nullptr};
  expect("{");
  while (!skip("}")) {
    if (skip(";")) continue;
    const bool is_static = at("static") && !peek().is("(") && skip("static");
    if (const Token next = peek(); next.is("=") || next.is(";")) unsupported("class fields");
    Node* member = property();
    if (!member->value()->is(Kind::Function)) tree_.reject(member->span.begin, "a class holds only methods");
    member->is_static = is_static;
    children.push_back(member);
  }
  return make(Kind::Class, begin, std::move(children), own_name);
}

/// Whether the text starts like `name(…) {`, which is how a method prints.
bool Parser::at_method() const {
  Lexer ahead = lexer_;
  if (!at_name() || !ahead.next().is("(")) return false;
  for (Token token = ahead.next(); token.type == Token::Type::Word || token.type == Token::Type::Number ||
                                   (token.type == Token::Type::Punctuator && !token.is("/") && !token.is("("));
       token = ahead.next()) {
    if (token.is(")")) return ahead.next().is("{");
  }
  return false;
}

void Parser::check_pattern(const Node* pattern, bool declares) const {
  if (pattern->is(Kind::Identifier) || (pattern->is_access() && !declares)) return;
  if (pattern->parenthesized || !(pattern->is(Kind::Array) || pattern->is(Kind::Object))) {
    tree_.reject(pattern->span.begin, declares ? "expected a name" : "cannot assign to this");
  }
  for (const Node* element : pattern->children) {
    if (!element->is(Kind::Hole)) check_element(element->is(Kind::Property) ? element->value() : element, declares);
  }
}

void Parser::check_element(const Node* element, bool declares) const {
  if (element->is(Kind::Spread)) return check_pattern(element->operand(), declares);
  check_pattern(element->is_plain_assignment() ? element->target() : element, declares);
}

}  // namespace docfold::js
