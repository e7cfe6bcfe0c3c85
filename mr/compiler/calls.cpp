#include "mr/compiler/compiler.h"

namespace docfold::mr::compiler {
namespace {

constexpr std::pair<std::string_view, Projection> projections[] = {
    {"keys", Projection::Keys}, {"values", Projection::Values}, {"entries", Projection::Entries}};

std::span<Node* const> arguments_of(const Node* call) { return std::span(call->children).subspan(1); }

}  // namespace

Value Compiler::List::to_array(Machine& machine, Frame frame) const {
  Array* array = machine.arena.make<Array>()->continued(machine.arena, items_.size());
  for (const Item& item : items_) {
    const Value value = item.value(machine, frame);
    if (!item.spread) {
      array->push(machine.arena, value);
      continue;
    }
    Iteration iteration(value, *item.spread);
    for (Value next; !(next = iteration.next(machine.arena)).is(Tag::Unset);) array->push(machine.arena, next);
  }
  return Value::array(array);
}

Compiler::List Compiler::list(std::span<Node* const> nodes, std::size_t callback) {
  std::vector<List::Item> items;
  bool has_inlined = false;
  for (const Node* node : nodes) {
    if (node->is(Kind::Spread)) {
      const auto [subject, projection] = iterable((*node)[0]);
      items.push_back({subject, projection});
    } else if (items.size() + 1 == callback && node->is(Kind::Function) && node->text.empty() &&
               has_only_callbacks((*node)[1])) {
      items.push_back({closure(node, true)});
      has_inlined = true;
    } else {
      items.push_back({expression(node)});
    }
  }
  return List(std::move(items), has_inlined);
}

std::pair<Expression, Projection> Compiler::iterable(const Node* node) {
  for (const auto& [name, projection] : projections) {
    if (is_method_call(*node, name) && node->children.size() == 1 && !is_builtin((*node)[0]))
      return {expression((*(*node)[0])[0]), projection};
  }
  if (is_method_call(*node, "matchAll") && node->children.size() == 2) {
    return {
        value_of([text = expression((*(*node)[0])[0]), regex = expression((*node)[1])](Machine& machine, Frame frame) {
          const Value subject = text(machine, frame);
          return all_matches(machine, subject, regex(machine, frame));
        }),
        Projection::Default};
  }
  return {expression(node), Projection::Default};
}

Expression Compiler::call(const Node* node) {
  const Node* callee = (*node)[0];
  if (const std::optional<Expression> borrowed = borrowed_call(node)) return *borrowed;
  if (!is_builtin(callee)) {
    if (callee->is_access() && node->is(Kind::Call)) return method_call(node);
    return value_of([function = expression(callee), arguments = list(arguments_of(node)),
                     constructs = node->is(Kind::New)](Machine& machine, Frame frame) {
      const Value target = function(machine, frame);
      return arguments.pass_to(machine, frame, [&](Arguments in) {
        return constructs ? machine.construct(target, in) : machine.call(target, {}, in);
      });
    });
  }
  const std::string path = (node->is(Kind::New) ? "new " : "") + global_path(*callee);
  if (path == "emit" && role_ == Role::Map && node->children.size() == 3) {
    return value_of([key = expression((*node)[1]), value = expression((*node)[2])](Machine& machine, Frame frame) {
      const Value first = key(machine, frame);
      machine.emit(first, value(machine, frame));
      return Value();
    });
  }
  if (effects_.is_hopeful && prints(path.substr(0, path.find('.'))))
    return value_of([](Machine&, Frame) -> Value { bail(); });
  const Native native = find_function(path, node->children.size() == 1);
  if (native == nullptr) refuse(callee, "uses " + path);
  // An iterator is never a value here, but these take one only to read it to its end.
  std::vector<Node*> given(node->children.begin() + 1, node->children.end());
  Node drained{.kind = Kind::Intrinsic, .span = node->span, .text = "toArray"};
  if (is_one_of(path, {"Array.from", "new Set", "new Map", "Object.fromEntries"}) && !given.empty() &&
      std::ranges::any_of(std::array{"keys", "values", "entries", "matchAll"},
                          [&](const char* name) { return is_method_call(*given[0], name); })) {
    drained.children = {std::exchange(given[0], &drained)};
  }
  return value_of([native, arguments = list(given, path == "Array.from" ? 2 : 0)](Machine& machine, Frame frame) {
    return arguments.pass_to(machine, frame, [&](Arguments in) { return native(machine, {}, in); });
  });
}

Expression Compiler::method_call(const Node* node) {
  const std::string* name = property_name(*(*node)[0]);
  const Expression object = expression((*(*node)[0])[0]);
  if (name == nullptr) {  // reading a builtin method bails, so this calls only the job's own functions
    return value_of([object, key = expression((*(*node)[0])[1]), arguments = list(arguments_of(node))](Machine& machine,
                                                                                                       Frame frame) {
      const Value self = object(machine, frame);
      const Value target = get(machine.arena, self, key(machine, frame));
      return arguments.pass_to(machine, frame, [&](Arguments in) { return machine.call(target, self, in); });
    });
  }
  return invoke(node, *name, object,
                list(arguments_of(node), (*node)[0]->is(Kind::Member) ? callback_position(*name) : 0), Tag::Unset);
}

/// `Math.max.apply(null, list)`, `Array.prototype.push.apply(a, b)` and `Object.prototype.hasOwnProperty.call(a, b)`.
std::optional<Expression> Compiler::borrowed_call(const Node* node) {
  const bool applies = is_method_call(*node, "apply");
  if (!(applies ? node->children.size() == 3 : is_method_call(*node, "call") && node->children.size() >= 2))
    return std::nullopt;
  const Node* method = (*(*node)[0])[0];
  if (!method->is(Kind::Member)) return std::nullopt;
  const auto arguments = [&] {
    if (!applies) return list(arguments_of(node).subspan(1));
    const Expression array = value_of([given = expression((*node)[2])](Machine& machine, Frame frame) {
      const Value value = given(machine, frame);
      require(value.is(Tag::Array));
      return value;
    });
    return List({{array, Projection::Default}});
  };
  const Node* owner = (*method)[0];
  const Node* self = (*node)[1];
  if (is_builtin(method) && global_path(*owner) == "Math" && (self->is(Kind::Null) || is_builtin(self))) {
    const Native native = find_function(global_path(*method), false);
    if (native == nullptr) return std::nullopt;
    return value_of([native, given = arguments()](Machine& machine, Frame frame) {
      return given.pass_to(machine, frame, [&](Arguments in) { return native(machine, {}, in); });
    });
  }
  std::string path = is_builtin(owner) ? global_path(*owner) : "";
  if (owner->is(Kind::Object) && owner->children.empty()) path = "Object.prototype";
  if (path == "Object.prototype" && method->text == "toString" && node->children.size() == 2) {
    return value_of([subject = expression(self)](Machine& machine, Frame frame) {
      const Value value = subject(machine, frame);
      require(!value.is(Tag::Object) || !has_own(machine.arena, value, Value::string("$ref")));  // it may be a DBRef
      const std::string_view name = value.is(Tag::Null)  ? "Null"
                                    : value.is_nullish() ? "Undefined"
                                                         : constructor_name(value);
      return copy_string(machine.arena, "[object " + std::string(name) + "]");
    });
  }
  const bool of_array = path == "Array.prototype" || (owner->is(Kind::Array) && owner->children.empty()) ||
                        (same_expression(owner, self) && !js::contains(owner, [](const Node& inner) {
                           return !inner.is(Kind::Identifier) && !inner.is(Kind::Member);
                         }));
  if (!of_array && path != "Object.prototype") return std::nullopt;
  const Expression object = expression(self);
  return invoke(node, method->text, object, arguments(), of_array ? Tag::Array : Tag::Object);
}

/// `required` is Unset for an ordinary call. For a borrowed method it is the only kind of object that will do.
Expression Compiler::invoke(const Node* at, const std::string& name, Expression object, List arguments, Tag required) {
  const std::optional<Method> known = find_method(name);
  if (!known && !own_methods_.contains(name)) refuse(at, "calls the method " + name);
  return value_of([object, method = known.value_or(Method()), name = keep(name), arguments = std::move(arguments),
                   required](Machine& machine, Frame frame) {
    const Value self = object(machine, frame);
    require(required == Tag::Unset || self.is(required));
    const Value own = self.is(Tag::Object) && required == Tag::Unset ? self.as_object().find(machine.arena, name)
                                                                     : Value::of(Tag::Unset);
    return arguments.pass_to(machine, frame, [&](Arguments in) {
      if (!own.is(Tag::Unset)) return require(!arguments.has_inlined()), machine.call(own, self, in);
      require(!self.is(Tag::Object) || required == Tag::Object || self.as_object().is_ordinary());
      if (const Native native = method[static_cast<std::size_t>(self.tag())]) return native(machine, self, in);
      require(self.is(Tag::Bson));
      return call_bson_member(machine.arena, self, name, false, in);
    });
  });
}

}  // namespace docfold::mr::compiler
