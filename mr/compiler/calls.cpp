#include "mr/compiler/compiler.h"

namespace docfold::mr::compiler {
namespace {

constexpr std::pair<std::string_view, IterationPart> projections[] = {
    {"keys", IterationPart::Keys}, {"values", IterationPart::Values}, {"entries", IterationPart::Entries}};

}  // namespace

JsValue Compiler::List::to_array(Machine& machine, Frame frame) const {
  Array* array = machine.arena.make<Array>()->continued(machine.arena, items_.size());
  for (const ListItem& item : items_) {
    const JsValue value = item.value(machine, frame);
    if (!item.spread) {
      array->push(machine.arena, value);
      continue;
    }
    Iteration iteration(value, *item.spread);
    for (JsValue next; !(next = iteration.next(machine.arena)).is(Tag::Unset);) array->push(machine.arena, next);
  }
  return JsValue::array(array);
}

Compiler::List Compiler::list(Nodes nodes, Traits callee) {
  std::vector<List::ListItem> items;
  bool has_inlined = false;
  for (const Node* node : nodes) {
    const bool is_iterator = node->is(Kind::Call) && effects_.traits_of(*node->callee()).has_any(ReturnsIterator);
    if (node->is(Kind::Spread)) {
      const auto [subject, part] = iterable(node->operand());
      items.push_back({subject, part});
    } else if (callee.calls_argument(items.size()) && is_anonymous_function(node) && has_only_callbacks(node->body())) {
      items.push_back({closure(node, true)});
      has_inlined = true;
    } else if (items.empty() && is_iterator && callee.has_any(Drains)) {
      items.push_back({drained(node, SIZE_MAX)});  // an iterator is never a value here
    } else {
      items.push_back({expression(node)});
    }
  }
  return List(std::move(items), has_inlined);
}

std::pair<ExpressionCode, IterationPart> Compiler::iterable(const Node* node) {
  for (const auto& [name, part] : projections) {
    if (is_method_call(*node, name, 0) && !is_builtin(node->callee()))
      return {expression(node->callee()->object()), part};
  }
  if (!is_method_call(*node, "matchAll", 1)) return {expression(node), IterationPart::Default};
  const ExpressionCode matches = value_of([text = expression(node->callee()->object()),
                                           regex = expression(node->argument(0))](Machine& machine, Frame frame) {
    const JsValue subject = text(machine, frame);
    return all_matches(machine, subject, regex(machine, frame));
  });
  return {matches, IterationPart::Default};
}

/// An array of an iterable's items. An array gives itself.
ExpressionCode Compiler::drained(const Node* iterator, std::size_t limit) {
  return value_of([source = iterable(iterator), limit](Machine& machine, Frame frame) {
    const JsValue subject = source.first(machine, frame);
    if (subject.is(Tag::Array) && source.second == IterationPart::Default) return subject;
    return collect(machine, subject, source.second, limit);
  });
}

ExpressionCode Compiler::call(const Node* node) {
  const Node* callee = node->callee();
  if (const std::optional<ExpressionCode> borrowed = borrowed_call(node)) return *borrowed;
  if (is_builtin(callee)) return builtin_call(node);
  if (callee->is_access() && node->is(Kind::Call)) return method_call(node);
  return value_of([function = expression(callee), arguments = list(node->arguments()),
                   constructs = node->is(Kind::New)](Machine& machine, Frame frame) {
    const JsValue target = function(machine, frame);
    return arguments.pass_to(machine, frame, [&](Arguments in) {
      return constructs ? machine.construct(target, in) : machine.call(target, {}, in);
    });
  });
}

ExpressionCode Compiler::builtin_call(const Node* node) {
  const std::string path = (node->is(Kind::New) ? "new " : "") + global_path(*node->callee());
  const bool spreads =
      std::ranges::any_of(node->arguments(), [](const Node* given) { return given->is(Kind::Spread); });
  if (path == "emit" && role_ == Role::Map && node->arguments().size() == 2 && !spreads) return emit(node);
  const Traits traits = effects_.traits_of(*node->callee());
  if (effects_.is_speculative && traits.has_any(Prints)) return value_of([](Machine&, Frame) -> JsValue { bail(); });
  const Native native = find_function(path, node->arguments().empty());
  if (native == nullptr) refuse(node->callee(), "uses " + path);
  return value_of([native, arguments = list(node->arguments(), traits)](Machine& machine, Frame frame) {
    return arguments.pass_to(machine, frame, [&](Arguments in) { return native(machine, {}, in); });
  });
}

ExpressionCode Compiler::method_call(const Node* node) {
  const Node* callee = node->callee();
  const ExpressionCode object = expression(callee->object());
  if (const std::string* name = property_name(*callee)) {
    const Traits traits = callee->is(Kind::Member) ? Traits::of_member(*name) : Traits::unknown();
    return invoke(node, *name, object, list(node->arguments(), traits), Tag::Unset);
  }
  // Reading a builtin method bails, so this calls only the job's own functions.
  return value_of(
      [object, key = expression(callee->key()), arguments = list(node->arguments())](Machine& machine, Frame frame) {
        const JsValue self = object(machine, frame);
        const JsValue target = get(machine.arena, self, key(machine, frame));
        return arguments.pass_to(machine, frame, [&](Arguments in) { return machine.call(target, self, in); });
      });
}

/// The arguments that `call` or `apply` passes on.
Compiler::List Compiler::forwarded_arguments(const Node* node) {
  if (is_method_call(*node, "call")) return list(node->arguments().subspan(1));
  const ExpressionCode array = value_of([given = expression(node->argument(1))](Machine& machine, Frame frame) {
    const JsValue value = given(machine, frame);
    require(value.is(Tag::Array));
    return value;
  });
  return List({{array, IterationPart::Default}});
}

/// `Object.prototype.toString.call(value)`
ExpressionCode Compiler::type_tag(const Node* subject) {
  return value_of([code = expression(subject)](Machine& machine, Frame frame) {
    const JsValue value = code(machine, frame);
    require(!value.is(Tag::Object) || !has_own(machine.arena, value, JsValue::string("$ref")));  // it may be a DBRef
    if (value.is_nullish()) return JsValue::string(value.is(Tag::Null) ? "[object Null]" : "[object Undefined]");
    return copy_string(machine.arena, "[object " + std::string(constructor_name(value)) + "]");
  });
}

/// `Math.max.apply(null, list)`, `Array.prototype.push.apply(a, b)` and `Object.prototype.hasOwnProperty.call(a, b)`.
std::optional<ExpressionCode> Compiler::borrowed_call(const Node* node) {
  const bool forwards =
      is_method_call(*node, "apply", 2) || (is_method_call(*node, "call") && !node->arguments().empty());
  if (!forwards || !node->callee()->object()->is(Kind::Member)) return std::nullopt;
  const Node* method = node->callee()->object();
  const Node* owner = method->object();
  const Node* self = node->argument(0);
  const std::string path = is_builtin(owner) ? global_path(*owner) : "";
  if (path == "Math" && (self->is(Kind::Null) || is_builtin(self))) {
    const Native native = find_function(global_path(*method), false);
    if (native == nullptr) return std::nullopt;
    return value_of([native, given = forwarded_arguments(node)](Machine& machine, Frame frame) {
      return given.pass_to(machine, frame, [&](Arguments in) { return native(machine, {}, in); });
    });
  }
  const bool of_object = path == "Object.prototype" || (owner->is(Kind::Object) && owner->members().empty());
  if (of_object && method->text == "toString" && node->arguments().size() == 1) return type_tag(self);
  const auto is_computed = [](const Node& inner) { return !inner.is(Kind::Identifier) && !inner.is(Kind::Member); };
  const bool of_array = path == "Array.prototype" || (owner->is(Kind::Array) && owner->items().empty()) ||
                        (same_expression(owner, self) && !js::contains(owner, is_computed));
  if (!of_array && !of_object) return std::nullopt;
  const ExpressionCode object = expression(self);
  return invoke(node, method->text, object, forwarded_arguments(node), of_array ? Tag::Array : Tag::Object);
}

/// `required` is Unset for an ordinary call. For a borrowed method it is the only kind of object that will do.
ExpressionCode Compiler::invoke(const Node* at, const std::string& name, ExpressionCode object, List arguments,
                                Tag required) {
  const std::optional<Method> known = find_method(name);
  if (!known && !own_methods_.contains(name)) refuse(at, "calls the method " + name);
  return value_of([object, method = known.value_or(Method()), name = keep(name), arguments = std::move(arguments),
                   required](Machine& machine, Frame frame) {
    const JsValue self = object(machine, frame);
    require(required == Tag::Unset || self.is(required));
    const JsValue own = self.is(Tag::Object) && required == Tag::Unset ? self.as_object().find(machine.arena, name)
                                                                       : JsValue::of(Tag::Unset);
    return arguments.pass_to(machine, frame, [&](Arguments in) {
      if (!own.is(Tag::Unset)) {
        require(!arguments.has_inlined());
        return machine.call(own, self, in);
      }
      require(!self.is(Tag::Object) || required == Tag::Object || self.as_object().is_ordinary());
      if (const Native native = method[static_cast<std::size_t>(self.tag())]) return native(machine, self, in);
      require(self.is(Tag::Bson));
      return call_bson_member(machine.arena, self, name, false, in);
    });
  });
}

}  // namespace docfold::mr::compiler
