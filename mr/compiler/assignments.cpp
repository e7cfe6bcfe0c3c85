// Arithmetic, and the assignments that are built on it.
#include "lib/js/standard/math.h"
#include "lib/js/standard/number.h"
#include "mr/compiler/compiler.h"

namespace docfold::mr::compiler {
namespace {

double remainder(double a, double b) {
  constexpr double exact = 0x1p53;
  if (a > 0 && a < exact && b >= 1 && b < exact) {  // fmod is slow, and operands are mostly whole
    const auto whole_a = static_cast<std::int64_t>(a);
    const auto whole_b = static_cast<std::int64_t>(b);
    if (static_cast<double>(whole_a) == a && static_cast<double>(whole_b) == b)
      return static_cast<double>(whole_a % whole_b);
  }
  return std::fmod(a, b);
}

std::uint32_t bits(double number) { return static_cast<std::uint32_t>(js::to_int32(number)); }
double as_signed(std::uint32_t bits) { return static_cast<std::int32_t>(bits); }

constexpr std::pair<std::string_view, double (*)(double, double)> rarer_operators[] = {
    {"%", remainder},
    {"**", js::power},
    {"&", [](double a, double b) { return as_signed(bits(a) & bits(b)); }},
    {"|", [](double a, double b) { return as_signed(bits(a) | bits(b)); }},
    {"^", [](double a, double b) { return as_signed(bits(a) ^ bits(b)); }},
    {"<<", [](double a, double b) { return as_signed(bits(a) << (bits(b) & 31)); }},
    {">>", [](double a, double b) -> double { return js::to_int32(a) >> (bits(b) & 31); }},
    {">>>", [](double a, double b) -> double { return bits(a) >> (bits(b) & 31); }},
};

auto on_numbers(auto operation) {
  return [operation](Arena& arena, Value a, Value b) {
    return Value::number(operation(to_number(arena, a), to_number(arena, b)));
  };
}

}  // namespace

template <class Use>
Expression Compiler::with_arithmetic(std::string_view name, const Use& use) {
  if (name == "+") return use([](Arena& arena, Value a, Value b) { return add(arena, a, b); });
  if (name == "-") return use(on_numbers(std::minus()));
  if (name == "*") return use(on_numbers(std::multiplies()));
  if (name == "/") return use(on_numbers(std::divides()));
  return use(on_numbers(
      std::ranges::find_if(rarer_operators, [name](const auto& entry) { return entry.first == name; })->second));
}

Expression Compiler::arithmetic(const Node* node) {
  return with_arithmetic(node->text, [&](auto operation) {
    return value_of(
        [left = expression((*node)[0]), right = expression((*node)[1]), operation](Machine& machine, Frame frame) {
          const Value first = left(machine, frame);
          return operation(machine.arena, first, right(machine, frame));
        });
  });
}

Compiler::Variable Compiler::assignable(const Node* target, Variable place) {
  if (!target->is(Kind::Identifier)) return place;
  const js::Binding::Kind kind = target->binding->kind;
  if (kind == js::Binding::Kind::Const || kind == js::Binding::Kind::OwnName || target->checked ||
      (place.global && (current_.node->strict || !effects_.scratch.contains(target->text)))) {
    refuse(target, "makes an assignment to " + target->text + " that may fail");
  }
  return place;
}

template <class Change>
Expression Compiler::modify(const Node* target, bool gives_old, Change change) {
  const auto finish = [gives_old](Machine& machine, Value old_value, Value new_value) {
    return gives_old ? Value::number(to_number(machine.arena, old_value)) : new_value;
  };
  if (const std::optional<Variable> found = variable(target)) {
    return value_of([place = assignable(target, *found), change, finish](Machine& machine, Frame frame) {
      const Value old_value = place(machine, frame);
      const Value new_value = change(machine, frame, old_value);
      place(machine, frame) = new_value;
      return finish(machine, old_value, new_value);
    });
  }
  const auto on_property = [&](auto key) {
    return value_of([object = expression((*target)[0]), key, change, finish](Machine& machine, Frame frame) {
      const Value container = object(machine, frame);
      const auto name = key(machine, frame);
      const Value old_value = get(machine.arena, container, name);
      const Value new_value = change(machine, frame, old_value);
      set(machine.arena, container, name, new_value);
      return finish(machine, old_value, new_value);
    });
  };
  if (target->is(Kind::Index)) return on_property(expression((*target)[1]));
  return on_property([name = keep(target->text)](Machine&, Frame) { return name; });
}

Expression Compiler::assignment(const Node* node) {
  const Node* target = (*node)[0];
  const Expression source = expression((*node)[1]);
  if (node->text != "=") {
    return with_arithmetic(std::string_view(node->text).substr(0, node->text.size() - 1), [&](auto operation) {
      return modify(target, false, [source, operation](Machine& machine, Frame frame, Value old_value) {
        return operation(machine.arena, old_value, source(machine, frame));
      });
    });
  }
  if (const std::optional<Variable> found = variable(target)) {
    return value_of([place = assignable(target, *found), source](Machine& machine, Frame frame) {
      const Value value = source(machine, frame);
      return place(machine, frame) = value;
    });
  }
  const Expression key = target->is(Kind::Member) ? string_literal(target) : expression((*target)[1]);
  return value_of([object = expression((*target)[0]), key, source](Machine& machine, Frame frame) {
    const Value container = object(machine, frame);
    const Value name = key(machine, frame);
    const Value value = source(machine, frame);
    set(machine.arena, container, name, value);
    return value;
  });
}

Expression Compiler::update(const Node* node) {
  return modify((*node)[0], !node->prefix,
                [step = node->text == "++" ? 1 : -1](Machine& machine, Frame, Value old_value) {
                  return Value::number(to_number(machine.arena, old_value) + step);
                });
}

}  // namespace docfold::mr::compiler
