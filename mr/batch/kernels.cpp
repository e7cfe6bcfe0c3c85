// Vectors do not keep the identity of objects: two reads of one field give two copies, and lanes share what is equal.
// Only code that has two objects in hand could tell, so a call that is given more than one bails.
#include "mr/batch/kernels.h"

#include <algorithm>

#include "mr/batch/classes.h"
#include "mr/batch/navigation.h"
#include "mr/batch/numbers.h"

namespace docfold::mr::batch {
namespace {

using Form = Vector::Form;

constexpr std::size_t calls_for_lane = 6;
/// Below this many lanes, speed is no reason to bail.
constexpr std::size_t few_lanes = 1024;
constexpr std::size_t most_bytes_made = std::size_t{32} << 20;
/// A call costs about as much as this many steps of a loop over numbers.
constexpr std::size_t cost_of_call = 8;

std::size_t objects_in(const Vector& source, JsValue value) {
  if (value.is_primitive() || value.is(Tag::Unset)) return 0;
  if (!source.is_literal()) return 1;
  const auto is_plain = [](JsValue part) { return part.is_primitive(); };
  const bool is_flat = source.is(Form::List)
                           ? std::ranges::all_of(value.as_array().unpacked_slots(), is_plain)
                           : std::ranges::all_of(value.as_object().entries(), is_plain, &runtime::Property::value);
  return is_flat ? 1 : 2;
}

/// Whether its inputs are just its expression's children.
bool takes_children(const Kernel& kernel) {
  const auto first_mention = [](const KernelInput& input) { return input.mentions.front(); };
  return kernel.expression != nullptr &&
         std::ranges::equal(kernel.inputs, kernel.expression->children, {}, first_mention);
}

bool ignores_identity(const Kernel& kernel) {
  return takes_children(kernel) && kernel.expression->is(Kind::Binary) && !js::is_equality(kernel.expression->op);
}

/// About how many distinct values it has, without looking at them.
std::size_t variety(const Vector& values) {
  switch (values.form) {
    case Form::Constant: return 1;
    case Form::Coded: return values.entries.size();
    case Form::Slots: return values.column->column().entries.size();
    default: return values.size;
  }
}

}  // namespace

void KernelRunner::start(std::size_t lanes) {
  frame_ = machine_.start_batch();
  calls_left_ = static_cast<std::ptrdiff_t>(calls_for_lane * std::max(lanes, few_lanes));
}

std::vector<Vector> KernelRunner::run(std::size_t number, std::vector<Vector> given, std::size_t size) {
  const Kernel& kernel = plan_.kernels[number];
  if (const std::optional<Vector> found = take_short_cut(kernel, given)) return {*found};
  const std::optional<Classes> classes = classes_of(kernel, given, size);
  if (!classes) {
    for (Vector& values : given) {
      if (values.is(Form::Slots) && values.column->is_leaf() && 2 * variety(values) < size)
        values = decode(space_, values);
    }
  }
  return call_each(number, given, or_one_each(space_, classes, size));
}

std::optional<Vector> KernelRunner::take_short_cut(const Kernel& kernel, std::span<const Vector> given) {
  if (given.empty() || !takes_children(kernel)) return std::nullopt;
  const Node& node = *kernel.expression;
  const std::size_t size = given.front().size;
  if (node.is(Kind::Index)) return access(space_, given[0], given[1]);
  if (node.is(Kind::Member)) return access(space_, given[0], Vector::of_constant(JsValue::string(node.text), size));

  const bool is_varied = node.is(Kind::Binary) ? (variety(given[0]) > 1 && variety(given[1]) > 1) ||
                                                     variety(given[0]) * variety(given[1]) * cost_of_call > size
                                               : variety(given[0]) * cost_of_call > size;
  if (!is_varied) return std::nullopt;
  if (node.is(Kind::Binary)) return operate(space_, node.op, given[0], given[1]);
  if (!node.is(Kind::Unary, Operator::Plus)) return std::nullopt;
  const std::optional<NumberList> numbers = as_numbers(space_, given[0], AnyNumber);
  return numbers ? std::optional(Vector::of_numbers(numbers->values, size)) : std::nullopt;
}

std::optional<Classes> KernelRunner::classes_of(const Kernel& kernel, std::span<const Vector> given, std::size_t size) {
  std::optional<Classes> classes = Classes{space_.zeros(size), 1};
  for (std::size_t i = 0; i < given.size() && classes; ++i) {
    Glance glance = i < kernel.inputs.size() ? kernel.inputs[i].glance : Glance();
    // An array's length is on its surface, but an object's field of that name is not.
    if (takes_children(kernel) && kernel.expression->is(Kind::Member, "length") && given[i].is(Form::Slots))
      glance.at_surface = given[i].column->field("length") == nullptr;
    classes = pair_up(space_, classes, classify(space_, given[i], glance));
  }
  return classes;
}

std::vector<JsValue*> KernelRunner::places_of(std::span<const runtime::CompiledKernel::Parameter> parameters) {
  std::vector<JsValue*> places;
  for (const auto& [slot, global] : parameters) places.push_back(global ? &machine_.globals[slot] : frame_ + slot);
  return places;
}

std::vector<Vector> KernelRunner::call_each(std::size_t number, std::span<const Vector> given, const Classes& classes) {
  const runtime::CompiledKernel& compiled = machine_.program().kernels[number];
  JsValue value;
  const std::vector<JsValue*> inputs = places_of(compiled.given);
  std::vector<JsValue*> outputs = places_of(compiled.written);
  outputs.insert(outputs.begin(), &value);
  JsValue* const results = space_.filled(outputs.size() * classes.limit, JsValue());

  const std::size_t most_objects = ignores_identity(plan_.kernels[number]) ? SIZE_MAX : 1;
  // An array that is made for each lane is made to be looped over, which is quicker while it is still in the cache.
  const bool may_make_arrays = classes.limit < std::max(few_lanes, classes.codes.size());
  CallArena& arena = machine_.arena;
  for_each_class(space_, classes, [&](Code code, std::size_t place) {
    std::size_t objects = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      JsValue input = given[i].at(arena, place);
      if (!input.is_primitive() && !input.is(Tag::Unset)) {
        objects += objects_in(given[i], input);
        input = runtime::frozen(arena, input);
      }
      *inputs[i] = input;
    }
    require(objects <= most_objects && --calls_left_ > 0 && arena.used() < most_bytes_made);
    value = compiled.code(machine_, frame_);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      require(may_make_arrays || !outputs[i]->is(Tag::Array));
      results[i * classes.limit + code] = runtime::frozen(arena, *outputs[i]);
    }
    machine_.tick();
  });
  require(machine_.emits.empty());  // a function from `scope` may emit

  std::vector<Vector> vectors;
  for (std::size_t i = 0; i < outputs.size(); ++i)
    vectors.push_back(Vector::of_codes(classes.codes, {results + i * classes.limit, classes.limit}));
  return vectors;
}

}  // namespace docfold::mr::batch
