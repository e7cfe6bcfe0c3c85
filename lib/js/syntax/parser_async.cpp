// Every call into the store is synchronous, so nothing ever has to be suspended. An async function runs to its end, and
// returns a promise that is already settled:
//
//     async function f() { …; return x; }   becomes   function f() { try { …; return fulfilled(x); }
//                                                                    catch (error) { return rejected(error); } }
//
// `await` is a call, which runs the waiting callbacks until its promise is settled.
#include "lib/js/syntax/parser.h"

namespace docfold::js {

bool Parser::at_async_function() const {
  if (!at("async")) return false;
  const Token next = peek();
  return next.is("function") && !next.after_newline;
}

/// `async (x)` may also call a function of that name, so this looks for the arrow after the parameters.
bool Parser::at_async_arrow() const {
  if (!at("async")) return false;
  Lexer ahead = lexer_;
  Token token = ahead.next();
  if (token.after_newline || (token.type != Token::Type::Word && !token.is("("))) return false;
  for (int open = token.is("(") ? 1 : 0; open > 0; open += token.is("(") ? 1 : token.is(")") ? -1 : 0) {
    token = ahead.next();
    if (token.type == Token::Type::End) return false;
  }
  return ahead.next().is("=>");
}

/// Before an operator, or at the end of a line, the word is an ordinary name.
bool Parser::at_await() const {
  if (!at("await")) return false;
  const Token next = peek();
  if (next.type == Token::Type::End || next.after_newline) return false;
  if (next.type == Token::Type::Punctuator)
    return takes_async_ && (next.is("(") || next.is("[") || next.is("{") || next.is("!"));
  return !next.is("in") && !next.is("of") && !next.is("instanceof");
}

std::uint32_t Parser::skip_async_word() {
  if (!takes_async_) unsupported("async functions outside the shell's own scripts");
  return advance().span.begin;
}

Node* Parser::await_expression() {
  const Nesting nesting(*this);
  const std::uint32_t begin = skip_async_word();
  Node* operand = unary();
  return tree_.make_intrinsic(Intrinsic::Await, span_from(begin), {operand});
}

void Parser::settle_returns(Node* node) {
  if (node == nullptr || node->is(Kind::Function)) return;
  for (Node* child : node->children) settle_returns(child);
  if (!node->is(Kind::Return)) return;
  std::vector<Node*> result;
  if (node->expression() != nullptr) result.push_back(node->expression());
  node->children = {tree_.make_intrinsic(Intrinsic::Fulfilled, node->span, std::move(result))};
}

Node* Parser::make_async(std::uint32_t begin, Node* function) {
  if (!function->is(Kind::Function)) tree_.reject(begin, "expected a function after async");
  Node* body = function->body();
  body->children.push_back(make(Kind::Return, begin, {nullptr}));
  settle_returns(body);
  const std::string error = unique_name("error");
  Node* rejection =
      tree_.make_intrinsic(Intrinsic::Rejected, span_from(begin), {make(Kind::Identifier, begin, {}, error)});
  Node* handler = make(
      Kind::Catch, begin,
      {make(Kind::Identifier, begin, {}, error), make(Kind::Block, begin, {make(Kind::Return, begin, {rejection})})});
  function->replace(body, make(Kind::Block, begin, {make(Kind::Try, begin, {body, handler, nullptr})}));
  function->span.begin = begin;
  return function;
}

}  // namespace docfold::js
