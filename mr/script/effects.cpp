// Decides whether calls can affect each other. They can in two ways.
//
// Through a global variable. The walk tracks which globals are certainly assigned at each point; one that is written,
// and somewhere read without that certainty, is carried.
//
// Through an object that outlives the call: one from `scope`, a builtin, or the global object. A change to a path that
// starts at one is plain to see. Otherwise it takes both that such an object escapes, into a variable or an argument,
// and that the same function changes an object that it cannot show to be its own.
//
// An object escapes wherever the walk does not know that it is only looked at, and a builtin that is not in the table
// of traits changes whatever it is given.
#include "mr/script/effects.h"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <unordered_set>

#include "mr/script/shapes.h"
#include "mr/script/variation.h"

namespace docfold::mr {
namespace {

using js::Binding;
using js::Kind;
using js::Node;

/// How many steps into the value there may still be an object.
int depth_of(bson::Value value) {
  if (value.is(bson::Type::Code) || value.is(bson::Type::CodeWithScope)) return INT_MAX;
  if (!value.is_container()) {
    const bool primitive = value.is_nullish() || value.is(bson::Type::Double) || value.is(bson::Type::Int32) ||
                           value.is(bson::Type::String) || value.is(bson::Type::Boolean);
    return primitive ? 0 : 1;
  }
  int deepest = 0;
  for (const bson::Element& element : value.as_document()) deepest = std::max(deepest, depth_of(element.value));
  return deepest == INT_MAX ? deepest : deepest + 1;
}

/// A regular expression with the flag g or y remembers where it stopped.
bool has_stateful_regex(bson::Value value) {
  if (value.is(bson::Type::Regex)) return value.regex_options().find_first_of("gy") != std::string_view::npos;
  return value.is_container() && std::ranges::any_of(value.as_document(), [](const bson::Element& element) {
           return has_stateful_regex(element.value);
         });
}

bool is_vital(std::string_view global) {
  return is_one_of(
      global, {"undefined", "NaN", "Infinity", "Object", "Array", "String", "Number", "Math", "Date", "JSON", "emit"});
}

/// What all of a job's functions do to globals.
struct Findings {
  Effects effects;
  Names read_unassigned;
  bool sees_global_object = false;

  void note(std::string_view reason) {
    if (effects.sequential_because.empty()) effects.sequential_because = reason;
  }
  void unbounded(std::string_view reason) {
    note(reason);
    effects.unbounded = true;
  }
};

/// Walks one of the job's functions, and the helpers that it can reach.
class Walker {
 public:
  Walker(Globals& globals, Findings& findings) : globals_(globals), findings_(findings) {}

  void walk(const Node* function, bool is_map) {
    document_owner_ = is_map ? function : nullptr;
    root_ = function;
    visit_whole(function);
    in_helper_ = true;
    while (!helpers_.empty()) {
      const Node* helper = helpers_.back();
      helpers_.pop_back();
      visit_whole(helper);
    }
    for (const auto& [name, object] : unknown_calls_) {
      if (own_methods_.contains(name)) continue;
      if (object.depth > 0) change_shared(object.name);
      changes_unknown_object_ = true;
    }
    const bool foreign =
        std::ranges::any_of(changed_variables_, [this](const Binding* variable) { return !is_own(variable); });
    if (!changes_unknown_object_ && !foreign) return;
    for (const std::string& name : escaped_) change_shared(name);
  }

 private:
  /// Whether an expression's value is only looked at, or may be kept.
  enum class Use { Inspect, Keep };

  /// An object that outlives the call. The name is empty unless it is in a given global.
  struct Shared {
    std::string name;
    int depth = 0;
  };

  void visit_whole(const Node* function) {
    if (std::string& reason = findings_.effects.varies_because; reason.empty()) reason = why_it_varies(function);
    find_methods(function, own_methods_);
    visit(function);
  }

  static bool is_global(const Node* node) {
    return node->is(Kind::Identifier) && node->binding->kind == Binding::Kind::Global;
  }

  /// Whether it is a path from a global that the job is neither given nor has assigned.
  bool is_builtin(const Node* node) const {
    const Node* root = root_global(*node);
    return root != nullptr && !globals_.find(root->text) && !assigned_.contains(root->text);
  }

