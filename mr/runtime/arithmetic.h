#pragma once

#include <functional>

#include "lib/js/syntax/operator.h"

namespace docfold::mr::runtime {

using NumberOperator = double (*)(double, double);
NumberOperator rarer_operator(js::Operator op);

/// Calls `use` with what an arithmetic or bitwise operator does to two numbers, and returns what it returns.
auto with_number_operator(js::Operator op, const auto& use) {
  switch (op) {
    case js::Operator::Add: return use(std::plus<double>());
    case js::Operator::Subtract: return use(std::minus<double>());
    case js::Operator::Multiply: return use(std::multiplies<double>());
    case js::Operator::Divide: return use(std::divides<double>());
    default: return use(rarer_operator(op));
  }
}

}  // namespace docfold::mr::runtime
