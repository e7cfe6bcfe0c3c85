#include <algorithm>

#include "lib/js/standard/number.h"
#include "lib/js/syntax/parser.h"

namespace docfold::js {
namespace {

constexpr int last_logical_precedence = 3;

constexpr std::pair<std::string_view, int> precedences[] = {
    {"??", 1},  {"||", 2}, {"&&", 3}, {"|", 4},  {"^", 5},  {"&", 6},  {"==", 7},         {"!=", 7}, {"===", 7},
    {"!==", 7}, {"<", 8},  {">", 8},  {"<=", 8}, {">=", 8}, {"in", 8}, {"instanceof", 8}, {"<<", 9}, {">>", 9},
    {">>>", 9}, {"+", 10}, {"-", 10}, {"*", 11}, {"/", 11}, {"%", 11}, {"**", 12}};

/// Zero for a token that is no binary operator.
int precedence_of(const Token& token) {
  const auto* found = std::ranges::find_if(precedences, [&](const auto& entry) { return token.is(entry.first); });
  return found != std::end(precedences) ? found->second : 0;
}

bool is_assignment(const Token& token) {
  return token.type == Token::Type::Punctuator && token.text.ends_with('=') && precedence_of(token) == 0;
}

bool is_prefix_operator(const Token& token) {
  constexpr std::string_view operators[] = {"!", "-", "+", "~", "typeof", "void", "delete"};
  return std::ranges::any_of(operators, [&](std::string_view text) { return token.is(text); });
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
  if (skip("?")) return make(Kind::Conditional, begin, {left, assignment(), (expect(":"), assignment(allow_in))});
  if (!is_assignment(token_)) return left;
  if (!at("=") && (left->is(Kind::Array) || left->is(Kind::Object))) unexpected();
  check_pattern(left, false);
  const std::string_view operation = advance().text;
  return make(Kind::Assign, begin, {left, assignment(allow_in)}, operation);
}

Node* Parser::binary(int lowest_precedence, bool allow_in) {
  const std::uint32_t begin = token_.span.begin;
  Node* left = unary();
  while (!is_bare_arrow(left)) {
    const int precedence = precedence_of(token_);
    if (precedence < lowest_precedence || (at("in") && !allow_in)) break;
    const Nesting nesting(*this);
    const Token operation = advance();
    Node* right = binary(operation.is("**") ? precedence : precedence + 1, allow_in);
    left = make(precedence <= last_logical_precedence ? Kind::Logical : Kind::Binary, begin, {left, right},
                operation.text);
    left->position = operation.span.begin;
  }
  return left;
}

Node* Parser::unary() {
  const std::uint32_t begin = token_.span.begin;
  const bool prefix = at("++") || at("--");
  std::string_view operation;
  Node* operand = nullptr;
  if (prefix || is_prefix_operator(token_)) {
    const Nesting nesting(*this);
    operation = advance().text;
    operand = unary();
    if (!prefix) return make(Kind::Unary, begin, {operand}, operation);
  } else {
    operand = postfix(true);
    if (!(at("++") || at("--")) || token_.after_newline) return operand;
    operation = advance().text;
  }
  if (!operand->is(Kind::Identifier) && !operand->is_access()) tree_.reject(begin, "cannot assign to this");
  Node* update = make(Kind::Update, begin, {operand}, operation);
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
  if (at("function")) return function(false);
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
  if (at("=>")) return arrow(begin, {identifier});
  const bool word_follows = token_.type == Token::Type::Word && !token_.after_newline && (at_name() || at("function"));
  if (word_follows && (identifier->text == "async" || identifier->text == "await")) unsupported("async functions");
  return identifier;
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
  if (at("*")) unsupported("generators");
  std::string_view accessor;
  if (at("get") || at("set") || at("async")) {
    const Token next = peek();
    if (next.type != Token::Type::Punctuator || next.is("[")) accessor = advance().text;
    if (accessor == "async") unsupported("async functions");
  }
  const bool may_be_shorthand = at_name();
  Node* key = property_key();
  if (at("(") || !accessor.empty()) return make(Kind::Property, begin, {key, function_rest(begin)}, accessor);
  if (!may_be_shorthand || at(":")) return make(Kind::Property, begin, {key, (expect(":"), assignment())});
  Node* value = make(Kind::Identifier, begin, {}, key->text);
  const bool has_default = skip("=");
  Node* shorthand =
      make(Kind::Property, begin, {key, has_default ? make(Kind::Assign, begin, {value, assignment()}, "=") : value});
  shorthand->needs_pattern = has_default;
  return shorthand;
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
    items.push_back(close == "]" && at(",") ? make(Kind::Undefined, token_.span.begin, {}, "hole") : item());
    if (!at(close) && !skip(",")) unexpected("',' or '" + std::string(close) + "'");
  }
  return items;
}

}  // namespace docfold::js
