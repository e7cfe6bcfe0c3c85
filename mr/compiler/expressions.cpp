#include "lib/js/standard/number.h"
#include "lib/js/standard/regex/pattern.h"
#include "mr/compiler/compiler.h"

namespace docfold::mr::compiler {
namespace {

/// Defines the source's own properties on the target, but for the names that are omitted.
void copy_properties(Machine& machine, Value target, Value source, Arguments omitted) {
  if (source.is_nullish()) return;
  for (const Value& name : items_of(machine, keys_of(machine.arena, source))) {
    const auto is_it = [&](Value other) { return to_text(machine.arena, other) == name.as_string(); };
    if (std::ranges::none_of(omitted, is_it)) set(machine.arena, target, name, get(machine.arena, source, name));
  }
}

/// While a fold takes in a value that was never copied, two of its parts may be one object where the copies would not.
void require_comparable(const Machine& machine, Value left, Value right) {
  require(machine.folder == nullptr || left.is_primitive() || right.is_primitive());
}

}  // namespace

Expression Compiler::expression(const Node* node) {
  switch (node->kind) {
    case Kind::Number: return constant(Value::number(node->number));
    case Kind::True:
    case Kind::False: return constant(Value::boolean(node->is(Kind::True)));
    case Kind::Null: return constant(Value::null());
    case Kind::Undefined:
      return node->text.empty() ? constant({}) : (refuse(node, "leaves a hole in an array"), Expression());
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
    case Kind::Conditional:
      return value_of(
          [test = expression((*node)[0]), yes = expression((*node)[1]), no = expression((*node)[2])](
              Machine& machine, Frame frame) { return (is_truthy(test(machine, frame)) ? yes : no)(machine, frame); });
    case Kind::Sequence: {
      std::vector<Expression> operands;
      for (const Node* operand : node->children) operands.push_back(expression(operand));
      return value_of([operands](Machine& machine, Frame frame) {
        Value last;
        for (const Expression& operand : operands) last = operand(machine, frame);
        return last;
      });
    }
    default: refuse(node, "uses syntax that is not compiled");
  }
}

Expression Compiler::string_literal(const Node* node) {
  if (!is_utf8(node->text)) refuse(node, "has a string with half of a surrogate pair");
  return constant(Value::string(keep(node->text)));
}

Expression Compiler::regex_literal(const Node* node) {
  const auto pattern = std::make_shared<js::regex::Pattern>(node->text, (*node)[0]->text);
  return value_of(
      [pattern](Machine& machine, Frame) { return Value::regex(machine.arena.make<Regex>(pattern.get())); });
}

Expression Compiler::object_literal(const Node* node) {
  struct Member {
    std::string_view name;
    std::optional<Expression> key;
    Expression value;
  };
  std::vector<Member> members;
  Names names;
  bool is_fixed = true;
  for (const Node* member : node->children) {
    if (member->is(Kind::Spread)) {
      members.push_back({{}, std::nullopt, expression((*member)[0])});
      is_fixed = false;
      continue;
    }
    if (!member->text.empty()) refuse(member, "defines a getter or a setter");
    const Node* key = (*member)[0];
    is_fixed &= key->is(Kind::String) && key->text != "__proto__" && key->text.find('\0') == std::string::npos &&
                !js::array_index(key->text) && names.insert(key->text).second;
    members.push_back({keep(key->text), expression(key), expression((*member)[1])});
  }
  if (is_fixed) {
    return value_of([members](Machine& machine, Frame frame) {
      auto* properties = machine.arena.make_array<Property>(members.size());
      for (Property* next = properties; const Member& member : members) {
        next->name = member.name;
        next++->value = member.value(machine, frame);
      }
      return Value::object(machine.arena.make<Object>(properties, static_cast<std::uint32_t>(members.size())));
    });
  }
  return value_of([members](Machine& machine, Frame frame) {
    const Value object = new_object(machine.arena);
    for (const Member& member : members) {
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

Expression Compiler::array_literal(const Node* node) {
  return value_of(
      [items = list(node->children)](Machine& machine, Frame frame) { return items.to_array(machine, frame); });
}

Expression Compiler::access(const Node* node) {
  const Expression object = expression((*node)[0]);
  if (node->is(Kind::Member) && !js::array_index(node->text)) {
    return value_of([object, name = keep(node->text)](Machine& machine, Frame frame) {
      return get(machine.arena, object(machine, frame), name);
    });
  }
  const Expression key = node->is(Kind::Member) ? string_literal(node) : expression((*node)[1]);
  return value_of([object, key](Machine& machine, Frame frame) {
    const Value container = object(machine, frame);
    return get(machine.arena, container, key(machine, frame));
  });
}

Expression Compiler::unary(const Node* node) {
  const Node* operand = (*node)[0];
  if (node->text == "delete") {
    if (!operand->is_access()) refuse(node, "deletes a variable");
    const Expression key = operand->is(Kind::Member) ? string_literal(operand) : expression((*operand)[1]);
    return value_of([object = expression((*operand)[0]), key](Machine& machine, Frame frame) {
      const Value container = object(machine, frame);
      require(container.is(Tag::Object));
      container.as_object().erase(machine.arena, to_text(machine.arena, key(machine, frame)));
      return Value::boolean(true);
    });
  }
  const auto apply = [this, inner = expression(operand)](auto operation) {
    return value_of(
        [inner, operation](Machine& machine, Frame frame) { return operation(machine.arena, inner(machine, frame)); });
  };
  if (node->text == "!") return apply([](Arena&, Value value) { return Value::boolean(!is_truthy(value)); });
  if (node->text == "-")
    return apply([](Arena& arena, Value value) { return Value::number(-to_number(arena, value)); });
  if (node->text == "+") return apply([](Arena& arena, Value value) { return Value::number(to_number(arena, value)); });
  if (node->text == "~")
    return apply([](Arena& arena, Value value) { return Value::number(~js::to_int32(to_number(arena, value))); });
  if (node->text == "typeof")
    return apply([](Arena&, Value value) { return Value::string(type_of(value), Value::Ascii); });
  return apply([](Arena&, Value) { return Value(); });
}

Expression Compiler::binary(const Node* node) {
  const std::string& name = node->text;
  if (name == "instanceof") {
    const std::function<bool(Value)> test = is_builtin((*node)[1]) ? find_class(global_path(*(*node)[1])) : nullptr;
    if (!test) refuse(node, "uses instanceof with this class");
    return value_of([value = expression((*node)[0]), test](Machine& machine, Frame frame) {
      return Value::boolean(test(value(machine, frame)));
    });
  }
  const auto test = [&](auto holds) {
    return value_of(
        [left = expression((*node)[0]), right = expression((*node)[1]), holds](Machine& machine, Frame frame) {
          const Value first = left(machine, frame);
          return Value::boolean(holds(machine, first, right(machine, frame)));
        });
  };
  if (name == "<") return test([](Machine& machine, Value a, Value b) { return compare(machine.arena, a, b) < 0; });
  if (name == ">") return test([](Machine& machine, Value a, Value b) { return compare(machine.arena, a, b) > 0; });
  if (name == "<=") return test([](Machine& machine, Value a, Value b) { return compare(machine.arena, a, b) <= 0; });
  if (name == ">=") return test([](Machine& machine, Value a, Value b) { return compare(machine.arena, a, b) >= 0; });
  if (name == "in") return test([](Machine& machine, Value a, Value b) { return has(machine.arena, b, a); });
  if (!name.ends_with('=')) return arithmetic(node);
  if (const std::optional<Expression> by_constructor = constructor_test(node)) return *by_constructor;
  return test([strict = name.size() == 3, wanted = name[0] == '='](Machine& machine, Value a, Value b) {
    require_comparable(machine, a, b);
    return (strict ? strictly_equal(a, b) : loosely_equal(machine.arena, a, b)) == wanted;
  });
}

/// `value.constructor === Array`, and its kin.
std::optional<Expression> Compiler::constructor_test(const Node* node) {
  const Node* wanted = (*node)[1];
  if (!(*node)[0]->is(Kind::Member, "constructor") || !wanted->is(Kind::Identifier) || !is_builtin(wanted) ||
      !is_one_of(wanted->text, {"Object", "Array", "String", "Number", "Boolean", "Date"})) {
    return std::nullopt;
  }
  return value_of([subject = expression((*(*node)[0])[0]), name = keep(wanted->text), same = node->text[0] == '='](
                      Machine& machine, Frame frame) {
    const Value value = subject(machine, frame);
    for (const std::string_view own : {"constructor", "$ref"})
      require(!value.is(Tag::Object) || !has_own(machine.arena, value, Value::string(own)));
    return Value::boolean((constructor_name(value) == name) == same);
  });
}

Expression Compiler::logical(const Node* node) {
  const auto unless = [&](auto settles) {
    return value_of(
        [left = expression((*node)[0]), right = expression((*node)[1]), settles](Machine& machine, Frame frame) {
          const Value first = left(machine, frame);
          return settles(first) ? first : right(machine, frame);
        });
  };
  if (node->text == "||") return unless([](Value value) { return is_truthy(value); });
  if (node->text == "&&") return unless([](Value value) { return !is_truthy(value); });
  return unless([](Value value) { return !value.is_nullish(); });
}

Expression Compiler::intrinsic(const Node* node) {
  if (node->text == "rest") return Expression(current_.function->rest_slot.value());
  if (node->text == "string") {
    return value_of([part = expression((*node)[0])](Machine& machine, Frame frame) {
      return to_string(machine.arena, part(machine, frame));
    });
  }
  if (node->text == "toArray") {
    const std::size_t limit = node->children.size() > 1 ? static_cast<std::size_t>((*node)[1]->number) : SIZE_MAX;
    return value_of([source = iterable((*node)[0]), limit](Machine& machine, Frame frame) {
      const Value subject = source.first(machine, frame);
      return subject.is(Tag::Array) && source.second == Projection::Default
                 ? subject
                 : collect(machine, subject, source.second, limit);
    });
  }
  if (node->text == "omit") {
    return value_of([operands = list(node->children)](Machine& machine, Frame frame) {
      return operands.pass_to(machine, frame, [&](Arguments in) {
        const Value rest = new_object(machine.arena);
        copy_properties(machine, rest, in[0], in.from(1));
        return rest;
      });
    });
  }
  return pass_intrinsic(node);
}

}  // namespace docfold::mr::compiler
