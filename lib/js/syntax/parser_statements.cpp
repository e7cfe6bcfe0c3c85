#include "lib/js/syntax/parser.h"

namespace docfold::js {

std::vector<Node*> Parser::statements() {
  std::vector<Node*> list;
  while (token_.type != Token::Type::End && !at("}") && !at("case") && !at("default")) list.push_back(statement());
  return list;
}

Node* Parser::statement() {
  static constexpr std::pair<std::string_view, Node* (Parser::*)()> by_first_token[] = {
      {"{", &Parser::block},
      {"if", &Parser::if_statement},
      {"for", &Parser::for_statement},
      {"while", &Parser::while_statement},
      {"do", &Parser::do_statement},
      {"return", &Parser::jump_statement},
      {"throw", &Parser::jump_statement},
      {"break", &Parser::jump_statement},
      {"continue", &Parser::jump_statement},
      {"try", &Parser::try_statement},
      {"switch", &Parser::switch_statement},
      {"with", &Parser::with_statement},
  };
  const Nesting nesting(*this);
  const std::uint32_t begin = token_.span.begin;
  for (const auto& [text, read] : by_first_token) {
    if (at(text)) return (this->*read)();
  }
  if (skip(";")) return make(Kind::Block, begin);
  if (skip("debugger")) return end_statement(make(Kind::Block, begin));
  if ((at("function") && !peek().is("(")) || at_async_function()) return declare(Keyword::Var, function(true));
  if (at("class")) return declare(Keyword::Let, class_definition());
  if (at("import") || at("export")) unsupported("modules");
  if (at_declaration()) return end_statement(declaration(true));
  Node* value = expression();
  if (value->is(Kind::Identifier) && !value->parenthesized && skip(":")) {
    return make(Kind::Labeled, begin, {statement()}, value->text);
  }
  return end_statement(make(Kind::Expression, begin, {value}));
}

Node* Parser::block() {
  const std::uint32_t begin = token_.span.begin;
  expect("{");
  std::vector<Node*> body = statements();
  expect("}");
  return make(Kind::Block, begin, std::move(body));
}

bool Parser::at_declaration() const {
  if (!at("let")) return at("var") || at("const");
  const Token next = peek();
  return next.is("[") || next.is("{") || (next.type == Token::Type::Word && !next.is("in") && !next.is("instanceof"));
}

Node* Parser::declaration(bool allow_in) {
  const Token keyword = advance();
  std::vector<Node*> declarators;
  do {
    Node* target = at("[") || at("{") ? primary() : name();
    check_pattern(target, true);
    Node* value = skip("=") ? assignment(allow_in) : nullptr;
    const bool needs_value = keyword.is("const") || !target->is(Kind::Identifier);
    if (value == nullptr && needs_value && !at("in") && !at("of")) unexpected("'='");
    declarators.push_back(make(Kind::Declarator, target->span.begin, {target, value}));
  } while (skip(","));
  const Keyword lexical = keyword.is("let") ? Keyword::Let : Keyword::Const;
  return tree_.make_declaration(keyword.is("var") ? Keyword::Var : lexical, span_from(keyword.span.begin),
                                std::move(declarators));
}

Node* Parser::declare(Keyword keyword, Node* named) {
  const std::uint32_t begin = named->span.begin;
  if (named->text.empty()) tree_.reject(begin, "this declaration needs a name");
  Node* target = make(Kind::Identifier, begin, {}, named->text);
  return tree_.make_declaration(keyword, span_from(begin), {make(Kind::Declarator, begin, {target, named})});
}

Node* Parser::condition() {
  expect("(");
  Node* test = expression();
  expect(")");
  return test;
}

Node* Parser::if_statement() {
  const std::uint32_t begin = advance().span.begin;
  return make(Kind::If, begin, {condition(), statement(), skip("else") ? statement() : nullptr});
}

Node* Parser::for_statement() {
  const std::uint32_t begin = advance().span.begin;
  const bool awaits = at("await");
  if (awaits) skip_async_word();
  expect("(");
  Node* head = at(";") ? nullptr : at_declaration() ? declaration(false) : expression(false);
  if (head != nullptr && (at("in") || at("of"))) {
    if (!head->is(Kind::Declare)) {
      check_pattern(head, false);
    } else if (head->declarators().size() > 1) {
      unexpected("';'");
    }
    const Kind kind = advance().is("in") ? Kind::ForIn : Kind::ForOf;
    Node* subject = expression();
    if (awaits) subject = tree_.make_intrinsic(Intrinsic::Await, subject->span, {subject, make(Kind::True, begin)});
    expect(")");
    return make(kind, begin, {head, subject, statement()});
  }
  if (head != nullptr && !head->is(Kind::Declare)) head = make(Kind::Expression, head->span.begin, {head});
  expect(";");
  Node* test = at(";") ? nullptr : expression();
  expect(";");
  Node* update = at(")") ? nullptr : expression();
  expect(")");
  return make(Kind::For, begin, {head, test, update, statement()});
}

Node* Parser::while_statement() {
  const std::uint32_t begin = advance().span.begin;
  return make(Kind::For, begin, {nullptr, condition(), nullptr, statement()});
}

Node* Parser::do_statement() {
  const std::uint32_t begin = advance().span.begin;
  Node* body = statement();
  expect("while");
  Node* test = condition();
  skip(";");
  return make(Kind::DoWhile, begin, {body, test});
}

Node* Parser::jump_statement() {
  const Token keyword = advance();
  const std::uint32_t begin = keyword.span.begin;
  if (keyword.is("throw")) return end_statement(make(Kind::Throw, begin, {expression()}));
  const bool bare = token_.after_newline || token_.type == Token::Type::End || at(";") || at("}");
  if (keyword.is("return")) return end_statement(make(Kind::Return, begin, {bare ? nullptr : expression()}));
  return end_statement(make(keyword.is("break") ? Kind::Break : Kind::Continue, begin, {}, bare ? "" : name()->text));
}

Node* Parser::try_statement() {
  const std::uint32_t begin = advance().span.begin;
  Node* body = block();
  Node* handler = nullptr;
  if (skip("catch")) {
    Node* parameter = at("(") ? condition() : make(Kind::Identifier, begin, {}, unique_name("error"));
    check_pattern(parameter, true);
    handler = make(Kind::Catch, begin, {parameter, block()});
  }
  if (handler == nullptr && !at("finally")) unexpected("'catch' or 'finally'");
  return make(Kind::Try, begin, {body, handler, skip("finally") ? block() : nullptr});
}

Node* Parser::switch_statement() {
  const std::uint32_t begin = advance().span.begin;
  std::vector<Node*> children = {condition()};
  expect("{");
  while (!skip("}")) children.push_back(switch_case());
  return make(Kind::Switch, begin, std::move(children));
}

Node* Parser::switch_case() {
  const std::uint32_t begin = token_.span.begin;
  const bool is_default = skip("default");
  if (!is_default) expect("case");
  std::vector<Node*> parts = {is_default ? nullptr : expression()};
  expect(":");
  for (Node* next : statements()) parts.push_back(next);
  return make(Kind::Case, begin, std::move(parts));
}

Node* Parser::with_statement() {
  const std::uint32_t begin = advance().span.begin;
  return make(Kind::With, begin, {condition(), statement()});
}

Node* Parser::end_statement(Node* statement) {
  if (!skip(";") && !at("}") && !token_.after_newline && token_.type != Token::Type::End) unexpected();
  return statement;
}

}  // namespace docfold::js
