#pragma once

#include "lib/query/filter.h"

/// The filter operators that look at one value. Each gives a Condition that lacks only its path, and that borrows the
/// operand. They throw Error for an unknown operator or a bad operand.
namespace docfold::query {

/// `$exists` gives the test for presence, whatever its operand.
Condition value_test(const bson::Element& operation, const locale::Collation& collation);

/// Equality with any of the values.
Condition equality_test(std::span<const bson::ValueView> operands, const locale::Collation& collation);

/// `pattern` is a string or a regular expression. `options` may be missing.
Condition regex_test(bson::ValueView pattern, bson::ValueView options);

}  // namespace docfold::query
