// Functions and variables.
#include "mr/compiler/compiler.h"

#include <fmt/format.h>

#include "mr/analysis/paths.h"

namespace docfold::mr::compiler {

using BindingKind = Binding::Kind;

Executable compile(const JobPlan& plan, const FunctionPlan& function, Globals& globals) {
  return Compiler(plan, globals).compile(function);
}

void Compiler::start(const FunctionPlan& planned) {
  role_ = planned.role;
  root_ = planned.tree->function();
  for (const std::string& name : effects_.reached) find_methods(globals_.find(name), own_methods_);
}

Executable Compiler::compile(const FunctionPlan& planned) && {
  start(planned);
  if (role_ == Role::Map) program_.fields = fields_named(*root_);
  if (role_ == Role::Reduce && plan_.streams) program_.pass.emplace();
  FrameLayout outermost{nullptr, planned.tree.get()};
  context_ = &outermost;
  function(root_, false);
  return std::move(program_);
}

void Compiler::refuse(const Node* at, std::string_view what) const {
  throw Refusal{fmt::format("it {} ({})", what, js::locate(context_->tree->source(), at->position).to_string())};
}

std::size_t Compiler::function(const Node* node, bool inlined) {
  const std::size_t index = program_.functions.size();
  CompiledFunction& compiled =
      program_.functions.emplace_back(CompiledFunction{.inlined = inlined, .is_arrow = node->arrow});
  FrameLayout own{context_, context_->tree, block_helpers_.contains(node)};
  FrameLayout* outer = std::exchange(context_, inlined ? context_ : &own);
  OpenFunction around = std::exchange(current_, {node, node->arrow ? current_.this_owner : node, &compiled});
  if (!inlined) {
    program_.mutates |= may_mutate(*node);
    find_methods(node, own_methods_);
  }
  function_body(node, compiled);
  compiled.frame_size = own.frame_size;
  compiled.frame_escapes = !inlined && !has_only_callbacks(node->body());
  current_ = std::move(around);
  context_ = outer;
  return index;
}

void Compiler::function_body(const Node* node, CompiledFunction& compiled) {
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
           js::contains(statement, [](const Node& inner) { return inner.is(Intrinsic::Rest); });
  };
  if (std::ranges::any_of(node->statements(), takes_rest)) compiled.rest_slot = context_->frame_size++;
  for (const Binding* binding : node->declares) {
    if (binding->kind != BindingKind::Arguments) continue;
    if (node == root_ || !reads_arguments_as_list(*node, *binding))
      refuse(binding->references.front(), "uses arguments");
    compiled.arguments_slot = local(binding, node).slot;
  }
  compiled.end_slot = context_->frame_size;
  if (keeps_fields) context_->frame_size += program_.fields->size();

  const std::size_t index = program_.functions.size() - 1;
  compiled.body = with_checks(node, sequence(node->statements()));
  for (const Binding* binding : node->declares) {
    if (binding->kind != BindingKind::OwnName || binding->references.empty()) continue;
    compiled.body =
        action_of([index, slot = local(binding, node).slot, body = compiled.body](Machine& machine, Frame frame) {
          frame[slot] = JsValue::function(index, frame[0].environment());
          return body(machine, frame);
        });
  }
}

ExpressionCode Compiler::closure(const Node* node, bool inlined) {
  return value_of([index = function(node, inlined)](Machine&, Frame frame) { return JsValue::function(index, frame); });
}

void Compiler::declare(const Node* scope, bool reused) {
  for (const Binding* binding : scope->declares) {
    context_->slots[binding] = {context_->frame_size++, reused || binding->per_iteration};
  }
}

StatementCode Compiler::with_checks(const Node* scope, StatementCode body) {
  for (const Binding* binding : scope->declares) {
    if (!binding->checked) continue;
    body = action_of([slot = local(binding, scope).slot, body](Machine& machine, Frame frame) {
      frame[slot] = JsValue::of(Tag::Unset);
      return body(machine, frame);
    });
  }
  return body;
}

