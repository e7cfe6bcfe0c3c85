// Finds the parts of its document that a map function reads, by working backwards from each use of a value.
//
// Every expression is visited with a demand: the parts of its value that the code around it may read. `x.a` passes on
// to `x` a demand for the field `a`; a test demands only that the value is there; and any use that the walk does not
// know demands everything. The document collects the demands that reach it.
//
// A local variable collects the demands of all its uses, and passes them to every value that it is assigned. A use may
// come after the assignment, so the walk is repeated until no variable's demand grows.
#include "mr/analysis/paths.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "lib/js/standard/number.h"

namespace docfold::mr {
namespace {

using query::PathSet;

/// A loop such as `node = node.next` never settles. A variable that still grows after this many walks needs everything.
constexpr int most_exact_walks = 6;

const PathSet& everything() {
  static const PathSet all = PathSet::everything();
  return all;
}

/// The field that an access names, if that is known and can only be the object's own.
std::optional<std::string> own_field(const Node& access) {
  if (access.is(Kind::Index) && access.key()->is(Kind::Number)) return js::number_to_string(access.key()->number);
  const std::string* name = property_name(access);
  return name != nullptr && !is_inherited_name(*name) ? std::optional(*name) : std::nullopt;
}

/// Whether it can get at the document without naming it, or be called with something else in its place.
bool is_opaque(const Node& map) {
  const auto reflects = [](const Node& node) { return node.is_global("eval") || node.is(Kind::With); };
  const auto is_own_rest = [](const Node* statement) {
    return statement->is(Kind::Declare) && has_rest_parameter(*statement);
  };
  return uses_variable(map, Binding::Kind::Arguments) || uses_variable(map, Binding::Kind::OwnName) ||
         js::contains(&map, reflects) || std::ranges::any_of(map.statements(), is_own_rest);
}

class DemandWalker {
 public:
  explicit DemandWalker(const Node& map) : map_(map), this_owner_(&map) {}

  PathSet walk() && {
    do {
      grew_before_ = std::exchange(grew_, {});
      visit(map_.body(), {});
      ++walks_;
    } while (!grew_.empty());
    if (!map_.parameters().empty()) document_.add(demands_[map_.parameters().front()->binding]);
    return std::move(document_);
  }

 private:
  void visit(const Node* node, const PathSet& demand) {
    if (node == nullptr) return;
    switch (node->kind) {
      case Kind::This:
        if (this_owner_ == &map_) document_.add(demand);
        return;
      case Kind::Identifier: return use(node->binding, demand);
      case Kind::Member:
      case Kind::Index: return access(*node, demand);
      case Kind::Assign:
      case Kind::Declarator: return assignment(*node, demand);
      case Kind::Function: return function(*node);
      case Kind::Call: return call(*node);
      case Kind::Unary: return unary(*node);
      case Kind::Binary: return binary(*node);
      case Kind::ForOf: return visit_loop(*node, demand_on(*node->variable()));
      case Kind::Conditional:
        visit(node->test(), {});
        visit(node->consequent(), demand);
        return visit(node->alternate(), demand);
      case Kind::Logical:
        // An object is truthy, so `&&` never gives one from its left.
        visit(node->left(), node->op == Operator::And ? PathSet() : demand);
        return visit(node->right(), demand);
      case Kind::Sequence: return visit_all(node->items(), demand);
      case Kind::Intrinsic:
        // For an array it is the array, and a string is always read whole.
        return visit_all(node->arguments(), node->is(Intrinsic::ToArray) ? demand : everything());
      case Kind::Block:
      case Kind::Expression:
      case Kind::If:
      case Kind::For:
      case Kind::DoWhile: return visit_all(node->children, {});
      default: return visit_all(node->children, everything());
    }
  }

  void visit_all(Nodes nodes, const PathSet& demand) {
    for (const Node* node : nodes) visit(node, demand);
  }

  void use(const Binding* variable, const PathSet& demand) {
    if (!variable->is_global() && demands_[variable].add(demand)) grew_.insert(variable);
  }

  /// What may be read of a value that is put in this place.
  PathSet demand_on(const Node& target) {
    if (!target.is(Kind::Identifier) || target.is_global()) return everything();
    if (walks_ >= most_exact_walks && grew_before_.contains(target.binding)) use(target.binding, everything());
    // A parameter may also be read through `arguments`.
    return uses_variable(*target.binding->function, Binding::Kind::Arguments) ? everything() : demands_[target.binding];
  }

  void visit_field(const Node* object, const std::string& name, const PathSet& demand) {
    PathSet outer;
    outer.within(name).add(demand);
    visit(object, outer);
  }

  void access(const Node& node, const PathSet& demand) {
    if (const std::optional<std::string> name = own_field(node)) return visit_field(node.object(), *name, demand);
    visit_all(node.children, everything());
  }

  void assignment(const Node& node, const PathSet& demand) {
    if (node.is(Kind::Assign) && !node.is_plain_assignment()) return visit_all(node.children, everything());
    PathSet stored = demand_on(*node.target());
    if (node.is(Kind::Assign)) stored.add(demand);
    visit(node.target(), {});
    visit(node.value(), stored);
  }

  void function(const Node& node) {
    const Node* outer = std::exchange(this_owner_, node.arrow ? this_owner_ : &node);
    visit(node.body(), {});
    this_owner_ = outer;
  }

  void visit_loop(const Node& loop, const PathSet& demand_on_items) {
    visit(loop.subject(), demand_on_items);
    visit(loop.body(), {});
  }

