// What only `map` does: it reads a document, and emits.
#include "mr/analysis/paths.h"
#include "mr/compiler/compiler.h"

namespace docfold::mr::compiler {
namespace {

/// Whether nothing in the statement runs after this call in it.
bool ends_with(const Node* statement, const Node* call) {
  if (statement == nullptr) return false;
  switch (statement->kind) {
    case Kind::Expression:
    case Kind::Return: return statement->expression() == call;
    case Kind::Block: return !statement->statements().empty() && ends_with(statement->statements().back(), call);
    case Kind::If: return ends_with(statement->consequent(), call) || ends_with(statement->alternate(), call);
    default: return false;
  }
}

/// `{count: 1}`
bool is_constant_record(const Node* node) {
  const auto is_constant = [](const Node* member) {
    return !member->is(Kind::Spread) && member->value()->is(Kind::Number);
  };
  return node->is(Kind::Object) && has_fixed_names(*node) && std::ranges::all_of(node->members(), is_constant);
}

struct ConstantRecord {
  std::vector<Property> properties;
  Object object;
};

}  // namespace

std::optional<std::size_t> Compiler::field_number(const Node* node) const {
  if (!program_.fields || !node->is_access() || !is_document(*node->object(), *root_, current_.this_owner))
    return std::nullopt;
  return static_cast<std::size_t>(std::ranges::find(*program_.fields, *property_name(*node)) -
                                  program_.fields->begin());
}

Compiler::VariablePlace Compiler::field_place(std::size_t number) const {
  VariablePlace place{program_.functions[0].end_slot + number};
  for (const FrameLayout* context = context_; context->outer->outer != nullptr; context = context->outer) ++place.hops;
  return place;
}

/// `this.a`, and `this.a.b.c`.
std::optional<ExpressionCode> Compiler::document_read(const Node* node) {
  std::vector<std::string> names;
  std::optional<std::size_t> field = field_number(node);
  for (const Node* step = node; !field && step->is(Kind::Member); field = field_number(step)) {
    names.insert(names.begin(), step->text);
    step = step->object();
  }
  if (!field) return std::nullopt;
  const VariablePlace place = field_place(*field);
  const ExpressionCode stepwise =
      !names.empty() ? access(node) : value_of([number = *field, place](Machine& machine, Frame frame) {
        JsValue& value = place(machine, frame);
        if (value.is(Tag::Unset)) value = machine.read_field(number);
        return value;
      });
  if (names.empty()) return stepwise;
  const std::size_t number = program_.paths.size();
  program_.paths.push_back({*field, std::move(names)});
  return value_of([=](Machine& machine, Frame frame) {
    // Once the field has been made, it may have been changed.
    if (!place(machine, frame).is(Tag::Unset)) return stepwise(machine, frame);
    const JsValue constant = machine.read_path(number);
    return constant.is(Tag::Unset) ? stepwise(machine, frame) : constant;
  });
}

ExpressionCode Compiler::emit(const Node* node) {
  const EmitSite site{.makes_key = node->argument(0)->is(Kind::Object),
                      .makes_value = node->argument(1)->is(Kind::Object),
                      .ends_call = !root_->statements().empty() && ends_with(root_->statements().back(), node)};
  return value_of(
      [site, key = emitted(node->argument(0)), value = emitted(node->argument(1))](Machine& machine, Frame frame) {
        const JsValue first = key(machine, frame);
        machine.emit(first, value(machine, frame), site);
        return JsValue();
      });
}

/// `map` never sees a literal that it hands straight to `emit`, so one object will do for every call.
ExpressionCode Compiler::emitted(const Node* argument) {
  if (!is_constant_record(argument)) return expression(argument);
  const auto record = std::make_shared<ConstantRecord>();
  for (const Node* member : argument->members())
    record->properties.push_back({keep(member->key()->text), JsValue::number(member->value()->number)});
  record->object = Object(record->properties.data(), static_cast<std::uint32_t>(record->properties.size()));
  record->object.freeze();
  program_.constants.push_back(record);
  return constant(JsValue::object(&record->object));
}

}  // namespace docfold::mr::compiler
