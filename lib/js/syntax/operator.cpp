#include "lib/js/syntax/operator.h"

#include <algorithm>

namespace docfold::js {
namespace {

struct OperatorRow {
  Operator op;
  std::string_view spelling;
  /// Zero unless it stands between its operands.
  int precedence = 0;
};

using enum Operator;

constexpr OperatorRow operators[] = {
    {None, ""},
    {Coalesce, "??", 1},
    {Or, "||", 2},
    {And, "&&", 3},
    {BitOr, "|", 4},
    {BitXor, "^", 5},
    {BitAnd, "&", 6},
    {Equal, "==", 7},
    {NotEqual, "!=", 7},
    {StrictEqual, "===", 7},
    {StrictNotEqual, "!==", 7},
    {Less, "<", 8},
    {Greater, ">", 8},
    {LessOrEqual, "<=", 8},
    {GreaterOrEqual, ">=", 8},
    {In, "in", 8},
    {InstanceOf, "instanceof", 8},
    {ShiftLeft, "<<", 9},
    {ShiftRight, ">>", 9},
    {ShiftRightUnsigned, ">>>", 9},
    {Add, "+", 10},
    {Subtract, "-", 10},
    {Multiply, "*", 11},
    {Divide, "/", 11},
    {Remainder, "%", 11},
    {Power, "**", 12},
    {Not, "!"},
    {Negate, "-"},
    {Plus, "+"},
    {BitNot, "~"},
    {TypeOf, "typeof"},
    {Void, "void"},
    {Delete, "delete"},
    {Increment, "++"},
    {Decrement, "--"},
};

static_assert(std::ranges::is_sorted(operators, {}, &OperatorRow::op) &&
              std::size(operators) == static_cast<std::size_t>(Decrement) + 1);

std::optional<Operator> find_between(Operator first, Operator last, std::string_view text) {
  for (const OperatorRow& row : operators) {
    if (row.op >= first && row.op <= last && row.spelling == text) return row.op;
  }
  return std::nullopt;
}

}  // namespace

std::string_view spelling(Operator op) { return operators[static_cast<std::size_t>(op)].spelling; }

int precedence(Operator op) { return operators[static_cast<std::size_t>(op)].precedence; }

std::optional<Operator> infix_operator(std::string_view text) { return find_between(Coalesce, Power, text); }

std::optional<Operator> unary_operator(std::string_view text) { return find_between(Not, Delete, text); }

}  // namespace docfold::js
