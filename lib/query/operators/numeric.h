#pragma once

#include "lib/query/number.h"
#include "lib/query/operators/operators.h"

/// What the operators on numbers share.
namespace docfold::query {

/// Null if the operand is.
ValueView on_number(const OperatorCall& call, int code, const auto& compute) {
  const ValueView value = call[0];
  if (value.is_nullish()) return null();
  call.require(value.is_number(), code, "a number", value);
  return compute(value);
}

/// Null if either operand is.
ValueView on_two_numbers(const OperatorCall& call, int code, const auto& compute) {
  const ValueView a = call[0];
  const ValueView b = call[1];
  if (a.is_nullish() || b.is_nullish()) return null();
  call.require(a.is_number() && b.is_number(), code, "numbers", a.is_number() ? b : a);
  return call.make([&](Buffer& out) { return compute(out, a, b, wider(a.type(), b.type())); });
}

}  // namespace docfold::query