  bool makes_new_object(const Node* node) const {
    if (node->is(Kind::Call) || node->is(Kind::New))
      return traits_of(*(*node)[0], !is_builtin((*node)[0])).has_any(ReturnsFresh);
    return node->is(Kind::Array) || node->is(Kind::Object);
  }

  /// A global that the function assigns holds whatever was put there, like a local.
  Shared shared_part(const Node* node) const {
    if (node->is(Kind::This)) return {"", this_owner_ == document_owner_ && this_owner_ != nullptr ? 0 : INT_MAX};
    if (node->is(Kind::Identifier) && node->binding->kind == Binding::Kind::OwnName) return {"", INT_MAX};
    if (is_global(node)) {
      if (assigned_.contains(node->text) || is_one_of(node->text, {"undefined", "NaN", "Infinity"})) return {};
      const bson::Value given = globals_.find(node->text);
      return given ? Shared{node->text, depth_of(given)} : Shared{"", INT_MAX};
    }
    if (!node->is_access()) return {};
    const std::string* name = property_name(*node);
    if (name != nullptr && is_one_of(*name, {"constructor", "__proto__", "callee"})) return {"", INT_MAX};
    Shared outer = shared_part((*node)[0]);
    const bool is_number =
        (name != nullptr && *name == "length") || (*node)[0]->is_global("Math") || (*node)[0]->is_global("Number");
    return {std::move(outer.name), is_number ? 0 : std::max(outer.depth - 1, 0)};
  }

  bool is_own(const Binding* variable) const {
    const bool own_kind = variable->kind == Binding::Kind::Parameter
                              ? variable->function == root_
                              : variable->is_lexical() || variable->kind == Binding::Kind::Var;
    return own_kind && !holds_unknown_.contains(variable);
  }

  void change_shared(const std::string& name) {
    if (name.empty()) return findings_.unbounded("it may change a builtin, a function or the global object");
    findings_.effects.carried.insert(name);
  }

  void change(const Node* object) {
    if (const Shared shared = shared_part(object); shared.depth > 0) return change_shared(shared.name);
    if (object->is(Kind::Identifier)) return changed_variables_.push_back(object->binding);
    changes_unknown_object_ |= !object->is(Kind::This) && !makes_new_object(object);
  }

  void read_global(const std::string& name) {
    if (in_helper_) findings_.effects.named_by_helpers.insert(name);
    if (assigned_.contains(name)) return;
    findings_.read_unassigned.insert(name);
    const bson::Value given = globals_.find(name);
    if (given && reached_.insert(name).second) {
      findings_.effects.reached.insert(name);
      if (has_stateful_regex(given)) findings_.effects.carried.insert(name);
      find_methods(given, own_methods_);
      for_each_code(given, [&](bson::Value code) {
        helpers_.push_back(globals_.function(code, name).function());
        findings_.effects.helpers.insert(name);
      });
    }
    if (given) return;
    if (prints(name)) findings_.note("it prints");
    if (Traits::of_function(name).has_any(Reflects)) findings_.unbounded("it uses " + name);
  }

  /// `value` is null when nothing is known about it.
  void write(const Node* target, const Node* value) {
    if (target->is_access()) return change((*target)[0]);
    if (value == nullptr || !makes_new_object(value)) holds_unknown_.insert(target->binding);
    if (!is_global(target)) return;
    assigned_.insert(target->text);
    findings_.effects.written.insert(target->text);
    if (in_helper_) findings_.effects.named_by_helpers.insert(target->text);
    if (is_vital(target->text)) change_shared("");
  }

  /// Visits code that may not run, so that what it assigns does not count afterwards. Returns what it had assigned.
  Names maybe(const auto& visit_it) {
    Names before = assigned_;
    visit_it();
    return std::exchange(assigned_, std::move(before));
  }

  void visit_children(const Node* node, Use use, std::size_t from = 0) {
    for (std::size_t i = from; i < node->children.size(); ++i) visit((*node)[i], use);
  }

