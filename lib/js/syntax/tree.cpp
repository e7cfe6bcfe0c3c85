#include "lib/js/syntax/tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "lib/base/text.h"

namespace docfold::js {
namespace {

constexpr int max_height = 2000;

}  // namespace

std::string Location::to_string() const { return fmt::format("line {}, column {}", line, column); }

Location locate(std::string_view source, std::size_t offset) {
  const std::string_view before = source.substr(0, offset);
  return {static_cast<std::size_t>(std::ranges::count(before, '\n')) + 1,
          count_code_points(before.substr(before.rfind('\n') + 1)) + 1};
}

Node* Tree::make(Kind kind, Span span, std::vector<Node*> children, std::string text) {
  int height = 0;
  for (const Node* child : children) height = std::max(height, child != nullptr ? child->height + 1 : 0);
  if (height > max_height) reject(span.begin, fmt::format("code is nested deeper than {} levels", max_height));
  return &nodes_.emplace_back(Node{.kind = kind,
                                   .span = span,
                                   .position = span.begin,
                                   .text = std::move(text),
                                   .children = std::move(children),
                                   .height = static_cast<std::uint16_t>(height)});
}

Node* Tree::make_operation(Kind kind, Operator op, Span span, std::vector<Node*> operands) {
  Node* node = make(kind, span, std::move(operands));
  node->op = op;
  return node;
}

Node* Tree::make_intrinsic(Intrinsic which, Span span, std::vector<Node*> arguments) {
  Node* node = make(Kind::Intrinsic, span, std::move(arguments));
  node->intrinsic = which;
  return node;
}

Node* Tree::make_declaration(Keyword keyword, Span span, std::vector<Node*> declarators) {
  Node* node = make(Kind::Declare, span, std::move(declarators));
  node->keyword = keyword;
  return node;
}

Node* Tree::refer_to(Binding* binding, Span span) {
  Node* identifier = make(Kind::Identifier, span, {}, binding->name);
  identifier->binding = binding;
  return identifier;
}

void Tree::reject(std::size_t offset, const std::string& message, bool incomplete) const {
  throw SyntaxError(message, source_, offset, incomplete);
}

std::string unique_name(std::string_view hint) {
  static std::atomic<std::uint64_t> next = 0;
  return fmt::format("__docfold_{}_{}", hint, next++);
}

}  // namespace docfold::js
