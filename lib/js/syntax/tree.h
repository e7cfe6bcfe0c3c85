#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "docfold/error.h"
#include "lib/js/syntax/node.h"

namespace docfold::js {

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
  Node* make_operation(Kind kind, Operator op, Span span, std::vector<Node*> operands);
  Node* make_intrinsic(Intrinsic which, Span span, std::vector<Node*> arguments = {});
  Node* make_declaration(Keyword keyword, Span span, std::vector<Node*> declarators);
  Binding* make_binding(Binding binding) { return &bindings_.emplace_back(std::move(binding)); }
  /// An identifier for a binding that is already resolved.
  Node* refer_to(Binding* binding, Span span);

  [[noreturn]] void reject(std::size_t offset, const std::string& message, bool incomplete = false) const;

  /// The whole text, as a Function with no parameters.
  Node* script = nullptr;

  /// In a tree from `parse_function`: that function.
  Node* function() const { return script->statements().back()->expression(); }

 private:
  std::string source_;
  std::deque<Node> nodes_;
  std::deque<Binding> bindings_;
};

/// A variable name that no script uses, and that no other call returns.
std::string unique_name(std::string_view hint);

}  // namespace docfold::js
