// All lanes run a statement before any runs the next. A branch runs for the lanes that take it, and a loop goes round
// until its last lane has left, with each round's lanes on the same item of their own arrays. Nothing here has an
// effect beyond variables and yields, so nothing can tell that from running the lanes one by one.
#include "mr/batch/batch_run.h"

#include <algorithm>

#include "mr/batch/classes.h"
#include "mr/batch/navigation.h"
#include "mr/runtime/operators.h"

namespace docfold::mr::batch {
namespace {

/// A loop that goes on for longer has few lanes left, or never ends.
constexpr std::size_t most_rounds = 4096;

Vector undefined(Lanes lanes) { return Vector::of_constant({}, lanes.size()); }

}  // namespace

std::vector<Yield> BatchRun::run(const Vector& inputs) {
  variables_.clear();
  breaks_.clear();
  continues_.clear();
  results_.clear();
  yields_.clear();
  rounds_ = 0;
  kernels_.start(inputs.size);
  inputs_ = {space_.counting(inputs.size), inputs};

  for (const Node* root : plan_.roots) {
    if (root->is(Kind::Pass)) assign(*root->variable(), inputs_);
    if (root->is(Kind::Function) && !root->parameters().empty()) assign(*root->parameters().front(), inputs_);
    body(*root, inputs_.lanes);
  }
  return std::move(yields_);
}

// Variables.

void BatchRun::enter(const Node& scope) {
  for (const Binding* variable : scope.declares) variables_.erase(variable);
}

/// It is an Unset constant if the variable may not be read yet.
Vector BatchRun::read(const Binding& variable, Lanes lanes) {
  Pieces& pieces = variables_[&variable];
  if (pieces.empty() || pieces.front().lanes.size() < inputs_.lanes.size()) {
    const JsValue initial = variable.is_lexical() || variable.is_global() ? JsValue::of(Tag::Unset) : JsValue();
    pieces.insert(pieces.begin(), {inputs_.lanes, Vector::of_constant(initial, inputs_.lanes.size())});
  }
  return resolve(space_, pieces, lanes);
}

void BatchRun::assign(const Node& identifier, Piece piece) {
  Pieces& pieces = variables_[identifier.binding];
  while (!pieces.empty() && std::ranges::equal(pieces.back().lanes, piece.lanes)) pieces.pop_back();
  pieces.push_back(piece);
}

// Statements.

Lanes BatchRun::statements(Nodes list, Lanes lanes) {
  while (!list.empty() && !lanes.empty()) {
    const auto found = plan_.kernel_of.find(list.front());
    if (found != plan_.kernel_of.end()) {
      kernel(found->second, lanes);
      list = list.subspan(plan_.kernels[found->second].statements.size());
    } else {
      lanes = statement(*list.front(), lanes);
      list = list.subspan(1);
    }
  }
  return lanes;
}

Lanes BatchRun::statement(const Node& node, Lanes lanes) {
  enter(node);
  switch (node.kind) {
    case Kind::Block: return statements(node.statements(), lanes);
    case Kind::Expression: expression(*node.expression(), lanes); return lanes;
    case Kind::Declare: return declaration(node, lanes);
    case Kind::If: return if_statement(node, lanes);
    case Kind::For:
    case Kind::DoWhile: return loop(node, lanes);
    case Kind::ForIn:
    case Kind::ForOf: return iteration(node, lanes);
    case Kind::Switch: return switch_statement(node, lanes);
    case Kind::Try: return body(node, lanes);  // nothing compiled throws
    case Kind::Labeled: return land(breaks_, node, body(node, lanes));
    case Kind::Break: return jump(breaks_, node.jump_target, lanes);
    case Kind::Continue: return jump(continues_, node.jump_target, lanes);
    case Kind::Return: {
      const Vector result = node.expression() != nullptr ? expression(*node.expression(), lanes) : undefined(lanes);
      results_.push_back({lanes, result});
      return {};
    }
    default: bail();
  }
}

Lanes BatchRun::body(const Node& owner, Lanes lanes) { return statements(owner.part_as_list(owner.body()), lanes); }

Lanes BatchRun::jump(Jumps& jumps, const Node* target, Lanes lanes) {
  jumps[target] = unite(space_, jumps[target], lanes);
  return {};
}

Lanes BatchRun::land(Jumps& jumps, const Node& target, Lanes others) {
  const auto landing = jumps.extract(&target);
  return landing.empty() ? others : unite(space_, others, landing.mapped());
}

Lanes BatchRun::rejoin(Lanes before, std::span<const Lanes> parts) {
  std::size_t count = 0;
  for (const Lanes part : parts) count += part.size();
  if (count == before.size()) return before;
  Lanes all;
  for (auto part = parts.rbegin(); part != parts.rend(); ++part) all = unite(space_, all, *part);
  return all;
}

Lanes BatchRun::declaration(const Node& node, Lanes lanes) {
  for (const Node* declarator : node.declarators()) {
    if (declarator->value() != nullptr) {
      assign(*declarator->target(), {lanes, expression(*declarator->value(), lanes)});
    } else if (!node.is(js::Keyword::Var)) {
      assign(*declarator->target(), {lanes, undefined(lanes)});
    }
  }
  return lanes;
}

Lanes BatchRun::if_statement(const Node& node, Lanes lanes) {
  const Lanes yes = where(*node.test(), true, lanes);
  const Lanes after_yes = statements(node.part_as_list(node.consequent()), yes);
  if (node.alternate() == nullptr && after_yes.size() == yes.size()) return lanes;
  const Lanes after_no = statements(node.part_as_list(node.alternate()), without(space_, lanes, yes));
  return rejoin(lanes, std::array{after_yes, after_no});
}

Lanes BatchRun::loop(const Node& node, Lanes lanes) {
  const bool is_for = node.is(Kind::For);
  Lanes running = is_for ? statements(node.part_as_list(node.start()), lanes) : lanes;
  const bool may_jump_out = js::contains(node.body(), [&node](const Node& inner) {
    return inner.is(Kind::Return) || (inner.jump_target != nullptr && inner.jump_target != &node);
  });
  std::vector<Lanes> finished;
  for (bool tests = is_for; !running.empty(); tests = true) {
    require(++rounds_ < most_rounds);
    kernels_.tick();
    const Lanes entering = tests && node.test() != nullptr ? where(*node.test(), true, running) : running;
    if (may_jump_out) finished.push_back(without(space_, running, entering));
    running = land(continues_, node, body(node, entering));
    if (is_for && node.step() != nullptr && !running.empty()) expression(*node.step(), running);
  }
  finished.push_back(land(breaks_, node, {}));
  return may_jump_out ? rejoin(lanes, finished) : lanes;
}

Lanes BatchRun::iteration(const Node& node, Lanes lanes) {
  const Pieces rounds = node.is(Kind::ForIn) ? names_of(space_, {lanes, expression(*node.subject(), lanes)})
                                             : items(*node.subject(), lanes);
  Lanes gone;
  for (const Piece& round : rounds) {
    require(++rounds_ < most_rounds);
    const Lanes entering = without(space_, round.lanes, gone);
    if (entering.empty()) continue;
    assign(*node.variable(), {entering, resolve(space_, {&round, 1}, entering)});
    const Lanes staying = land(continues_, node, body(node, entering));
    if (staying.size() < entering.size()) gone = unite(space_, gone, without(space_, entering, staying));
  }
  return land(breaks_, node, without(space_, lanes, gone));
}

Lanes BatchRun::switch_statement(const Node& node, Lanes lanes) {
  expression(*node.subject(), lanes);
  Lanes unmatched = lanes;
  std::vector<Lanes> matched;
  for (const Node* clause : node.cases()) {
    matched.push_back(clause->test() != nullptr ? where(*plan_.spelt_out.at(clause), true, unmatched) : Lanes());
    unmatched = without(space_, unmatched, matched.back());
  }
  Lanes running;
  for (std::size_t i = 0; const Node* clause : node.cases()) {
    const Lanes entering = clause->test() != nullptr ? matched[i] : std::exchange(unmatched, {});
    running = statements(clause->statements(), unite(space_, running, entering));
    ++i;
  }
  return rejoin(lanes, std::array{running, unmatched, land(breaks_, node, {})});
}

// Expressions.

Vector BatchRun::expression(const Node& node, Lanes lanes) {
  assert(!lanes.empty());
  if (const auto found = plan_.kernel_of.find(&node); found != plan_.kernel_of.end())
    return kernel(found->second, lanes);
  switch (node.kind) {
    case Kind::This: return resolve(space_, {&inputs_, 1}, lanes);
    case Kind::Identifier: {
      const Vector values = read(*node.binding, lanes);
      require(!values.constant.is(Tag::Unset));
      return values;
    }
    case Kind::Assign:
    case Kind::Update: return assignment(node, lanes);
    case Kind::Conditional: return choice(node, lanes);
    case Kind::Logical: return logical(node, lanes);
    case Kind::Object:
    case Kind::Array: return literal(node, lanes);
    case Kind::Call: return call(node, lanes);
    case Kind::Accumulate: return yield(node.key(), *node.operand(), node.number, lanes);
    default: {
      Vector last;
      for (const Node* item : node.items()) last = expression(*item, lanes);
      return last;
    }
  }
}

Vector BatchRun::kernel(std::size_t number, Lanes lanes) {
  const Kernel& planned = plan_.kernels[number];
  std::vector<Vector> given;
  for (const KernelInput& input : planned.inputs) given.push_back(expression(*input.mentions.front(), lanes));
  for (const Node* identifier : planned.read) given.push_back(read(*identifier->binding, lanes));
  const std::vector<Vector> results = kernels_.run(number, std::move(given), lanes.size());
  for (std::size_t i = 0; i < planned.written.size(); ++i)
    variables_[planned.written[i]->binding].push_back({lanes, results[1 + i]});
  return results.front();
}

Vector BatchRun::assignment(const Node& node, Lanes lanes) {
  const Node& source = node.is_plain_assignment() ? *node.value() : *plan_.spelt_out.at(&node);
  const Vector values = expression(source, lanes);
  const Vector result = node.is(Kind::Update) && !node.prefix ? expression(*source.left(), lanes) : values;
  assign(*node.target(), {lanes, values});
  return result;
}

Lanes BatchRun::where(const Piece& values, const auto& holds) {
  const Vector& tested = values.values;
  CallArena& arena = space_.arena();
  if (tested.is(Vector::Form::Constant) || tested.is_literal())
    return holds(tested.at(arena, 0)) ? values.lanes : Lanes();
  const bool is_coded = tested.is(Vector::Form::Coded) && tested.entries.size() <= tested.size;
  const std::optional<Classes> classes = is_coded ? Classes{tested.slots(), tested.entries.size()}
                                         : tested.is(Vector::Form::Slots)
                                             ? classify(space_, tested, {.at_surface = true})
                                             : std::nullopt;
  if (!classes) return filter(space_, values.lanes, [&](std::size_t place) { return holds(tested.at(arena, place)); });
  bool* verdicts = space_.make<bool>(classes->limit);
  for_each_class(space_, *classes,
                 [&](Code code, std::size_t place) { verdicts[code] = holds(tested.at(arena, place)); });
  return filter(space_, values.lanes,
                [verdicts, codes = classes->codes](std::size_t place) { return verdicts[codes[place]]; });
}

Lanes BatchRun::where(const Node& condition, bool wanted, Lanes lanes) {
  if (lanes.empty()) return lanes;
  if (condition.is(Kind::Unary, Operator::Not)) return where(*condition.operand(), !wanted, lanes);
  if (!condition.is(Kind::Logical) || condition.op == Operator::Coalesce)
    return where({lanes, expression(condition, lanes)}, [wanted](JsValue value) { return is_truthy(value) == wanted; });
  const bool needs_both = condition.op == Operator::And;
  const Lanes both = where(*condition.right(), needs_both, where(*condition.left(), needs_both, lanes));
  return wanted == needs_both ? both : without(space_, lanes, both);
}

Vector BatchRun::choice(const Node& node, Lanes lanes) {
  const Lanes yes = where(*node.test(), true, lanes);
  if (yes.empty() || yes.size() == lanes.size())
    return expression(yes.empty() ? *node.alternate() : *node.consequent(), lanes);
  const Lanes no = without(space_, lanes, yes);
  const Vector if_yes = expression(*node.consequent(), yes);
  return resolve(space_, Pieces{{yes, if_yes}, {no, expression(*node.alternate(), no)}}, lanes);
}

Vector BatchRun::logical(const Node& node, Lanes lanes) {
  const Piece left{lanes, expression(*node.left(), lanes)};
  const Lanes going_on = where(left, [op = node.op](JsValue value) {
    return op == Operator::Coalesce ? value.is_nullish() : is_truthy(value) == (op == Operator::And);
  });
  if (going_on.empty()) return left.values;
  return resolve(space_, Pieces{left, {going_on, expression(*node.right(), going_on)}}, lanes);
}

Vector BatchRun::literal(const Node& node, Lanes lanes) {
  auto* parts = space_.make<LiteralPart>(node.children.size());
  for (LiteralPart* next = parts; const Node* part : node.children) {
    *next++ = node.is(Kind::Array) ? LiteralPart{{}, expression(*part, lanes)}
                                   : LiteralPart{part->key()->text, expression(*part->value(), lanes)};
  }
  return {.form = node.is(Kind::Array) ? Vector::Form::List : Vector::Form::Record,
          .size = lanes.size(),
          .parts = {parts, node.children.size()}};
}

Vector BatchRun::yield(const Node* key, const Node& value, double slot, Lanes lanes) {
  const Vector keys = key != nullptr ? expression(*key, lanes) : undefined(lanes);
  const Vector values = expression(value, lanes);
  yields_.push_back({lanes, keys, values, Vector::of_constant(JsValue::number(slot), lanes.size())});
  return undefined(lanes);
}

// Loops that are written as calls.

Vector BatchRun::call(const Node& node, Lanes lanes) {
  if (node.callee()->is_global()) return yield(node.argument(0), *node.argument(1), 0, lanes);
  const Pieces rounds = items(*node.callee()->object(), lanes);
  const Node& callback = *node.argument(0);
  if (node.callee()->text == "forEach") {
    for (std::size_t index = 0; const auto& [running, item] : rounds)
      call_back(callback, {item, Vector::of_constant(JsValue::number(index++), running.size())}, running);
    return undefined(lanes);
  }
  Pieces totals = {{lanes, expression(*node.argument(1), lanes)}};
  for (const auto& [running, item] : rounds) {
    const Pieces results = call_back(callback, {resolve(space_, totals, running), item}, running);
    totals.push_back({running, resolve(space_, results, running)});
  }
  return resolve(space_, totals, lanes);
}

Pieces BatchRun::items(const Node& subject, Lanes lanes) {
  const bool filters = is_method_call(subject, "filter");
  if (plan_.kernel_of.contains(&subject) || !(filters || is_method_call(subject, "map")))
    return items_of(space_, {lanes, expression(subject, lanes)});
  Pieces refined;
  for (const Piece& round : items(*subject.callee()->object(), lanes)) {
    const Pieces returned = call_back(*subject.argument(0), {round.values}, round.lanes);
    const Piece results{round.lanes, resolve(space_, returned, round.lanes)};
    if (!filters) {
      refined.push_back(results);
    } else if (const Lanes kept = where(results, runtime::is_truthy); !kept.empty()) {
      refined.push_back({kept, resolve(space_, {&round, 1}, kept)});
    }
  }
  return refined;
}

/// Returns what it returns.
Pieces BatchRun::call_back(const Node& callback, std::initializer_list<Vector> arguments, Lanes lanes) {
  require(++rounds_ < most_rounds);
  enter(callback);
  for (const Vector* argument = arguments.begin(); const Node* parameter : callback.parameters())
    assign(*parameter, {lanes, *argument++});
  Pieces outer = std::exchange(results_, {{lanes, undefined(lanes)}});
  body(callback, lanes);
  return std::exchange(results_, std::move(outer));
}

}  // namespace docfold::mr::batch