Compiler::VariablePlace Compiler::local(const void* key, const Node* at) const {
  std::size_t hops = 0;
  bool may_outlast = false;
  for (const FrameLayout* context = context_; context != nullptr; context = context->outer, ++hops) {
    if (const auto found = context->slots.find(key); found != context->slots.end()) {
      if (may_outlast && found->second.second) refuse(at, "keeps a loop's variable in a closure");
      return {found->second.first, hops};
    }
    may_outlast |= !context->ends_with_block;
  }
  refuse(at, "uses the global object as this");
}

std::optional<Compiler::VariablePlace> Compiler::variable(const Node* node) {
  if (node->is(Kind::Identifier))
    return node->binding->kind == BindingKind::Global ? global(node) : local(node->binding, node);
  const std::optional<std::size_t> field = field_number(node);
  if (!field) return std::nullopt;
  program_.assigns_fields = true;
  return field_place(*field);
}

Compiler::VariablePlace Compiler::global(const Node* node) {
  const std::string& name = node->text;
  if (effects_.carried.contains(name))
    refuse(node, fmt::format("uses {}, which may change from one call to the next", name));
  const auto [entry, is_new] = global_slots_.emplace(name, program_.globals.size());
  const VariablePlace place{.slot = entry->second, .global = true};
  if (!is_new) return place;
  const bson::ValueView given = effects_.scratch.contains(name) ? bson::ValueView() : globals_.find(name);
  program_.globals.push_back(given);
  for_each_code(given, [&](bson::ValueView code) { helper(code, name); });
  return place;
}

/// Compiles a function that the global `name` holds.
void Compiler::helper(bson::ValueView code, const std::string& name) {
  const js::Tree& tree = globals_.function(code, name);
  FrameLayout outermost{nullptr, &tree};
  FrameLayout* outer = std::exchange(context_, &outermost);
  OpenFunction around = std::exchange(current_, {});
  program_.functions_in_globals.emplace_back(code.data(), function(tree.function(), false));
  current_ = std::move(around);
  context_ = outer;
}

bool Compiler::is_builtin(const Node* node) const { return effects_.is_builtin(*node); }

ExpressionCode Compiler::read(const Node* node) {
  if (is_builtin(node)) return builtin_value(node);
  if (node->is(Kind::This)) {
    if (current_.this_owner == root_ && role_ != Role::Map) refuse(node, "uses the global object as this");
    return value_of([place = local(current_.this_owner, node)](Machine& machine, Frame frame) {
      const JsValue self = place(machine, frame);
      require(!self.is_primitive());
      return self;
    });
  }
  if (const std::optional<ExpressionCode> in_document = document_read(node)) return *in_document;
  const std::optional<VariablePlace> place = variable(node);
  return place ? read(*place, node->checked || batch_helpers_.contains(node->binding)) : access(node);
}

ExpressionCode Compiler::read(VariablePlace place, bool may_be_unset) {
  if (!may_be_unset && !place.global && place.hops == 0) return ExpressionCode(place.slot);
  return value_of([place](Machine& machine, Frame frame) {
    const JsValue value = place(machine, frame);
    require(!value.is(Tag::Unset));
    return value;
  });
}

ExpressionCode Compiler::builtin_value(const Node* node) {
  const std::string path = global_path(*node);
  if (path == "undefined") return constant({});
  if (const std::optional<double> number = find_constant(path)) return constant(JsValue::number(*number));
  const Native native = find_function(path, false);
  if (native == nullptr) refuse(node, "uses " + path);
  program_.functions.push_back({.native = native});
  return constant(JsValue::function(program_.functions.size() - 1, nullptr));
}

ExpressionCode Compiler::constant(JsValue value) {
  return value_of([value](Machine&, Frame) { return value; });
}

std::string_view Compiler::keep(std::string text) {
  const auto kept = std::make_shared<const std::string>(std::move(text));
  program_.constants.push_back(kept);
  return *kept;
}

}  // namespace docfold::mr::compiler
