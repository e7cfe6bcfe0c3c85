#include "mr/batch/navigation.h"

#include <algorithm>

#include "lib/js/standard/number.h"
#include "mr/analysis/builtin_traits.h"
#include "mr/batch/classes.h"
#include "mr/runtime/operators.h"

namespace docfold::mr::batch {
namespace {

using Form = Vector::Form;

/// Each position of a loop and each distinct key is a step of its own, which has to be worth its while.
constexpr std::size_t most_steps = 2048;

/// Whether every slot's entry is of this type.
bool are_all(const Vector& slots, bson::Type type) {
  const columns::Column& column = slots.column->column();
  if (std::ranges::all_of(column.entries, [type](bson::ValueView entry) { return entry.is(type); })) return true;
  return std::ranges::all_of(slots.slots(), [&](std::uint32_t slot) { return column.at(slot).is(type); });
}

/// The slots all hold lists.
const std::uint32_t* lengths_of(Workspace& space, const Vector& slots) {
  const columns::Column& column = slots.column->column();
  auto* lengths = space.make<std::uint32_t>(slots.size);
  std::ranges::transform(slots.slots(), lengths,
                         [&](std::uint32_t slot) { return columns::list_length(column.at(slot)); });
  return lengths;
}

/// The codes or the slots that come so many after these.
Places advanced(Workspace& space, Places starts, std::uint32_t position) {
  auto* places = space.make<std::uint32_t>(starts.size());
  std::ranges::transform(starts, places, [position](std::uint32_t start) { return start + position; });
  return {places, starts.size()};
}

std::optional<Vector> item_at(Workspace& space, const Vector& lists, std::uint32_t position) {
  if (!are_all(lists, columns::list_type)) return std::nullopt;
  const Places all = space.counting(lists.size);
  const std::uint32_t* lengths = lengths_of(space, lists);
  const Places long_enough = filter(space, all, [=](std::size_t place) { return lengths[place] > position; });
  Pieces pieces = {{all, Vector::of_constant({}, lists.size)}};
  if (!long_enough.empty()) {
    const Places slots = take(space, lists, long_enough).slots();
    const Places starts(space.gather(lists.column->column().item_starts.data(), slots), slots.size());
    pieces.push_back({long_enough, Vector::of_slots(*lists.column->items(), advanced(space, starts, position))});
  }
  return resolve(space, pieces, all);
}

std::optional<Vector> in_columns(Workspace& space, const Vector& objects, std::string_view name) {
  if (const std::optional<std::uint32_t> position = js::array_index(name);
      position && !objects.column->column().has_shapes)
    return item_at(space, objects, *position);
  if (!are_all(objects, columns::shape_type)) return std::nullopt;
  const ColumnValues* field = objects.column->field(name);
  return field != nullptr ? Vector::of_slots(*field, objects.slots()) : Vector::of_constant({}, objects.size);
}

std::optional<Vector> in_literal(const Vector& literal, std::string_view name) {
  if (literal.is(Form::Record)) {
    const auto part = std::ranges::find(literal.parts, name, &LiteralPart::name);
    return part != literal.parts.end() ? part->values : Vector::of_constant({}, literal.size);
  }
  if (name == "length") return Vector::of_constant(JsValue::number(literal.parts.size()), literal.size);
  const std::optional<std::uint32_t> position = js::array_index(name);
  if (!position || *position >= literal.parts.size()) return std::nullopt;
  return literal.parts[*position].values;
}

std::optional<Vector> access_one(Workspace& space, const Vector& objects, JsValue key) {
  if (!key.is(Tag::String) && !key.is(Tag::Number)) return std::nullopt;
  const std::string_view name = runtime::to_text(space.arena(), key);
  if (is_inherited_name(name)) return std::nullopt;
  return objects.is_literal() ? in_literal(objects, name) : in_columns(space, objects, name);
}

/// The places of each class, by a counting sort.
std::vector<Places> partition(Workspace& space, const Classes& classes) {
  std::vector<std::uint32_t> ends(classes.limit);
  for (const Code code : classes.codes) ++ends[code];
  auto* places = space.make<std::uint32_t>(classes.codes.size());
  std::vector<Places> parts;
  std::uint32_t start = 0;
  for (std::uint32_t& end : ends) {
    if (end > 0) parts.emplace_back(places + start, end);
    start += std::exchange(end, start);
  }
  for (std::uint32_t place = 0; place < classes.codes.size(); ++place) places[ends[classes.codes[place]]++] = place;
  return parts;
}

/// `at` gives the values for the codes or the slots of one position.
Pieces by_position(Workspace& space, Lanes lanes, const std::uint32_t* starts, const std::uint32_t* lengths,
                   const auto& at) {
  Pieces pieces;
  Places running = space.counting(lanes.size());
  for (std::uint32_t position = 0;; ++position) {
    running = filter(space, running, [=](std::size_t i) { return lengths[running[i]] > position; });
    if (running.empty()) return pieces;
    require(position < most_steps);
    const Places first_items(space.gather(starts, running), running.size());
    pieces.push_back(
        {{space.gather(lanes.data(), running), running.size()}, at(advanced(space, first_items, position))});
  }
}

/// Lists each class's items once, by `list_of`, and makes them all the entries of one dictionary.
Pieces listed_by_class(Workspace& space, const Piece& subjects, const std::optional<Classes>& found,
                       const auto& list_of) {
  const std::size_t size = subjects.lanes.size();
  const Classes classes = or_one_each(space, found, size);
  std::uint32_t* starts = space.filled<std::uint32_t>(classes.limit, 0);
  std::uint32_t* lengths = space.filled<std::uint32_t>(classes.limit, 0);
  std::vector<JsValue> items;
  for_each_class(space, classes, [&](Code code, std::size_t place) {
    const JsValue list = runtime::frozen(space.arena(), list_of(subjects.values.at(space.arena(), place)));
    require(list.is(Tag::Array));
    const std::span<const JsValue> own = list.as_array().items(space.arena());
    starts[code] = static_cast<std::uint32_t>(items.size());
    lengths[code] = static_cast<std::uint32_t>(own.size());
    items.append_range(own);
    require(items.size() <= 2 * size + most_steps);
  });
  auto* entries = space.make<JsValue>(items.size());
  std::ranges::copy(items, entries);
  return by_position(space, subjects.lanes, space.gather<std::uint32_t>(starts, classes.codes),
                     space.gather<std::uint32_t>(lengths, classes.codes),
                     [&](Places codes) { return Vector::of_codes(codes, {entries, items.size()}); });
}

}  // namespace

std::optional<Vector> access(Workspace& space, const Vector& objects, const Vector& keys) {
  if (!objects.is(Form::Slots) && !objects.is_literal()) return std::nullopt;
  if (keys.is(Form::Constant)) return access_one(space, objects, keys.constant);
  const std::optional<Classes> classes = classify(space, keys);
  if (!classes || classes->limit > most_steps) return std::nullopt;

  std::vector<Vector> found;
  auto* sources = space.make<std::uint32_t>(objects.size);
  std::uint32_t source = 0;
  for (const Places places : partition(space, *classes)) {
    const std::optional<Vector> part =
        access_one(space, take(space, objects, places), keys.at(space.arena(), places.front()));
    if (!part) return std::nullopt;
    found.push_back(*part);
    for (const std::uint32_t place : places) sources[place] = source++;
  }
  return take(space, concatenate(space, found), {sources, objects.size});
}

Pieces items_of(Workspace& space, const Piece& arrays) {
  const Vector& values = arrays.values;
  if (values.is(Form::List)) {
    Pieces pieces;
    for (const LiteralPart& part : values.parts) pieces.push_back({arrays.lanes, part.values});
    return pieces;
  }
  if (!values.is(Form::Slots) || !are_all(values, columns::list_type))
    return listed_by_class(space, arrays, classify(space, values), std::identity());
  if (values.column->items() == nullptr) return {};
  return by_position(space, arrays.lanes, space.gather(values.column->column().item_starts.data(), values.slots()),
                     lengths_of(space, values),
                     [&](Places slots) { return Vector::of_slots(*values.column->items(), slots); });
}

Pieces names_of(Workspace& space, const Piece& objects) {
  if (objects.values.is(Form::Record)) {
    Pieces pieces;
    for (const LiteralPart& part : objects.values.parts)
      pieces.push_back({objects.lanes, Vector::of_constant(JsValue::string(part.name), objects.lanes.size())});
    return pieces;
  }
  return listed_by_class(space, objects, classify(space, objects.values, {.at_surface = true}), [&](JsValue object) {
    return object.is_nullish() ? runtime::new_array(space.arena()) : runtime::keys_of(space.arena(), object);
  });
}

}  // namespace docfold::mr::batch
