#include "mr/batch/vector.h"

#include <algorithm>

#include "mr/batch/classes.h"
#include "mr/batch/numbers.h"
#include "mr/runtime/bridge.h"

namespace docfold::mr::batch {
namespace {

using Form = Vector::Form;

/// A field's type, and a number or a length.
constexpr std::size_t bytes_for_part = 16;
constexpr int deepest_literal = 4;

/// A literal with the same names, and the values that `change` gives for the position of each.
Vector with_parts(Workspace& space, Vector literal, std::size_t size, const auto& change) {
  auto* parts = space.make<LiteralPart>(literal.parts.size());
  for (std::size_t i = 0; i < literal.parts.size(); ++i) parts[i] = {literal.parts[i].name, change(i)};
  literal.parts = {parts, literal.parts.size()};
  literal.size = size;
  return literal;
}

/// Whether two can be joined without reading their values.
bool are_alike(const Vector& a, const Vector& b) {
  if (a.form != b.form) return false;
  if (a.is(Form::Slots)) return a.column == b.column;
  if (a.is(Form::Coded)) return a.entries.data() == b.entries.data();
  if (a.is(Form::Constant)) return is_same_value(a.constant, b.constant);
  return a.is_literal() && std::ranges::equal(a.parts, b.parts, {}, &LiteralPart::name, &LiteralPart::name);
}

Vector join_alike(Workspace& space, std::span<const Vector> vectors, std::size_t size) {
  Vector joined = vectors.front();
  if (joined.is_literal()) {
    return with_parts(space, joined, size, [&](std::size_t position) {
      std::vector<Vector> parts;
      for (const Vector& each : vectors) parts.push_back(each.parts[position].values);
      return concatenate(space, parts);
    });
  }
  joined.size = size;
  if (joined.is(Form::Constant)) return joined;
  Code* next = space.make<Code>(size);
  joined.codes = next;
  for (const Vector& each : vectors) next = std::copy_n(each.codes, each.size, next);
  return joined;
}

std::optional<Vector> join_numbers(Workspace& space, std::span<const Vector> vectors, std::size_t size) {
  std::vector<const double*> parts;
  for (const Vector& each : vectors) {
    const std::optional<NumberList> numbers = as_numbers(space, each, NumberKinds::Plain);
    if (!numbers) return std::nullopt;
    parts.push_back(numbers->values);
  }
  double* const joined = space.make<double>(size);
  double* next = joined;
  for (std::size_t i = 0; i < vectors.size(); ++i) next = std::copy_n(parts[i], vectors[i].size, next);
  return Vector::of_numbers(joined, size);
}

Vector join_entries(Workspace& space, std::span<const Vector> vectors, std::size_t size) {
  std::vector<JsValue> entries;
  Code* const codes = space.make<Code>(size);
  Code* next = codes;
  for (const Vector& each : vectors) {
    const Vector coded = decode(space, each);
    const auto first = static_cast<Code>(entries.size());
    if (coded.is(Form::Constant)) {
      require(!coded.constant.is(Tag::Unset));
      entries.push_back(coded.constant);
      next = std::fill_n(next, coded.size, first);
    } else if (coded.entries.size() > coded.size) {
      for (const Code code : coded.slots()) entries.push_back(coded.entries[code]);
      std::iota(next, next + coded.size, first);
      next += coded.size;
    } else {
      entries.append_range(coded.entries);
      next = std::transform(coded.codes, coded.codes + coded.size, next, [first](Code code) { return first + code; });
    }
  }
  auto* kept = space.make<JsValue>(entries.size());
  std::ranges::copy(entries, kept);
  return Vector::of_codes({codes, size}, {kept, entries.size()});
}

std::size_t longest_list(const columns::Column& column) {
  std::size_t longest = 0;
  for (const bson::ValueView entry : column.entries) {
    if (entry.is(columns::list_type)) longest = std::max<std::size_t>(longest, columns::list_length(entry));
  }
  return longest;
}

std::size_t most_bytes_in(const columns::Selection& selection) {
  std::size_t most = selection.column().largest_entry;
  for (const columns::Selection& field : selection.fields()) most += field.column().name.size() + most_bytes_in(field);
  if (selection.items() != nullptr) most += longest_list(selection.column()) * most_bytes_in(*selection.items());
  require(most < runtime::most_plain_bytes);
  return bytes_for_part + most;
}

std::size_t most_bytes_within(const Vector& values, int depth) {
  if (values.is(Form::Slots)) return most_bytes_in(values.column->selection());
  std::size_t most = runtime::plain_size(values.constant);
  for (const JsValue& entry : values.entries) {
    if (!entry.is(Tag::Number)) most = std::max(most, runtime::plain_size(entry));
  }
  for (const LiteralPart& part : values.parts) most += part.name.size() + most_bytes_within(part.values, depth + 1);
  require(most < runtime::most_plain_bytes && depth <= deepest_literal);
  return bytes_for_part + most;
}

}  // namespace

JsValue Vector::make_literal(CallArena& arena, std::size_t place) const {
  if (is(Form::List)) {
    auto* items = arena.make_array<JsValue>(parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) items[i] = parts[i].values.at(arena, place);
    return JsValue::array(arena.make<runtime::Array>(items, parts.size()));
  }
  auto* properties = arena.make_array<runtime::Property>(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    properties[i].name = parts[i].name;
    properties[i].value = parts[i].values.at(arena, place);
  }
  return JsValue::object(arena.make<runtime::Object>(properties, static_cast<std::uint32_t>(parts.size())));
}

Vector take(Workspace& space, const Vector& values, Places places) {
  if (values.is_literal()) {
    return with_parts(space, values, places.size(),
                      [&](std::size_t position) { return take(space, values.parts[position].values, places); });
  }
  Vector taken = values;
  taken.size = places.size();
  if (values.numbers != nullptr) taken.numbers = space.gather(values.numbers, places);
  if (values.codes != nullptr) taken.codes = space.gather(values.codes, places);
  return taken;
}

Vector concatenate(Workspace& space, std::span<const Vector> vectors) {
  if (vectors.size() == 1) return vectors.front();
  std::size_t size = 0;
  for (const Vector& each : vectors) size += each.size;
  if (std::ranges::all_of(vectors, [&](const Vector& each) { return are_alike(each, vectors.front()); }))
    return join_alike(space, vectors, size);
  const auto is_constant = [](const Vector& each) { return each.is(Form::Constant); };
  const std::optional<Vector> numbers =
      std::ranges::all_of(vectors, is_constant) ? std::nullopt : join_numbers(space, vectors, size);
  return numbers ? *numbers : join_entries(space, vectors, size);
}

std::size_t most_bytes(const Vector& values) { return most_bytes_within(values, 0); }

Vector decode(Workspace& space, const Vector& values) {
  if (values.is(Form::Constant) || values.is(Form::Coded)) return values;
  const Classes classes = or_one_each(space, classify(space, values), values.size);
  JsValue* entries = space.filled(classes.limit, JsValue());
  for_each_class(space, classes, [&](Code code, std::size_t place) {
    entries[code] = runtime::frozen(space.arena(), values.at(space.arena(), place));
  });
  return Vector::of_codes(classes.codes, {entries, classes.limit});
}

}  // namespace docfold::mr::batch