  void unary(const Node& node) {
    const bool only_looks = node.op == Operator::Not || node.op == Operator::TypeOf || node.op == Operator::Void;
    visit(node.operand(), only_looks ? PathSet() : everything());
  }

  void binary(const Node& node) {
    const bool is_strict = node.op == Operator::StrictEqual || node.op == Operator::StrictNotEqual;
    const bool tests_presence =
        js::is_equality(node.op) && (is_nullish_literal(node.left()) || is_nullish_literal(node.right()));
    if (is_strict || tests_presence) return visit_all(node.children, {});
    if (node.op == Operator::In && node.left()->is(Kind::String))
      return visit_field(node.right(), node.left()->text, {});
    visit_all(node.children, everything());
  }

  void call(const Node& node) {
    const Node* callee = node.callee();
    visit_all(node.arguments(), everything());
    if (!callee->is_access()) return visit(callee, everything());
    if (callee->is(Kind::Index)) visit(callee->key(), everything());
    visit(callee->object(), demand_on_receiver(node));
  }

  /// What a method may read of the object that it is called on.
  PathSet demand_on_receiver(const Node& call) {
    const std::string* name = property_name(*call.callee());
    const Node* callback = call.argument(0);
    if (is_method_call(call, "hasOwnProperty", 1) && callback->is(Kind::String) && !is_own_method(*name)) {
      PathSet names;
      names.within(callback->text);
      names.within(*name);  // a field of that name would hide the method
      return names;
    }
    if (name == nullptr || callback == nullptr || !callback->is(Kind::Function)) return everything();
    const bool reduces_from_start = (*name == "reduce" || *name == "reduceRight") && call.arguments().size() == 2;
    if (!reduces_from_start && !Traits::of_member(*name).has_any(OnlyVisitsItems)) return everything();
    // After the item come its index and then the whole array.
    const std::size_t item = reduces_from_start ? 1 : 0;
    const Nodes parameters = callback->parameters();
    if (parameters.size() > item + 2 || has_rest_parameter(*callback) ||
        uses_variable(*callback, Binding::Kind::Arguments) || is_own_method(*name)) {
      return everything();
    }
    return item < parameters.size() ? demand_on(*parameters[item]) : PathSet();
  }

  /// A part of the document could be given a method that is no builtin.
  bool is_own_method(const std::string& name) const {
    return js::contains(&map_, [&](const Node& node) {
      const Node* target = node.assigned();
      return target != nullptr && target->is(Kind::Member, name);
    });
  }

  const Node& map_;
  const Node* this_owner_;
  PathSet document_;
  std::unordered_map<const Binding*, PathSet> demands_;
  int walks_ = 0;
  /// The variables whose demand has grown in this walk, and in the one before.
  std::unordered_set<const Binding*> grew_;
  std::unordered_set<const Binding*> grew_before_;
};

/// Adds the fields that `node` names. False if it does anything else with the document.
bool collect_fields(const Node* node, const Node& map, const Node* this_owner, std::vector<std::string>& fields) {
  if (node == nullptr) return true;
  if (is_document(*node, map, this_owner)) return false;
  if (node->is(Kind::Function)) return collect_fields(node->body(), map, node->arrow ? this_owner : node, fields);
  const auto is_field = [&](const Node* access) {
    return access->is_access() && is_document(*access->object(), map, this_owner);
  };
  if (node->is(Kind::Call) && is_field(node->callee())) return false;
  if (node->is(Kind::Unary, Operator::Delete) && is_field(node->operand())) return false;
  if (!is_field(node)) {
    return std::ranges::all_of(node->children,
                               [&](const Node* child) { return collect_fields(child, map, this_owner, fields); });
  }
  const std::string* name = property_name(*node);
  if (name == nullptr || is_inherited_name(*name)) return false;
  if (!std::ranges::contains(fields, *name)) fields.push_back(*name);
  return true;
}

/// Returns the place of the node's own path among `paths`, or null if it is none.
PathSet* add_named(const Node* node, const Node& map, const Node* this_owner, PathSet& paths) {
  if (node == nullptr) return nullptr;
  if (is_document(*node, map, this_owner)) return &paths;
  if (node->is(Kind::Member)) {
    PathSet* parent = add_named(node->object(), map, this_owner, paths);
    return parent != nullptr ? &parent->within(node->text) : nullptr;
  }
  if (node->is(Kind::Function) && !node->arrow) this_owner = node;
  for (const Node* child : node->children) {
    const bool is_method = node->is_call() && child == node->callee() && child->is(Kind::Member);
    add_named(is_method ? child->object() : child, map, this_owner, paths);
  }
  return nullptr;
}

}  // namespace

PathSet paths_read(const Node& map) { return is_opaque(map) ? PathSet::everything() : DemandWalker(map).walk(); }

bool is_document(const Node& node, const Node& map, const Node* this_owner) {
  if (node.is(Kind::This)) return this_owner == &map;
  return !map.parameters().empty() && node.names(map.parameters().front()->binding);
}

std::optional<std::vector<std::string>> fields_named(const Node& map) {
  std::vector<std::string> fields;
  if (is_opaque(map) || !collect_fields(&map, map, nullptr, fields)) return std::nullopt;
  return fields;
}

PathSet paths_named(const Node& map) {
  const auto changes_something = [&](const Node& node) {
    const Node* target = node.assigned();
    return target != nullptr && (target->is_access() || is_document(*target, map, nullptr));
  };
  PathSet paths;
  if (!js::contains(&map, changes_something)) add_named(&map, map, nullptr, paths);
  return paths;
}

}  // namespace docfold::mr
