#include "mr/batch/numbers.h"

#include <cmath>

#include "lib/js/standard/date.h"
#include "mr/runtime/arithmetic.h"

namespace docfold::mr::batch {
namespace {

using Form = Vector::Form;
using js::Operator;

constexpr std::uint8_t no_number = 8;

struct KindedNumber {
  double value;
  std::uint8_t kind;
};

inline KindedNumber number_in(bson::ValueView entry) {
  if (entry.is(bson::Type::Double)) return {entry.as_double(), Plain};
  if (!entry.is_integer() && !entry.is(bson::Type::Date)) return {0, no_number};
  const auto number = static_cast<double>(entry.as_integer());
  if (entry.is(bson::Type::Date)) return {number, std::abs(number) <= js::max_time ? std::uint8_t{Dates} : no_number};
  return {number, entry.is(bson::Type::Int32) ? Plain : Wrapped};
}

inline KindedNumber number_in(JsValue value) {
  if (value.is(Tag::Number)) return {value.as_number(), Plain};
  if (value.is(Tag::Date)) return {value.as_time(), Dates};
  if (value.is(Tag::Bson) && value.as_bson().is_integer()) return {value.as_bson().to_double(), Wrapped};
  return {0, no_number};
}

/// `code_at` gives each value's place among the entries.
template <class Entry>
NumberList from_entries(Workspace& space, std::span<const Entry> entries, std::size_t size, const auto& code_at) {
  double* values = space.make<double>(size);
  unsigned kinds = 0;
  if (2 * entries.size() > size) {
    for (std::size_t place = 0; place < size; ++place) {
      const KindedNumber number = number_in(entries[code_at(place)]);
      values[place] = number.value;
      kinds |= number.kind;
    }
    return {values, kinds};
  }
  double* of_entry = space.make<double>(entries.size());
  for (std::size_t code = 0; code < entries.size(); ++code) {
    of_entry[code] = number_in(entries[code]).value;
    kinds |= number_in(entries[code]).kind;
  }
  for (std::size_t place = 0; place < size; ++place) values[place] = of_entry[code_at(place)];
  if (std::has_single_bit(kinds)) return {values, kinds};

  kinds = 0;  // an odd entry may be one that no value has
  for (std::size_t place = 0; place < size; ++place) kinds |= number_in(entries[code_at(place)]).kind;
  return {values, kinds};
}

NumberList convert(Workspace& space, const Vector& values) {
  const Code* codes = values.codes;
  if (values.is(Form::Coded))
    return from_entries(space, values.entries, values.size, [codes](std::size_t place) { return codes[place]; });
  const columns::Column& column = values.column->column();
  const Code* of_slot = column.codes.data();
  return from_entries(space, std::span<const bson::ValueView>(column.entries), values.size,
                      [=](std::size_t place) { return of_slot[codes[place]]; });
}

KindedNumber first_of(const Vector& values) {
  if (values.is(Form::Slots)) return number_in(values.column->column().at(values.codes[0]));
  return number_in(values.is(Form::Coded) ? values.entries[values.codes[0]] : values.constant);
}

template <class Result>
Result* each_pair(Workspace& space, const double* left, const double* right, std::size_t size, const auto& operation) {
  auto* results = space.make<Result>(size);
  for (std::size_t place = 0; place < size; ++place) results[place] = operation(left[place], right[place]);
  return results;
}

auto with_comparison(Operator op, const auto& use) {
  switch (op) {
    case Operator::Less: return use(std::less<double>());
    case Operator::Greater: return use(std::greater<double>());
    case Operator::LessOrEqual: return use(std::less_equal<double>());
    case Operator::GreaterOrEqual: return use(std::greater_equal<double>());
    case Operator::Equal:
    case Operator::StrictEqual: return use(std::equal_to<double>());
    default: return use(std::not_equal_to<double>());
  }
}

NumberKinds kinds_taken_by(Operator op) {
  if (js::is_equality(op)) return Plain;
  return op == Operator::Add ? PlainOrWrapped : AnyNumber;  // `+` takes a date for its text
}

}  // namespace

std::optional<NumberList> as_numbers(Workspace& space, const Vector& values, NumberKinds wanted) {
  if (values.is(Form::Numbers))
    return (wanted & Plain) != 0 ? std::optional(NumberList{values.numbers, Plain}) : std::nullopt;
  const KindedNumber first = first_of(values);
  if ((first.kind & wanted) == 0) return std::nullopt;
  if (values.is(Form::Constant)) return NumberList{space.filled(values.size, first.value), first.kind};
  const NumberList numbers = convert(space, values);
  return (numbers.kinds & ~unsigned{wanted}) == 0 ? std::optional(numbers) : std::nullopt;
}

std::optional<Vector> operate(Workspace& space, Operator op, const Vector& left, const Vector& right) {
  if (op == Operator::In || op == Operator::InstanceOf) return std::nullopt;
  const std::optional<NumberList> a = as_numbers(space, left, kinds_taken_by(op));
  const std::optional<NumberList> b = a ? as_numbers(space, right, kinds_taken_by(op)) : std::nullopt;
  if (!a || !b) return std::nullopt;
  const std::size_t size = left.size;
  if (!js::is_equality(op) && !js::is_ordering(op)) {
    const auto compute = [&](auto operation) {
      return each_pair<double>(space, a->values, b->values, size, operation);
    };
    return Vector::of_numbers(runtime::with_number_operator(op, compute), size);
  }
  static const std::array truths = {JsValue::boolean(false), JsValue::boolean(true)};
  const auto test = [&](auto holds) { return each_pair<Code>(space, a->values, b->values, size, holds); };
  return Vector::of_codes({with_comparison(op, test), size}, truths);
}

}  // namespace docfold::mr::batch
