#include "mr/batch/classes.h"

#include <algorithm>
#include <cmath>

#include "lib/base/hash.h"
#include "lib/base/numbering.h"
#include "lib/js/standard/date.h"
#include "mr/batch/numbers.h"

namespace docfold::mr::batch {
namespace {

using Form = Vector::Form;

/// A kernel's results often repeat. With no more than this many, that is not worth finding out.
constexpr std::size_t few_entries = 32;
/// With fewer than one slot in this many, the classes of a whole column are not worth finding.
constexpr std::size_t sparsest_slots = 16;

std::size_t most_classes(std::size_t size) { return std::max<std::size_t>(size - size / 4, 1); }

std::optional<Classes> if_few(Classes classes) {
  return classes.limit <= most_classes(classes.codes.size()) ? std::optional(classes) : std::nullopt;
}

struct HashedValue {
  JsValue value;
  bool operator==(const HashedValue& other) const { return is_same_value(value, other.value); }
  std::uint64_t hash() const {
    return value.is(Tag::String) ? hash_in_memory(value.as_string()) : std::bit_cast<std::uint64_t>(value.identity());
  }
};

std::optional<Classes> by_hashing(Workspace& space, std::size_t size, std::size_t most, const auto& value_at) {
  Code* codes = space.make<Code>(size);
  Numbering<HashedValue> distinct;
  for (std::size_t place = 0; place < size; ++place) {
    const HashedValue key{value_at(place)};
    codes[place] = distinct.number(key, key.hash());
    if (most < size && columns::are_too_varied(place, distinct.size(), most)) return std::nullopt;
  }
  return Classes{{codes, size}, distinct.size()};
}

/// Small whole numbers are their own codes, less the least.
std::optional<Classes> as_small_integers(Workspace& space, const double* numbers, std::size_t size) {
  constexpr double largest = 1 << 30;
  auto* wholes = space.make<std::int32_t>(size);
  std::int32_t least = INT32_MAX;
  std::int32_t most = INT32_MIN;
  for (std::size_t place = 0; place < size; ++place) {
    const double number = numbers[place];
    if (!(std::abs(number) < largest)) return std::nullopt;
    const auto whole = static_cast<std::int32_t>(number);
    if (std::bit_cast<std::uint64_t>(static_cast<double>(whole)) != std::bit_cast<std::uint64_t>(number))
      return std::nullopt;
    wholes[place] = whole;
    least = std::min(least, whole);
    most = std::max(most, whole);
  }
  for (std::int32_t& whole : std::span(wholes, least != 0 ? size : 0)) whole -= least;
  return if_few({{reinterpret_cast<const Code*>(wholes), size}, static_cast<std::size_t>(most - least) + 1});
}

std::optional<Classes> of_numbers(Workspace& space, const double* numbers, std::size_t size) {
  if (const std::optional<Classes> small = as_small_integers(space, numbers, size)) return small;
  return by_hashing(space, size, most_classes(size),
                    [numbers](std::size_t place) { return JsValue::number(numbers[place]); });
}

std::optional<Classes> of_coded(Workspace& space, const Vector& values) {
  const std::span<const JsValue> entries = values.entries;
  if (entries.size() <= std::min(few_entries, most_classes(values.size)))
    return Classes{values.slots(), entries.size()};
  if (entries.size() > most_classes(values.size)) {
    if (const std::optional<NumberList> numbers = as_numbers(space, values, Plain))
      return of_numbers(space, numbers->values, values.size);
    return by_hashing(space, values.size, most_classes(values.size),
                      [&](std::size_t place) { return entries[values.codes[place]]; });
  }
  const Classes merged =
      by_hashing(space, entries.size(), SIZE_MAX, [entries](std::size_t code) { return entries[code]; }).value();
  if (merged.limit == entries.size()) return Classes{values.slots(), entries.size()};
  return Classes{{space.gather(merged.codes.data(), values.slots()), values.size}, merged.limit};
}

/// By the column's own entries, whatever lies below them.
std::optional<Classes> of_entries(Workspace& space, const Vector& values) {
  const columns::Column& column = values.column->column();
  if (column.entries.size() > most_classes(values.size)) return std::nullopt;
  return Classes{{space.gather(column.codes.data(), values.slots()), values.size}, column.entries.size()};
}

std::optional<Classes> of_slots(Workspace& space, const Vector& values) {
  if (values.column->is_leaf()) return of_entries(space, values);
  if (values.size * sparsest_slots < values.column->column().codes.size()) return std::nullopt;
  const std::optional<columns::SlotClasses>& whole = space.classes_of(*values.column);
  if (!whole) return std::nullopt;
  return if_few({{space.gather(whole->by_slot().data(), values.slots()), values.size}, whole->limit()});
}

std::optional<Classes> by_period(Workspace& space, const Vector& values, const Glance& glance) {
  const std::optional<NumberList> times = as_numbers(space, values, AnyNumber);
  // A number has no methods of dates, so it may not stand for a date, or a date for it.
  if (!times || (times->kinds != Dates && (times->kinds & Dates) != 0)) return std::nullopt;
  const auto period = static_cast<double>(glance.period);
  double* periods = space.make<double>(values.size);
  for (std::size_t place = 0; place < values.size; ++place) {
    if (!(std::abs(times->values[place]) <= js::max_time)) return std::nullopt;
    auto millis = static_cast<std::int64_t>(times->values[place]);
    if (glance.in_local_time) millis += js::local_offset(static_cast<double>(millis)) * std::int64_t{1000};
    // Dividing doubles is much quicker, and is never off by more than one.
    auto count = static_cast<std::int64_t>(static_cast<double>(millis) / period);
    count -= count * glance.period > millis ? 1 : 0;
    periods[place] = static_cast<double>(count);
  }
  return of_numbers(space, periods, values.size);
}

}  // namespace

bool is_same_value(JsValue a, JsValue b) {
  if (a.tag() != b.tag()) return false;
  if (a.is(Tag::String)) return same_bytes(a.as_string(), b.as_string());
  // For a primitive, those are its bits.
  return a.identity() == b.identity() && (!a.is(Tag::Bson) || a.as_bson().type() == b.as_bson().type());
}

std::optional<Classes> classify(Workspace& space, const Vector& values) {
  switch (values.form) {
    case Form::Numbers: return of_numbers(space, values.numbers, values.size);
    case Form::Coded: return of_coded(space, values);
    case Form::Slots: return of_slots(space, values);
    default: break;
  }
  std::optional<Classes> classes = Classes{space.zeros(values.size), 1};
  for (const LiteralPart& part : values.parts) {
    if (classes) classes = pair_up(space, classes, classify(space, part.values));
  }
  return classes;
}

std::optional<Classes> classify(Workspace& space, const Vector& values, const Glance& glance) {
  if (glance.at_surface && values.is(Form::Slots)) return of_entries(space, values);
  if (glance.period == 0 || values.is(Form::Constant)) return classify(space, values);
  const std::optional<Classes> periods = by_period(space, values, glance);
  return periods ? periods : classify(space, values);
}

std::optional<Classes> pair_up(Workspace& space, const std::optional<Classes>& a, const std::optional<Classes>& b) {
  if (!a || !b) return std::nullopt;
  if (a->limit == 1 || a->codes.data() == b->codes.data()) return b;
  if (b->limit == 1) return a;
  const std::size_t size = a->codes.size();
  Code* paired = space.make<Code>(size);
  const std::optional<std::size_t> limit = columns::pair_up(*a, *b, most_classes(size), paired);
  return limit ? std::optional(Classes{{paired, size}, *limit}) : std::nullopt;
}

}  // namespace docfold::mr::batch
