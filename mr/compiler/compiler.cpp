// Functions and variables.
#include "mr/compiler/compiler.h"

#include <fmt/format.h>

#include "mr/compiler/pass.h"

namespace docfold::mr::compiler {
namespace {

using BindingKind = js::Binding::Kind;

}  // namespace

std::variant<Program, Refusal> compile(js::Tree& tree, Role role, Globals& globals, const Effects& effects) {
  if (effects.unbounded) return Refusal{"the job is not pure: " + effects.sequential_because};
  try {
    return Compiler(globals, effects).compile(tree, role);
  } catch (Refusal& refusal) {
    return std::move(refusal);
  }
}

Program Compiler::compile(js::Tree& tree, Role role) && {
  role_ = role;
  root_ = tree.function();
  if (role == Role::Map) program_.fields = fields_read(*root_);
  if (role == Role::Reduce) {
    if (const std::optional<Node*> loop = rewrite_as_pass(tree, effects_)) {
      program_.pass.emplace();
      fold_ = rewrite_as_fold(tree, *loop, effects_);
      program_.pass->is_fold = fold_.has_value();
      program_.pass->may_combine = fold_ && fold_->may_combine;
    }
  }
  for (const std::string& name : effects_.reached) find_methods(globals_.find(name), own_methods_);
  Context outermost{nullptr, &tree};
  context_ = &outermost;
  function(root_, false);
  return std::move(program_);
}

void Compiler::refuse(const Node* at, std::string_view what) const {
  throw Refusal{fmt::format("it {} ({})", what, js::locate(context_->tree->source(), at->position).to_string())};
}

std::size_t Compiler::function(const Node* node, bool inlined) {
  const std::size_t index = program_.functions.size();
  Function& compiled = program_.functions.emplace_back(Function{.inlined = inlined, .is_arrow = node->arrow});
  Context own{context_, context_->tree, block_helpers_.contains(node)};
  Context* outer = std::exchange(context_, inlined ? context_ : &own);
  Current around = std::exchange(current_, {node, node->arrow ? current_.this_owner : node, &compiled});
  if (!inlined) {
    program_.mutates |= may_mutate(*node);
    find_methods(node, own_methods_);
  }
  function_body(node, compiled);
  compiled.frame_size = own.frame_size;
  compiled.frame_escapes = !inlined && !has_only_callbacks((*node)[1]);
  current_ = std::move(around);
  context_ = outer;
  return index;
}

void Compiler::function_body(const Node* node, Function& compiled) {
  const bool keeps_fields = node == root_ && program_.fields;
  compiled.first_slot = context_->frame_size;
  compiled.parameters = node->parameters().size();
  for (std::size_t i = 0; i < compiled.parameters; ++i) {
    if (i >= node->declares.size() || node->declares[i] != node->parameters()[i]->binding)
      refuse(node, "repeats a parameter");
  }
  declare(node, compiled.inlined);
  if (node->uses_this && !node->arrow && !keeps_fields) {
    context_->slots[node] = {compiled.this_slot.emplace(context_->frame_size++), compiled.inlined};
  }
  const auto takes_rest = [](const Node* statement) {
    return statement->is(Kind::Declare) &&
           js::contains(statement, [](const Node& inner) { return inner.is(Kind::Intrinsic, "rest"); });
  };
  if (std::ranges::any_of(node->body(), takes_rest)) compiled.rest_slot = context_->frame_size++;
  for (const js::Binding* binding : node->declares) {
    if (binding->kind != BindingKind::Arguments) continue;
    if (node == root_ || !reads_arguments_as_list(*node, *binding))
      refuse(binding->references.front(), "uses arguments");
    compiled.arguments_slot = local(binding, node).slot;
  }
  compiled.end_slot = context_->frame_size;
  if (keeps_fields) context_->frame_size += program_.fields->size();

  const std::size_t index = program_.functions.size() - 1;
  compiled.body = with_checks(node, sequence(node->body()));
  for (const js::Binding* binding : node->declares) {
    if (binding->kind != BindingKind::OwnName || binding->references.empty()) continue;
    compiled.body =
        action_of([index, slot = local(binding, node).slot, body = compiled.body](Machine& machine, Frame frame) {
          frame[slot] = Value::function(index, frame[0].environment());
          return body(machine, frame);
        });
  }
}

Expression Compiler::closure(const Node* node, bool inlined) {
  return value_of([index = function(node, inlined)](Machine&, Frame frame) { return Value::function(index, frame); });
}

void Compiler::declare(const Node* scope, bool reused) {
  for (const js::Binding* binding : scope->declares) {
    context_->slots[binding] = {context_->frame_size++, reused || binding->per_iteration};
  }
}

Statement Compiler::with_checks(const Node* scope, Statement body) {
  for (const js::Binding* binding : scope->declares) {
    if (!binding->checked) continue;
    body = action_of([slot = local(binding, scope).slot, body](Machine& machine, Frame frame) {
      frame[slot] = Value::of(Tag::Unset);
      return body(machine, frame);
    });
  }
  return body;
}

Compiler::Variable Compiler::local(const void* key, const Node* at) const {
  std::size_t hops = 0;
  bool may_outlast = false;
  for (const Context* context = context_; context != nullptr; context = context->outer, ++hops) {
    if (const auto found = context->slots.find(key); found != context->slots.end()) {
      if (may_outlast && found->second.second) refuse(at, "keeps a loop's variable in a closure");
      return {found->second.first, hops};
    }
    may_outlast |= !context->ends_with_block;
  }
  refuse(at, "uses the global object as this");
}

std::optional<Compiler::Variable> Compiler::variable(const Node* node) {
  if (node->is(Kind::Identifier))
    return node->binding->kind == BindingKind::Global ? global(node) : local(node->binding, node);
  if (!program_.fields || !node->is_access() || !is_document(*(*node)[0], *root_, current_.this_owner))
    return std::nullopt;
  Variable field{program_.functions[0].end_slot};
  field.slot +=
      static_cast<std::size_t>(std::ranges::find(*program_.fields, *property_name(*node)) - program_.fields->begin());
  for (const Context* context = context_; context->outer->outer != nullptr; context = context->outer) ++field.hops;
  return field;
}

Compiler::Variable Compiler::global(const Node* node) {
  const std::string& name = node->text;
  if (effects_.carried.contains(name))
    refuse(node, fmt::format("uses {}, which may change from one call to the next", name));
  const auto [entry, is_new] = global_slots_.emplace(name, program_.globals.size());
  const Variable place{.slot = entry->second, .global = true};
  if (!is_new) return place;
  const bson::Value given = effects_.scratch.contains(name) ? bson::Value() : globals_.find(name);
  program_.globals.push_back(given);
  for_each_code(given, [&](bson::Value code) {
    const js::Tree& tree = globals_.function(code, name);
    Context outermost{nullptr, &tree};
    Context* outer = std::exchange(context_, &outermost);
    Current around = std::exchange(current_, {});
    program_.functions_in_globals.emplace_back(code.data(), function(tree.function(), false));
    current_ = std::move(around);
    context_ = outer;
  });
  return place;
}

/// Whether it is a path, such as `Math.max`, from a global that the job neither is given nor assigns.
bool Compiler::is_builtin(const Node* node) const {
  while (node->is(Kind::Member)) node = (*node)[0];
  return node->is_global(node->text) && !globals_.find(node->text) && !effects_.scratch.contains(node->text) &&
         !effects_.carried.contains(node->text);
}

Expression Compiler::read(const Node* node) {
  if (is_builtin(node)) return builtin_value(node);
  if (node->is(Kind::This)) {
    if (current_.this_owner == root_ && role_ != Role::Map) refuse(node, "uses the global object as this");
    return value_of([place = local(current_.this_owner, node)](Machine& machine, Frame frame) {
      const Value self = place(machine, frame);
      require(!self.is_primitive());
      return self;
    });
  }
  const std::optional<Variable> place = variable(node);
  if (!place) return access(node);
  if (!node->checked && !place->global && place->hops == 0) return Expression(place->slot);
  return value_of([place = *place](Machine& machine, Frame frame) {
    const Value value = place(machine, frame);
    require(!value.is(Tag::Unset));
    return value;
  });
}

Expression Compiler::builtin_value(const Node* node) {
  const std::string path = global_path(*node);
  if (path == "undefined") return constant({});
  if (const std::optional<double> number = find_constant(path)) return constant(Value::number(*number));
  const Native native = find_function(path, false);
  if (native == nullptr) refuse(node, "uses " + path);
  program_.functions.push_back({.native = native});
  return constant(Value::function(program_.functions.size() - 1, nullptr));
}

Expression Compiler::constant(Value value) {
  return value_of([value](Machine&, Frame) { return value; });
}

std::string_view Compiler::keep(std::string text) {
  const auto kept = std::make_shared<const std::string>(std::move(text));
  program_.constants.push_back(kept);
  return *kept;
}

}  // namespace docfold::mr::compiler
