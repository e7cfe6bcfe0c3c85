#include "lib/js/syntax/node.h"

#include <algorithm>
#include <cassert>

namespace docfold::js {
namespace {

using enum Kind;

/// Where a node of some kind keeps a part.
struct PartPlace {
  Kind kind;
  std::size_t child;
};

std::size_t place_of(const Node& node, std::initializer_list<PartPlace> places) {
  const auto* found = std::ranges::find(places, node.kind, &PartPlace::kind);
  assert(found != places.end() && "this kind of node has no such part");
  return found->child;
}

Node* part(const Node& node, std::initializer_list<PartPlace> places) { return node.children[place_of(node, places)]; }

/// The parts from some place to the end.
Nodes parts(const Node& node, std::initializer_list<PartPlace> places) {
  return Nodes(node.children).subspan(place_of(node, places));
}

}  // namespace

std::string_view spelling(Accessor accessor) {
  constexpr std::string_view words[] = {"", "get", "set"};
  return words[static_cast<std::size_t>(accessor)];
}

Node* Node::operand() const { return part(*this, {{Unary, 0}, {Spread, 0}, {Chain, 0}, {Accumulate, 0}}); }
Node* Node::left() const { return part(*this, {{Binary, 0}, {Logical, 0}}); }
Node* Node::right() const { return part(*this, {{Binary, 1}, {Logical, 1}}); }
Node* Node::temporary() const { return part(*this, {{Logical, 2}}); }
Node* Node::target() const { return part(*this, {{Assign, 0}, {Update, 0}, {Declarator, 0}}); }
Node* Node::value() const { return part(*this, {{Assign, 1}, {Declarator, 1}, {Property, 1}}); }
Node* Node::object() const { return part(*this, {{Member, 0}, {Index, 0}, {With, 0}}); }
Node* Node::key() const { return part(*this, {{Index, 1}, {Property, 0}, {Accumulate, 1}}); }
Node* Node::callee() const { return part(*this, {{Call, 0}, {New, 0}}); }
Nodes Node::arguments() const { return parts(*this, {{Call, 1}, {New, 1}, {Kind::Intrinsic, 0}}); }
Node* Node::argument(std::size_t place) const { return place < arguments().size() ? arguments()[place] : nullptr; }
Nodes Node::items() const { return parts(*this, {{Array, 0}, {Sequence, 0}, {Template, 0}}); }
Nodes Node::members() const { return parts(*this, {{Object, 0}, {Class, 1}}); }
Node* Node::parent_class() const { return part(*this, {{Class, 0}}); }
const std::string& Node::regex_flags() const { return part(*this, {{Regex, 0}})->text; }
Nodes Node::parameters() const { return part(*this, {{Function, 0}})->items(); }

Node* Node::expression() const { return part(*this, {{Expression, 0}, {Return, 0}, {Throw, 0}}); }
Node* Node::test() const { return part(*this, {{Conditional, 0}, {If, 0}, {For, 1}, {DoWhile, 1}, {Case, 0}}); }
Node* Node::consequent() const { return part(*this, {{Conditional, 1}, {If, 1}}); }
Node* Node::alternate() const { return part(*this, {{Conditional, 2}, {If, 2}}); }
Node* Node::start() const { return part(*this, {{For, 0}}); }
Node* Node::step() const { return part(*this, {{For, 2}}); }
Node* Node::head() const { return part(*this, {{ForIn, 0}, {ForOf, 0}}); }
Node* Node::index() const { return part(*this, {{Pass, 1}}); }
Node* Node::subject() const { return part(*this, {{ForIn, 1}, {ForOf, 1}, {Switch, 0}}); }
Node* Node::handler() const { return part(*this, {{Try, 1}}); }
Node* Node::finalizer() const { return part(*this, {{Try, 2}}); }
Nodes Node::declarators() const { return parts(*this, {{Declare, 0}}); }
Nodes Node::cases() const { return parts(*this, {{Switch, 1}}); }

Node* Node::variable() const {
  if (!is_iteration()) return part(*this, {{Catch, 0}, {Pass, 0}});
  return head()->is(Declare) ? head()->declarators().front()->target() : head();
}

Node* Node::body() const {
  return part(*this, {{Function, 1},
                      {For, 3},
                      {ForIn, 2},
                      {ForOf, 2},
                      {DoWhile, 0},
                      {Try, 0},
                      {Catch, 1},
                      {Labeled, 0},
                      {With, 1},
                      {Pass, 2}});
}

Nodes Node::statements() const { return is(Function) ? body()->statements() : parts(*this, {{Block, 0}, {Case, 1}}); }

Node* Node::assigned() const {
  if (is(Assign) || is(Update)) return target();
  if (is(Declarator)) return value() != nullptr ? target() : nullptr;
  if (is(Unary, Operator::Delete)) return operand();
  return is_iteration() ? variable() : nullptr;
}

Nodes Node::part_as_list(const Node* child) const {
  return child != nullptr ? Nodes(std::ranges::find(children, child), 1) : Nodes();
}

void Node::replace(const Node* child, Node* replacement) {
  const auto place = std::ranges::find(children, child);
  assert(place != children.end());
  *place = replacement;
}

}  // namespace docfold::js
