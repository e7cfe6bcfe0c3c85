#include "lib/js/standard/number.h"
#include "lib/js/standard/regex/pattern.h"
#include "mr/compiler/compiler.h"

namespace docfold::mr::compiler {
namespace {

/// Defines the source's own properties on the target, but for the names that are omitted.
void copy_properties(Machine& machine, JsValue target, JsValue source, Arguments omitted) {
  if (source.is_nullish()) return;
  for (const JsValue& name : items_of(machine, keys_of(machine.arena, source))) {
    const auto is_it = [&](JsValue other) { return to_text(machine.arena, other) == name.as_string(); };
    if (std::ranges::none_of(omitted, is_it)) set(machine.arena, target, name, get(machine.arena, source, name));
  }
}

bool is_affirmative(Operator equality) { return equality == Operator::Equal || equality == Operator::StrictEqual; }

struct LiteralMember {
  std::string_view name;
  /// A spread has none.
  std::optional<ExpressionCode> key;
  ExpressionCode value;
};

}  // namespace

ExpressionCode Compiler::expression(const Node* node) {
  if (inputs_.contains(node)) return read(local(node, node), false);
  switch (node->kind) {
    case Kind::Number: return constant(JsValue::number(node->number));
    case Kind::True:
    case Kind::False: return constant(JsValue::boolean(node->is(Kind::True)));
    case Kind::Null: return constant(JsValue::null());
    case Kind::Undefined: return constant({});
    case Kind::Hole: refuse(node, "leaves a hole in an array");
    case Kind::String: return string_literal(node);
    case Kind::Regex: return regex_literal(node);
    case Kind::Object: return object_literal(node);
    case Kind::Array: return array_literal(node);
    case Kind::This:
    case Kind::Identifier:
    case Kind::Member:
    case Kind::Index: return read(node);
    case Kind::Function: return closure(node, false);
    case Kind::Unary: return unary(node);
    case Kind::Update: return update(node);
    case Kind::Binary: return binary(node);
    case Kind::Logical: return logical(node);
    case Kind::Assign: return assignment(node);
    case Kind::Call:
    case Kind::New: return call(node);
    case Kind::Intrinsic: return intrinsic(node);
    case Kind::Accumulate: return accumulate(node);
    case Kind::Pass:
      return value_of([loop = pass(node)](Machine& machine, Frame frame) {
        loop(machine, frame);
        return JsValue();
      });
    case Kind::Conditional:
      return value_of(
          [test = expression(node->test()), yes = expression(node->consequent()), no = expression(node->alternate())](
              Machine& machine, Frame frame) { return (is_truthy(test(machine, frame)) ? yes : no)(machine, frame); });
    case Kind::Sequence: {
      std::vector<ExpressionCode> operands;
      for (const Node* operand : node->items()) operands.push_back(expression(operand));
      return value_of([operands](Machine& machine, Frame frame) {
        JsValue last;
        for (const ExpressionCode& operand : operands) last = operand(machine, frame);
        return last;
      });
    }
    default: refuse(node, "uses syntax that is not compiled");
  }
}

ExpressionCode Compiler::string_literal(const Node* node) {
  if (!is_utf8(node->text)) refuse(node, "has a string with half of a surrogate pair");
  return constant(JsValue::string(keep(node->text)));
}

ExpressionCode Compiler::regex_literal(const Node* node) {
  const auto pattern = std::make_shared<js::regex::Pattern>(node->text, node->regex_flags());
  return value_of(
      [pattern](Machine& machine, Frame) { return JsValue::regex(machine.arena.make<RegExp>(pattern.get())); });
}

ExpressionCode Compiler::object_literal(const Node* node) {
  std::vector<LiteralMember> members;
  for (const Node* member : node->members()) {
    if (member->is(Kind::Spread)) {
      members.push_back({{}, std::nullopt, expression(member->operand())});
      continue;
    }
    if (member->accessor != js::Accessor::None) refuse(member, "defines a getter or a setter");
    const Node* key = member->key();
    members.push_back({keep(key->text), expression(key), expression(member->value())});
  }
  if (has_fixed_names(*node)) {
    return value_of([members](Machine& machine, Frame frame) {
      auto* properties = machine.arena.make_array<Property>(members.size());
      for (Property* next = properties; const LiteralMember& member : members) {
        next->name = member.name;
        next->value = member.value(machine, frame);
        ++next;
      }
      return JsValue::object(machine.arena.make<Object>(properties, static_cast<std::uint32_t>(members.size())));
    });
  }
  return value_of([members](Machine& machine, Frame frame) {
    const JsValue object = new_object(machine.arena);
    for (const LiteralMember& member : members) {
      if (member.key) {
        const std::string_view name = to_text(machine.arena, (*member.key)(machine, frame));
        set(machine.arena, object, name, member.value(machine, frame));
      } else {
        copy_properties(machine, object, member.value(machine, frame), {});
      }
    }
    return object;
  });
}

ExpressionCode Compiler::array_literal(const Node* node) {
  return value_of(
      [items = list(node->items())](Machine& machine, Frame frame) { return items.to_array(machine, frame); });
}

ExpressionCode Compiler::key_of(const Node* access) {
  return access->is(Kind::Member) ? string_literal(access) : expression(access->key());
}

ExpressionCode Compiler::access(const Node* node) {
  const ExpressionCode object = expression(node->object());
  if (node->is(Kind::Member) && !js::array_index(node->text)) {
    return value_of([object, name = keep(node->text)](Machine& machine, Frame frame) {
      return get(machine.arena, object(machine, frame), name);
    });
  }
  return value_of([object, key = key_of(node)](Machine& machine, Frame frame) {
    const JsValue container = object(machine, frame);
    return get(machine.arena, container, key(machine, frame));
  });
}

ExpressionCode Compiler::deletion(const Node* target) {
  if (!target->is_access()) refuse(target, "deletes a variable");
  return value_of([object = expression(target->object()), key = key_of(target)](Machine& machine, Frame frame) {
    const JsValue container = object(machine, frame);
    require(container.is(Tag::Object));
    container.as_object().erase(machine.arena, to_text(machine.arena, key(machine, frame)));
    return JsValue::boolean(true);
  });
}

ExpressionCode Compiler::unary(const Node* node) {
  if (node->op == Operator::Delete) return deletion(node->operand());
  const auto apply = [this, inner = expression(node->operand())](auto operation) {
    return value_of(
        [inner, operation](Machine& machine, Frame frame) { return operation(machine.arena, inner(machine, frame)); });
  };
  switch (node->op) {
    case Operator::Not: return apply([](CallArena&, JsValue value) { return JsValue::boolean(!is_truthy(value)); });
    case Operator::Negate:
      return apply([](CallArena& arena, JsValue value) { return JsValue::number(-to_number(arena, value)); });
    case Operator::Plus:
      return apply([](CallArena& arena, JsValue value) { return JsValue::number(to_number(arena, value)); });
    case Operator::BitNot:
      return apply(
          [](CallArena& arena, JsValue value) { return JsValue::number(~js::to_int32(to_number(arena, value))); });
    case Operator::TypeOf:
      return apply([](CallArena&, JsValue value) { return JsValue::string(type_of(value), JsValue::Ascii); });
    default: return apply([](CallArena&, JsValue) { return JsValue(); });
  }
}

ExpressionCode Compiler::comparison(const Node* node, auto holds) {
  return value_of(
      [left = expression(node->left()), right = expression(node->right()), holds](Machine& machine, Frame frame) {
        const JsValue first = left(machine, frame);
        return JsValue::boolean(holds(machine.arena, first, right(machine, frame)));
      });
}

ExpressionCode Compiler::binary(const Node* node) {
  if (js::is_equality(node->op)) return equality(node);
  switch (node->op) {
    case Operator::InstanceOf: return instance_test(node);
    case Operator::Less:
      return comparison(node, [](CallArena& arena, JsValue a, JsValue b) { return compare(arena, a, b) < 0; });
    case Operator::Greater:
      return comparison(node, [](CallArena& arena, JsValue a, JsValue b) { return compare(arena, a, b) > 0; });
    case Operator::LessOrEqual:
      return comparison(node, [](CallArena& arena, JsValue a, JsValue b) { return compare(arena, a, b) <= 0; });
    case Operator::GreaterOrEqual:
      return comparison(node, [](CallArena& arena, JsValue a, JsValue b) { return compare(arena, a, b) >= 0; });
    case Operator::In: return comparison(node, [](CallArena& arena, JsValue a, JsValue b) { return has(arena, b, a); });
    default: return arithmetic(node);
  }
}

ExpressionCode Compiler::instance_test(const Node* node) {
  const std::function<bool(JsValue)> test =
      is_builtin(node->right()) ? find_class(global_path(*node->right())) : nullptr;
  if (!test) refuse(node, "uses instanceof with this class");
  return value_of([value = expression(node->left()), test](Machine& machine, Frame frame) {
    return JsValue::boolean(test(value(machine, frame)));
  });
}

ExpressionCode Compiler::equality(const Node* node) {
  if (const std::optional<ExpressionCode> by_constructor = constructor_test(node)) return *by_constructor;
  const bool strict = node->op == Operator::StrictEqual || node->op == Operator::StrictNotEqual;
  // A fold takes in values that were never copied, where two parts may be one object though their copies would not be.
  const bool may_compare_objects = !in_fold_;
  return comparison(
      node, [strict, may_compare_objects, wanted = is_affirmative(node->op)](CallArena& arena, JsValue a, JsValue b) {
        if (a.is(Tag::String) && b.is(Tag::String)) return same_bytes(a.as_string(), b.as_string()) == wanted;
        require(may_compare_objects || a.is_primitive() || b.is_primitive());
        return (strict ? strictly_equal(a, b) : loosely_equal(arena, a, b)) == wanted;
      });
}

/// `value.constructor === Array`, and its kin.
std::optional<ExpressionCode> Compiler::constructor_test(const Node* node) {
  const Node* wanted = node->right();
  if (!node->left()->is(Kind::Member, "constructor") || !wanted->is(Kind::Identifier) || !is_builtin(wanted) ||
      !find_class(wanted->text)) {
    return std::nullopt;
  }
  return value_of([subject = expression(node->left()->object()), name = keep(wanted->text),
                   same = is_affirmative(node->op)](Machine& machine, Frame frame) {
    const JsValue value = subject(machine, frame);
    for (const std::string_view own : {"constructor", "$ref"})
      require(!value.is(Tag::Object) || !has_own(machine.arena, value, JsValue::string(own)));
    return JsValue::boolean((constructor_name(value) == name) == same);
  });
}

ExpressionCode Compiler::logical(const Node* node) {
  const auto unless = [&](auto settles) {
    return value_of(
        [left = expression(node->left()), right = expression(node->right()), settles](Machine& machine, Frame frame) {
          const JsValue first = left(machine, frame);
          return settles(first) ? first : right(machine, frame);
        });
  };
  if (node->op == Operator::Or) return unless([](JsValue value) { return is_truthy(value); });
  if (node->op == Operator::And) return unless([](JsValue value) { return !is_truthy(value); });
  return unless([](JsValue value) { return !value.is_nullish(); });
}

ExpressionCode Compiler::intrinsic(const Node* node) {
  switch (node->intrinsic) {
    case Intrinsic::Rest: return ExpressionCode(current_.function->rest_slot.value());
    case Intrinsic::String:
      return value_of([part = expression(node->argument(0))](Machine& machine, Frame frame) {
        return to_string(machine.arena, part(machine, frame));
      });
    case Intrinsic::ToArray: {
      const Node* limit = node->argument(1);
      return drained(node->argument(0), limit != nullptr ? static_cast<std::size_t>(limit->number) : SIZE_MAX);
    }
    case Intrinsic::Omit:
      return value_of([operands = list(node->arguments())](Machine& machine, Frame frame) {
        return operands.pass_to(machine, frame, [&](Arguments in) {
          const JsValue rest = new_object(machine.arena);
          copy_properties(machine, rest, in[0], in.from(1));
          return rest;
        });
      });
    case Intrinsic::Method:
    case Intrinsic::Inherit:
    case Intrinsic::Inherited:
    case Intrinsic::Construct: refuse(node, "defines a class");
    default: return pass_intrinsic(node);
  }
}

}  // namespace docfold::mr::compiler