  void visit(const Node* node, Use use = Use::Inspect) {
    if (node == nullptr) return;
    if (use == Use::Keep) {
      if (Shared shared = shared_part(node); shared.depth > 0) escaped_.insert(std::move(shared.name));
    }
    switch (node->kind) {
      case Kind::This: findings_.sees_global_object |= shared_part(node).depth > 0; return;
      case Kind::Identifier: return is_global(node) ? read_global(node->text) : void();
      case Kind::Function: return function(node);
      case Kind::Member:
      case Kind::Index: return access(node);
      case Kind::Call:
      case Kind::New: return call(node);
      case Kind::Assign:
      case Kind::Update:
      case Kind::Declarator: return assignment(node);
      case Kind::Unary: return unary(node);
      case Kind::If:
      case Kind::Conditional: return branches(node, use);
      case Kind::Logical: visit((*node)[0], use); return void(maybe([&] { visit((*node)[1], use); }));
      case Kind::Sequence: return visit_children(node, use);
      case Kind::Spread: return visit_items((*node)[0]);
      case Kind::ForIn:
      case Kind::ForOf: return iteration(node);
      case Kind::For: visit((*node)[0]), visit((*node)[1]); return each_maybe(node, 2);
      case Kind::Switch: visit((*node)[0]); return each_maybe(node, 1);
      case Kind::DoWhile:
      case Kind::Try:
      case Kind::Labeled: return each_maybe(node, 0);
      case Kind::With: findings_.unbounded("it uses with"); return visit_children(node, Use::Keep);
      case Kind::Intrinsic: return visit_children(node, node->text == "string" ? Use::Inspect : Use::Keep);
      case Kind::Binary:
      case Kind::Expression:
      case Kind::Case: return visit_children(node, Use::Inspect);
      default: return visit_children(node, Use::Keep);
    }
  }

  void each_maybe(const Node* node, std::size_t from) {
    for (std::size_t i = from; i < node->children.size(); ++i) maybe([&] { visit((*node)[i]); });
  }

  /// Visits a container whose items may be kept.
  void visit_items(const Node* node) { visit(node, shared_part(node).depth == 1 ? Use::Inspect : Use::Keep); }

  void function(const Node* node) {
    const Node* outer = std::exchange(this_owner_, node->arrow || node == bound_callback_ ? this_owner_ : node);
    maybe([&] { visit((*node)[1]); });
    this_owner_ = outer;
  }

  void branches(const Node* node, Use use) {
    visit((*node)[0]);
    const Names first = maybe([&] { visit((*node)[1], use); });
    const Names second = maybe([&] { visit((*node)[2], use); });
    std::ranges::set_intersection(first, second, std::inserter(assigned_, assigned_.end()));
  }

  void iteration(const Node* node) {
    node->is(Kind::ForOf) ? visit_items((*node)[1]) : visit((*node)[1]);
    const Node* head = (*node)[0];
    maybe([&] {
      write(head->is(Kind::Declare) ? (*(*head)[0])[0] : head, nullptr);
      visit((*node)[2]);
    });
  }

  void assignment(const Node* node) {
    const Node* target = (*node)[0];
    const Node* value = node->is(Kind::Update) ? nullptr : (*node)[1];
    const bool plain = node->is(Kind::Declarator) || node->text == "=";
    if (plain && value == nullptr) return;
    if (!plain || target->is_access()) visit(target);
    visit(value, plain ? Use::Keep : Use::Inspect);
    write(target, plain ? value : nullptr);
  }

  void unary(const Node* node) {
    const Node* operand = (*node)[0];
    visit(operand);
    if (node->text != "delete") return;
    operand->is_access() ? change((*operand)[0]) : change_shared("");
  }

  /// `shared_part` follows a path. Any other object, as in `(a || b).x`, escapes.
  void access(const Node* node) {
    const Node* object = (*node)[0];
    const bool is_path = object->is_access() || object->is(Kind::Identifier) || object->is(Kind::This);
    visit(object, is_path ? Use::Inspect : Use::Keep);
    visit_children(node, Use::Inspect, 1);
  }

