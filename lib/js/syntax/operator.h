#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace docfold::js {

/// An assignment has the operator that it applies: Add for `+=`, and None for `=`.
enum class Operator : std::uint8_t {
  None,
  // Logical.
  Coalesce,
  Or,
  And,
  // Binary.
  BitOr,
  BitXor,
  BitAnd,
  Equal,
  NotEqual,
  StrictEqual,
  StrictNotEqual,
  Less,
  Greater,
  LessOrEqual,
  GreaterOrEqual,
  In,
  InstanceOf,
  ShiftLeft,
  ShiftRight,
  ShiftRightUnsigned,
  Add,
  Subtract,
  Multiply,
  Divide,
  Remainder,
  Power,
  // Unary.
  Not,
  Negate,
  Plus,
  BitNot,
  TypeOf,
  Void,
  Delete,
  // Update.
  Increment,
  Decrement,
};

inline bool is_logical(Operator op) { return op >= Operator::Coalesce && op <= Operator::And; }
inline bool is_equality(Operator op) { return op >= Operator::Equal && op <= Operator::StrictNotEqual; }
inline bool is_ordering(Operator op) { return op >= Operator::Less && op <= Operator::GreaterOrEqual; }

/// Empty for None.
std::string_view spelling(Operator op);
/// How tightly a logical or binary operator binds, from 1.
int precedence(Operator op);

/// A logical or binary operator.
std::optional<Operator> infix_operator(std::string_view text);
std::optional<Operator> unary_operator(std::string_view text);

}  // namespace docfold::js
