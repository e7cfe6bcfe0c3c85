#pragma once

#include "tests/support/grammar.h"

/// Generated jobs, and documents with odd values in them. Extend the rules with each construct that the compiler
/// learns.
namespace docfold::testing {

/// `%D` is a document's fields as JSON: n and m are mostly numbers, s and t strings, a an array, o an object, d a date.
const Grammar& document_grammar();

/// `%N`, `%S`, `%A`, `%O`, `%T`, `%B` and `%V` are expressions over `doc`: numbers, strings, arrays, objects, times,
/// booleans and any value. `%X` is statements that update `acc`.
const Grammar& expression_grammar();

/// `%M`, `%R` and `%F` are map, reduce and finalize functions that go together.
const Grammar& job_grammar();
/// Maps with branches, loops and variables, as a batch runs them.
const Grammar& control_grammar();

/// `%M` and `%R` are map and reduce functions that reach the objects `left` and `right` by many roads, and may change
/// them.
const Grammar& state_grammar();

}  // namespace docfold::testing
