#pragma once

#include "mr/batch/workspace.h"

namespace docfold::mr::batch {

struct LiteralPart;

/// A value for each of some lanes. It never changes, and points into a Workspace. Every object that it holds is frozen.
struct Vector {
  enum class Form : std::uint8_t {
    /// All have the one `constant`.
    Constant,
    /// Each has its own of the `numbers`.
    Numbers,
    /// Each has one of the `codes`, which is a place among the `entries`.
    Coded,
    /// Each has one of the `codes`, which is a slot of the `column`. Nothing has been read yet.
    Slots,
    /// Each has an object, or an array, of these `parts`. It is made only if something needs it whole.
    Record,
    List,
  };

  Form form = Form::Constant;
  std::size_t size = 0;
  JsValue constant = {};
  const double* numbers = nullptr;
  const Code* codes = nullptr;
  std::span<const JsValue> entries = {};
  const ColumnValues* column = nullptr;
  std::span<const LiteralPart> parts = {};

  static Vector of_constant(JsValue value, std::size_t size) { return {.size = size, .constant = value}; }
  static Vector of_numbers(const double* numbers, std::size_t size) {
    return {.form = Form::Numbers, .size = size, .numbers = numbers};
  }
  static Vector of_codes(Places codes, std::span<const JsValue> entries) {
    if (entries.size() == 1) return of_constant(entries.front(), codes.size());
    return {.form = Form::Coded, .size = codes.size(), .codes = codes.data(), .entries = entries};
  }
  static Vector of_slots(const ColumnValues& column, Places slots) {
    return {.form = Form::Slots, .size = slots.size(), .codes = slots.data(), .column = &column};
  }

  bool is(Form other) const { return form == other; }
  bool is_literal() const { return is(Form::Record) || is(Form::List); }
  Places slots() const { return {codes, size}; }

  /// What it has to make for this, such as a record, is new and not frozen.
  JsValue at(CallArena& arena, std::size_t place) const {
    switch (form) {
      case Form::Constant: return constant;
      case Form::Numbers: return JsValue::number(numbers[place]);
      case Form::Coded: return entries[codes[place]];
      case Form::Slots: return column->read(arena, codes[place]);
      default: return make_literal(arena, place);
    }
  }

 private:
  JsValue make_literal(CallArena& arena, std::size_t place) const;
};

struct LiteralPart {
  /// Empty in a list.
  std::string_view name;
  Vector values;
};

/// The values at these places.
Vector take(Workspace& space, const Vector& values, Places places);

/// All their values, in order. There is at least one vector, and none is empty.
Vector concatenate(Workspace& space, std::span<const Vector> vectors);

/// The same values as a Constant, or Coded.
Vector decode(Workspace& space, const Vector& values);

/// A bound on the size of any one of the values as BSON. It bails unless they are all plain.
std::size_t most_bytes(const Vector& values);

}  // namespace docfold::mr::batch
