#include <algorithm>

#include "lib/js/standard/number.h"
#include "lib/js/syntax/parser.h"

namespace docfold::js {
namespace {

/// Empty for a literal, whose text could look like an operator.
std::string_view sign_of(const Token& token) { return token.is(token.text) ? token.text : ""; }

/// The operator that an assignment applies, if the token is one.
std::optional<Operator> assignment_operator(const Token& token) {
  const std::string_view sign = sign_of(token);
  if (!sign.ends_with('=') || infix_operator(sign)) return std::nullopt;
  return sign == "=" ? Operator::None : infix_operator(sign.substr(0, sign.size() - 1));
}

std::optional<Operator> update_operator(const Token& token) {
  if (token.is("++")) return Operator::Increment;
  return token.is("--") ? std::optional(Operator::Decrement) : std::nullopt;
}

bool is_bare_arrow(const Node* node) { return node->arrow && !node->parenthesized; }

}  // namespace

Node* Parser::expression(bool allow_in) {
  const std::uint32_t begin = token_.span.begin;
  std::vector<Node*> operands = {assignment(allow_in)};
  while (skip(",")) operands.push_back(assignment(allow_in));
  return operands.size() == 1 ? operands[0] : make(Kind::Sequence, begin, std::move(operands));
}

Node* Parser::assignment(bool allow_in) {
  const Nesting nesting(*this);
  const std::uint32_t begin = token_.span.begin;
  Node* left = binary(1, allow_in);
  if (skip("?")) {
    Node* consequent = assignment();
    expect(":");
    return make(Kind::Conditional, begin, {left, consequent, assignment(allow_in)});
  }
  const std::optional<Operator> op = assignment_operator(token_);
  if (!op) return left;
  if (op != Operator::None && (left->is(Kind::Array) || left->is(Kind::Object))) unexpected();
  check_pattern(left, false);
  advance();
  Node* value = assignment(allow_in);
  return tree_.make_operation(Kind::Assign, *op, span_from(begin), {left, value});
}

Node* Parser::binary(int lowest_precedence, bool allow_in) {
  const std::uint32_t begin = token_.span.begin;
  Node* left = unary();
  while (!is_bare_arrow(left)) {
    const std::optional<Operator> op = infix_operator(sign_of(token_));
    if (!op || precedence(*op) < lowest_precedence || (op == Operator::In && !allow_in)) break;
    const Nesting nesting(*this);
    const std::uint32_t position = advance().span.begin;
    const bool groups_rightwards = op == Operator::Power;
    Node* right = binary(precedence(*op) + (groups_rightwards ? 0 : 1), allow_in);
    left = tree_.make_operation(is_logical(*op) ? Kind::Logical : Kind::Binary, *op, span_from(begin), {left, right});
    left->position = position;
  }
  return left;
}

Node* Parser::unary() {
  const std::uint32_t begin = token_.span.begin;
  if (at_await()) return await_expression();
  if (const std::optional<Operator> op = unary_operator(sign_of(token_))) {
    const Nesting nesting(*this);
    advance();
    Node* operand = unary();
    return tree_.make_operation(Kind::Unary, *op, span_from(begin), {operand});
  }
  std::optional<Operator> op = update_operator(token_);
  const bool prefix = op.has_value();
  Node* target = nullptr;
  if (prefix) {
    const Nesting nesting(*this);
    advance();
    target = unary();
  } else {
    target = postfix(true);
    op = update_operator(token_);
    if (!op || token_.after_newline) return target;
    advance();
  }
  if (!target->is(Kind::Identifier) && !target->is_access()) tree_.reject(begin, "cannot assign to this");
  Node* update = tree_.make_operation(Kind::Update, *op, span_from(begin), {target});
  update->prefix = prefix;
  return update;
}

Node* Parser::postfix(bool allow_calls) {
  const std::uint32_t begin = token_.span.begin;
  Node* node = primary();
  bool has_optional_link = false;
  while (!is_bare_arrow(node)) {
    if (token_.type == Token::Type::Template) unsupported("tagged templates");
    const bool optional = skip("?.");
    if (!optional && !at(".") && !at("[") && !(allow_calls && at("("))) break;
    node = access(node, begin, optional);
    node->optional = optional;
    has_optional_link |= optional;
  }
  return has_optional_link ? make(Kind::Chain, begin, {node}) : node;
}

Node* Parser::access(Node* object, std::uint32_t begin, bool optional) {
  std::uint32_t position = token_.span.begin;
  Node* node = nullptr;
  if (skip("(")) {
    std::vector<Node*> children = items_until(")");
    children.insert(children.begin(), object);
    node = make(Kind::Call, begin, std::move(children));
    position = object->position;
  } else if (skip("[")) {
    Node* key = expression();
    expect("]");
    node = make(Kind::Index, begin, {object, key});
  } else {
    if (!optional) advance();
    if (token_.type != Token::Type::Word) unexpected("a property name");
    position = token_.span.begin;
    node = make(Kind::Member, begin, {object}, advance().text);
  }
  node->position = position;
  return node;
}

Node* Parser::primary() {
  const std::uint32_t begin = token_.span.begin;
  switch (token_.type) {
    case Token::Type::Word: return word();
    case Token::Type::Template: return template_literal();
    case Token::Type::String: return make(Kind::String, begin, {}, advance().value);
    case Token::Type::Number: {
      const double number = advance().number;
      Node* literal = make(Kind::Number, begin);
      literal->number = number;
      return literal;
    }
    default: break;
  }
  if (at("(")) return parenthesized();
  if (at("[")) return array_literal();
  if (at("{")) return object_literal();
  if (at("/") || at("/=")) return regex_literal();
  unexpected();
}

Node* Parser::word() {
  constexpr std::pair<std::string_view, Kind> literals[] = {
      {"true", Kind::True}, {"false", Kind::False}, {"null", Kind::Null}, {"this", Kind::This}, {"super", Kind::Super}};
  const std::uint32_t begin = token_.span.begin;
  for (const auto& [text, kind] : literals) {
    if (skip(text)) return make(kind, begin);
  }
  if (at("function") || at_async_function()) return function(false);
  if (at_async_arrow()) {
    skip_async_word();
    return make_async(begin, primary());
  }
  if (at("class")) return class_definition();
  if (skip("new")) {
    const Nesting nesting(*this);
    if (at(".")) unsupported("new.target expressions");
    Node* callee = postfix(false);
    Node* call = at("(") ? access(callee, begin, false) : make(Kind::Call, begin, {callee});
    call->kind = Kind::New;
    return call;
  }
  if (!at_name()) unexpected();
  Node* identifier = name();
  return at("=>") ? arrow(begin, {identifier}) : identifier;
}

Node* Parser::name() {
  if (!at_name()) unexpected("a name");
  const Token token = advance();
  return make(Kind::Identifier, token.span.begin, {}, token.text);
}

Node* Parser::parenthesized() {
  const std::uint32_t begin = advance().span.begin;
  std::vector<Node*> items = items_until(")");
  if (at("=>")) return arrow(begin, std::move(items));
  if (items.empty() || std::ranges::any_of(items, [](Node* node) { return node->is(Kind::Spread); }))
    unexpected("'=>'");
  Node* inner = items.size() == 1 ? items[0] : make(Kind::Sequence, begin, std::move(items));
  inner->parenthesized = true;
  return inner;
}

Node* Parser::template_literal() {
  const std::uint32_t begin = token_.span.begin;
  std::vector<Node*> parts;
  while (true) {
    const Token text = advance();
    parts.push_back(make(Kind::String, text.span.begin, {}, text.value));
    if (text.text.ends_with('`')) return make(Kind::Template, begin, std::move(parts));
    parts.push_back(expression());
    if (!at("}")) unexpected("'}'");
    token_ = lexer_.reread_as_template(token_);
  }
}

Node* Parser::regex_literal() {
  token_ = lexer_.reread_as_regex(token_);
  const Token token = advance();
  const std::size_t close = token.text.rfind('/');
  Node* flags = make(Kind::String, token.span.begin, {}, token.text.substr(close + 1));
  return make(Kind::Regex, token.span.begin, {flags}, token.text.substr(1, close - 1));
}

Node* Parser::array_literal() {
  const std::uint32_t begin = advance().span.begin;
  return make(Kind::Array, begin, items_until("]"));
}

Node* Parser::object_literal() {
  const std::uint32_t begin = advance().span.begin;
  std::vector<Node*> members;
  while (!skip("}")) {
    members.push_back(at("...") ? item() : property());
    if (!at("}") && !skip(",")) unexpected("',' or '}'");
  }
  return make(Kind::Object, begin, std::move(members));
}

Node* Parser::property() {
  const std::uint32_t begin = token_.span.begin;
  if (at("async") && at_modifier()) {
    skip_async_word();
    Node* method = property();
    make_async(begin, method->value());
    return method;
  }
  if (at("*")) unsupported("generators");
  const Accessor kind = accessor();
  const bool may_be_shorthand = at_name();
  Node* key = property_key();
  if (at("(") || kind != Accessor::None) {
    Node* method = make(Kind::Property, begin, {key, function_rest(begin)});
    method->accessor = kind;
    return method;
  }
  if (!may_be_shorthand || at(":")) {
    expect(":");
    return make(Kind::Property, begin, {key, assignment()});
  }
  Node* value = make(Kind::Identifier, begin, {}, key->text);
  const bool has_default = skip("=");
  Node* shorthand =
      make(Kind::Property, begin, {key, has_default ? make(Kind::Assign, begin, {value, assignment()}) : value});
  shorthand->needs_pattern = has_default;
  return shorthand;
}

/// Whether a property's name follows this word.
bool Parser::at_modifier() const {
  const Token next = peek();
  return next.type != Token::Type::Punctuator || next.is("[") || next.is("*");
}

/// Reads the `get` or `set` before a property's name, if there is one.
Accessor Parser::accessor() {
  if ((!at("get") && !at("set")) || !at_modifier()) return Accessor::None;
  return advance().is("get") ? Accessor::Get : Accessor::Set;
}

Node* Parser::property_key() {
  const std::uint32_t begin = token_.span.begin;
  if (skip("[")) {
    Node* key = assignment();
    expect("]");
    return key;
  }
  if (token_.type == Token::Type::Word) return make(Kind::String, begin, {}, advance().text);
  if (token_.type == Token::Type::Number) return make(Kind::String, begin, {}, number_to_string(advance().number));
  if (token_.type != Token::Type::String) unexpected("a property name");
  return primary();
}

Node* Parser::item() {
  const std::uint32_t begin = token_.span.begin;
  return skip("...") ? make(Kind::Spread, begin, {assignment()}) : assignment();
}

std::vector<Node*> Parser::items_until(std::string_view close) {
  std::vector<Node*> items;
  while (!skip(close)) {
    items.push_back(close == "]" && at(",") ? make(Kind::Hole, token_.span.begin) : item());
    if (!at(close) && !skip(",")) unexpected("',' or '" + std::string(close) + "'");
  }
  return items;
}

}  // namespace docfold::js
