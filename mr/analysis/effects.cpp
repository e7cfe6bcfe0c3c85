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
#include "mr/analysis/effects.h"

#include <algorithm>
#include <climits>
#include <unordered_set>
#include <utility>

#include "mr/analysis/variation.h"

namespace docfold::mr {
namespace {

/// How many steps into the value there may still be an object.
int depth_of(bson::ValueView value) {
  if (is_code(value)) return INT_MAX;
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
bool has_stateful_regex(bson::ValueView value) {
  if (value.is(bson::Type::Regex)) return value.regex_options().find_first_of("gy") != std::string_view::npos;
  return value.is_container() && std::ranges::any_of(value.as_document(), [](const bson::Element& element) {
           return has_stateful_regex(element.value);
         });
}

bool is_vital(std::string_view global) { return Traits::of_global(global).has_any(Vital); }

/// What all of a job's functions do to globals.
struct Findings {
  Effects effects;
  Names read_unassigned;
  bool sees_global_object = false;

  void note_sequential(std::string_view reason) {
    if (effects.sequential_because.empty()) effects.sequential_because = reason;
  }
  void note_unbounded(std::string_view reason) {
    note_sequential(reason);
    effects.unbounded = true;
  }
};

/// Walks one of the job's functions, and the helpers that it can reach.
class EffectWalker {
 public:
  EffectWalker(Globals& globals, Findings& findings) : globals_(globals), findings_(findings) {}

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
    judge_unknown_calls();
    const auto is_foreign = [this](const Binding* variable) { return !is_own(variable); };
    if (!changes_unknown_object_ && std::ranges::none_of(changed_variables_, is_foreign)) return;
    for (const std::string& name : escaped_) change_shared(name);
  }

 private:
  /// Whether an expression's value is only looked at, or may be kept.
  enum class Use { Inspect, Keep };

  /// An object that outlives the call. The name is empty unless it is in a given global.
  struct SharedObject {
    std::string name;
    /// Zero if there is no such object.
    int depth = 0;
  };

  static SharedObject any_builtin() { return {"", INT_MAX}; }

  void visit_whole(const Node* function) {
    if (std::string& reason = findings_.effects.varies_because; reason.empty()) reason = why_it_varies(function);
    find_methods(function, own_methods_);
    visit(function);
  }

  /// Only now are the names of all the job's own methods known.
  void judge_unknown_calls() {
    for (const auto& [name, object] : unknown_calls_) {
      if (own_methods_.contains(name)) continue;
      if (object.depth > 0) change_shared(object.name);
      changes_unknown_object_ = true;
    }
  }

  /// Whether it is a path from a global that the job is neither given nor has assigned.
  bool is_builtin(const Node* node) const {
    const Node* root = root_global(*node);
    return root != nullptr && !globals_.find(root->text) && !assigned_.contains(root->text);
  }

  Traits traits_of_callee(const Node* callee) const { return traits_of(*callee, !is_builtin(callee)); }

  bool makes_new_object(const Node* node) const {
    if (node->is_call()) return traits_of_callee(node->callee()).has_any(ReturnsFresh);
    return node->is(Kind::Array) || node->is(Kind::Object);
  }

  SharedObject shared_part(const Node* node) const {
    if (node->is(Kind::This)) {
      const bool is_document = this_owner_ != nullptr && this_owner_ == document_owner_;
      return is_document ? SharedObject() : any_builtin();
    }
    if (node->is_global()) return shared_global(node->text);
    if (node->is(Kind::Identifier))
      return node->binding->kind == Binding::Kind::OwnName ? any_builtin() : SharedObject();
    return node->is_access() ? shared_property(*node) : SharedObject();
  }

  /// A global that the function has assigned holds whatever was put there, like a local.
  SharedObject shared_global(const std::string& name) const {
    if (assigned_.contains(name) || Traits::of_global(name).has_any(Primitive)) return {};
    const bson::ValueView given = globals_.find(name);
    return given ? SharedObject{name, depth_of(given)} : any_builtin();
  }

  SharedObject shared_property(const Node& access) const {
    const std::string* name = property_name(access);
    if (name != nullptr && Traits::of_member(*name).has_any(LeadsOutside)) return any_builtin();
    const Node* object = access.object();
    const bool is_number = (name != nullptr && *name == "length") ||
                           (object->is_global() && Traits::of_global(object->text).has_any(HoldsNumbers));
    SharedObject outer = shared_part(object);
    return {std::move(outer.name), is_number ? 0 : std::max(outer.depth - 1, 0)};
  }

  bool is_own(const Binding* variable) const {
    if (holds_unknown_.contains(variable)) return false;
    if (variable->kind == Binding::Kind::Parameter) return variable->function == root_;
    return variable->is_lexical() || variable->kind == Binding::Kind::Var;
  }

  void change_shared(const std::string& name) {
    if (name.empty()) return findings_.note_unbounded("it may change a builtin, a function or the global object");
    findings_.effects.carried.insert(name);
  }

  void change(const Node* object) {
    if (const SharedObject shared = shared_part(object); shared.depth > 0) return change_shared(shared.name);
    if (object->is(Kind::Identifier)) return changed_variables_.push_back(object->binding);
    changes_unknown_object_ |= !object->is(Kind::This) && !makes_new_object(object);
  }

  void read_global(const std::string& name) {
    if (in_helper_) findings_.effects.named_by_helpers.insert(name);
    if (assigned_.contains(name)) return;
    findings_.read_unassigned.insert(name);
    if (const bson::ValueView given = globals_.find(name)) return reach(name, given);
    if (Traits::of_global(name).has_any(Prints)) findings_.note_sequential("it prints");
    if (Traits::of_global(name).has_any(Reflects)) findings_.note_unbounded("it uses " + name);
  }

  void reach(const std::string& name, bson::ValueView given) {
    if (!reached_.insert(name).second) return;
    findings_.effects.reached.insert(name);
    if (has_stateful_regex(given)) findings_.effects.carried.insert(name);
    find_methods(given, own_methods_);
    for_each_code(given, [&](bson::ValueView code) {
      helpers_.push_back(globals_.function(code, name).function());
      findings_.effects.helpers.insert(name);
    });
  }

  /// `value` is null when nothing is known about it.
  void write(const Node* target, const Node* value) {
    if (target->is_access()) return change(target->object());
    if (value == nullptr || !makes_new_object(value)) holds_unknown_.insert(target->binding);
    if (!target->is_global()) return;
    assigned_.insert(target->text);
    findings_.effects.written.insert(target->text);
    if (in_helper_) findings_.effects.named_by_helpers.insert(target->text);
    if (is_vital(target->text)) change_shared("");
  }

  /// Visits code that may not run, so that what it assigns does not count afterwards. Returns what it had assigned.
  Names maybe_visit(const Node* node, Use use = Use::Inspect) {
    Names before = assigned_;
    visit(node, use);
    return std::exchange(assigned_, std::move(before));
  }

  void visit_all(Nodes nodes, Use use) {
    for (const Node* node : nodes) visit(node, use);
  }

  void maybe_visit_each(Nodes nodes) {
    for (const Node* node : nodes) maybe_visit(node);
  }

  void visit(const Node* node, Use use = Use::Inspect) {
    if (node == nullptr) return;
    if (use == Use::Keep) {
      if (SharedObject shared = shared_part(node); shared.depth > 0) escaped_.insert(std::move(shared.name));
    }
    switch (node->kind) {
      case Kind::This: findings_.sees_global_object |= shared_part(node).depth > 0; return;
      case Kind::Identifier:
        if (node->is_global()) read_global(node->text);
        return;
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
      case Kind::Logical:
        visit(node->left(), use);
        maybe_visit(node->right(), use);
        return;
      case Kind::Sequence: return visit_all(node->items(), use);
      case Kind::Spread: return visit_items(node->operand());
      case Kind::ForIn:
      case Kind::ForOf: return iteration(node);
      case Kind::For:
        visit(node->start());
        visit(node->test());
        maybe_visit(node->step());
        maybe_visit(node->body());
        return;
      case Kind::Switch: visit(node->subject()); return maybe_visit_each(node->cases());
      case Kind::DoWhile:
      case Kind::Try:
      case Kind::Labeled: return maybe_visit_each(node->children);
      case Kind::With: findings_.note_unbounded("it uses with"); return visit_all(node->children, Use::Keep);
      case Kind::Intrinsic: return visit_all(node->arguments(), node->is(Intrinsic::String) ? Use::Inspect : Use::Keep);
      case Kind::Binary:
      case Kind::Expression:
      case Kind::Case: return visit_all(node->children, Use::Inspect);
      default: return visit_all(node->children, Use::Keep);
    }
  }

  /// Visits a container whose items may be kept.
  void visit_items(const Node* node) { visit(node, shared_part(node).depth == 1 ? Use::Inspect : Use::Keep); }

  void function(const Node* node) {
    const Node* outer = std::exchange(this_owner_, node->arrow || node == bound_callback_ ? this_owner_ : node);
    maybe_visit(node->body());
    this_owner_ = outer;
  }

  void branches(const Node* node, Use use) {
    visit(node->test());
    const Names first = maybe_visit(node->consequent(), use);
    const Names second = maybe_visit(node->alternate(), use);
    std::ranges::set_intersection(first, second, std::inserter(assigned_, assigned_.end()));
  }

  void iteration(const Node* loop) {
    if (loop->is(Kind::ForOf)) {
      visit_items(loop->subject());
    } else {
      visit(loop->subject());
    }
    Names before = assigned_;
    write(loop->variable(), nullptr);
    visit(loop->body());
    assigned_ = std::move(before);
  }

  void assignment(const Node* node) {
    const Node* target = node->target();
    if (node->is(Kind::Declarator) || node->is_plain_assignment()) {
      if (node->value() == nullptr) return;
      if (target->is_access()) visit(target);
      visit(node->value(), Use::Keep);
      return write(target, node->value());
    }
    visit_all(node->children, Use::Inspect);
    write(target, nullptr);
  }

  void unary(const Node* node) {
    const Node* operand = node->operand();
    visit(operand);
    if (node->op != Operator::Delete) return;
    if (operand->is_access()) return change(operand->object());
    change_shared("");
  }

  /// `shared_part` follows a path. Any other object, as in `(a || b).x`, escapes.
  void access(const Node* node) {
    const Node* object = node->object();
    const bool is_path = object->is_access() || object->is(Kind::Identifier) || object->is(Kind::This);
    visit(object, is_path ? Use::Inspect : Use::Keep);
    if (node->is(Kind::Index)) visit(node->key());
  }

  void call(const Node* node) {
    const Node* callee = node->callee();
    visit(callee);
    // The job's own functions are walked like the rest of it, so calling one only lets the arguments escape.
    if (!callee->is_access() && !is_builtin(callee)) return visit_all(node->arguments(), Use::Keep);
    const Traits traits = traits_of_callee(callee);
    const std::string* name = property_name(*callee);
    if (name != nullptr && Traits::of_member(*name).has_any(Forwards)) {
      let_escape(callee->object());
      changes_unknown_object_ |= may_change_operands(callee->object());
    } else if (traits.is_known()) {
      known_call(node, traits);
    } else {
      unknown_call(callee);
    }
    for (std::size_t position = 0; position < node->arguments().size(); ++position) argument(node, position, traits);
  }

  void argument(const Node* call, std::size_t position, Traits traits) {
    const Node* given = call->argument(position);
    if (!traits.calls_argument(position)) return visit(given, traits.has_any(Retains) ? Use::Keep : Use::Inspect);
    const Node* next = call->argument(position + 1);
    if (traits.has_any(PassesThis) && next != nullptr && next->is(Kind::This)) bound_callback_ = given;
    // A builtin that is called back may change what it is given.
    if (given->is_access() || is_builtin(given)) changes_unknown_object_ |= may_change_operands(given);
    visit(given);
  }

  bool may_change_operands(const Node* function) const {
    const std::string* name = property_name(*function);
    if (name != nullptr && own_methods_.contains(*name)) return false;
    return traits_of_callee(function).may_change_operands();
  }

  /// Notes that a method may hand out the given object that it is called on, or a part of it.
  void let_escape(const Node* object) {
    const SharedObject shared = shared_part(object);
    if (shared.depth > 0 && !shared.name.empty()) escaped_.insert(shared.name);
  }

  void known_call(const Node* node, Traits traits) {
    if (traits.has_any(MutatesArgument) && node->argument(0) != nullptr) change(node->argument(0));
    if (!node->callee()->is_access()) return;
    if (traits.has_any(Mutates)) change(node->callee()->object());
    if (traits.has_any(Retains)) let_escape(node->callee()->object());
  }

  void unknown_call(const Node* callee) {
    if (is_builtin(callee)) {
      escaped_.insert("");  // it may hand out a builtin object, as `Object.getPrototypeOf` does
      return;
    }
    let_escape(callee->object());
    if (const std::string* name = property_name(*callee)) {
      unknown_calls_.emplace_back(*name, shared_part(callee->object()));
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
  std::vector<std::pair<std::string, SharedObject>> unknown_calls_;
  Names assigned_;
  Names escaped_;
  std::unordered_set<const Binding*> holds_unknown_;
  std::vector<const Binding*> changed_variables_;
  bool changes_unknown_object_ = false;
};

void reach_all(const Globals& globals, Effects& effects) {
  for (const auto& [name, value] : globals.all()) effects.reached.insert(name);
}

}  // namespace

Effects Effects::anything(std::string reason, const Globals& globals) {
  Effects effects{.sequential_because = std::move(reason), .unbounded = true};
  reach_all(globals, effects);
  return effects;
}

std::optional<Effects> Effects::if_pure() const {
  if (std::ranges::any_of(written, is_vital)) return std::nullopt;
  return Effects{.varies_because = varies_because,
                 .scratch = written,
                 .named_by_helpers = named_by_helpers,
                 .reached = reached,
                 .helpers = helpers,
                 .written = written,
                 .is_speculative = true};
}

bool Effects::is_builtin(const Node& node) const {
  const Node* root = root_global(node);
  return root != nullptr && !reached.contains(root->text) && !written.contains(root->text);
}

Effects analyze_effects(std::span<const js::Tree* const> functions, Globals& globals) {
  Findings findings;
  for (const js::Tree* tree : functions)
    EffectWalker(globals, findings).walk(tree->function(), tree == functions.front());
  Effects& effects = findings.effects;
  for (const std::string& name : effects.written) {
    Names& kind = findings.read_unassigned.contains(name) ? effects.carried : effects.scratch;
    kind.insert(name);
  }
  if (!effects.carried.empty())
    findings.note_sequential("it may carry " + *effects.carried.begin() + " from one call to the next");
  if (findings.sees_global_object && !(effects.written.empty() && globals.all().empty()))
    findings.note_unbounded("it uses the global object as this");
  if (effects.unbounded) reach_all(globals, effects);
  return std::move(effects);
}

}  // namespace docfold::mr