  void call(const Node* node) {
    const Node* callee = (*node)[0];
    visit(callee);
    // The job's own functions are walked like the rest of it, so calling one only lets the arguments escape.
    if (!callee->is_access() && !is_builtin(callee)) return visit_children(node, Use::Keep, 1);
    const Traits traits = traits_of(*callee, !is_builtin(callee));
    traits.is_known() ? known_call(node, traits) : unknown_call(callee);
    for (std::size_t i = 1; i < node->children.size(); ++i) {
      const bool is_callback = traits.calls_argument(i - 1);
      if (is_callback && traits.has_any(PassesThis) && i + 1 < node->children.size() && (*node)[i + 1]->is(Kind::This))
        bound_callback_ = (*node)[i];
      // A builtin that is called back may change what it is given.
      if (is_callback && ((*node)[i]->is_access() || is_builtin((*node)[i])))
        changes_unknown_object_ |= may_change_operands((*node)[i]);
      visit((*node)[i], is_callback || !traits.has_any(Retains) ? Use::Inspect : Use::Keep);
    }
  }

  bool may_change_operands(const Node* function) const {
    const std::string* name = property_name(*function);
    if (name != nullptr && own_methods_.contains(*name)) return false;
    return traits_of(*function, !is_builtin(function)).has_any(Mutates | MutatesArgument);
  }

  void known_call(const Node* node, Traits traits) {
    if (traits.has_any(MutatesArgument) && node->children.size() > 1) change((*node)[1]);
    if (!(*node)[0]->is_access()) return;
    const Node* object = (*(*node)[0])[0];
    if (traits.has_any(Mutates)) change(object);
    const Shared shared = shared_part(object);
    if (shared.depth > 0 && !shared.name.empty() && traits.has_any(Retains)) escaped_.insert(shared.name);
  }

  void unknown_call(const Node* callee) {
    const std::string* name = property_name(*callee);
    const Node* object = callee->is_access() ? (*callee)[0] : callee;
    const Shared shared = shared_part(object);
    if (shared.depth > 0 && !shared.name.empty()) escaped_.insert(shared.name);
    if (name != nullptr && is_one_of(*name, {"apply", "call", "bind"})) {
      changes_unknown_object_ |= may_change_operands(object);
    } else if (is_builtin(callee)) {
      // It may also hand out a builtin object, as `Object.getPrototypeOf` does.
      escaped_.insert("");
    } else if (name != nullptr) {
      unknown_calls_.emplace_back(*name, shared);
    } else {
      changes_unknown_object_ = true;
    }
  }

  Globals& globals_;
  Findings& findings_;
  const Node* root_ = nullptr;
  const Node* document_owner_ = nullptr;
  const Node* this_owner_ = nullptr;
  /// The function in `forEach(function () {…}, this)`.
  const Node* bound_callback_ = nullptr;
  bool in_helper_ = false;
  std::vector<const Node*> helpers_;
  Names reached_;
  /// Names under which the job keeps functions in objects.
  Names own_methods_;
  /// Methods that are no known builtin, with what they are called on. They are unsafe unless they are the job's own.
  std::vector<std::pair<std::string, Shared>> unknown_calls_;
  Names assigned_;
  Names escaped_;
  std::unordered_set<const Binding*> holds_unknown_;
  std::vector<const Binding*> changed_variables_;
  bool changes_unknown_object_ = false;
};

}  // namespace

std::optional<Effects> Effects::hoped_for() const {
  if (std::ranges::any_of(written, is_vital)) return std::nullopt;
  return Effects{.scratch = written,
                 .named_by_helpers = named_by_helpers,
                 .reached = reached,
                 .helpers = helpers,
                 .written = written,
                 .is_hopeful = true};
}

Traits Effects::traits_of(const Node& callee) const {
  const Node* root = root_global(callee);
  return mr::traits_of(callee, root != nullptr && (reached.contains(root->text) || written.contains(root->text)));
}

Effects analyze_effects(std::span<const js::Tree* const> functions, Globals& globals) {
  Findings findings;
  for (const js::Tree* tree : functions) Walker(globals, findings).walk(tree->function(), tree == functions.front());
  Effects& effects = findings.effects;
  for (const std::string& name : effects.written)
    (findings.read_unassigned.contains(name) ? effects.carried : effects.scratch).insert(name);
  if (!effects.carried.empty())
    findings.note(fmt::format("it may carry {} from one call to the next", *effects.carried.begin()));
  if (findings.sees_global_object && !(effects.written.empty() && globals.all().empty())) {
    findings.unbounded("it uses the global object as this");
  }
  if (effects.unbounded) {
    for (const auto& [name, value] : globals.all()) effects.reached.insert(name);
  }
  return std::move(effects);
}

}  // namespace docfold::mr
