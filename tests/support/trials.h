#pragma once

#include <map>

#include "tests/support/column_store.h"
#include "tests/support/grammar.h"

/// Generated jobs with their input, and running them in every way against the result that a model gave.
namespace docfold::testing {

struct Trial {
  std::vector<bson::OwnedDocument> documents;
  std::string map;
  std::string reduce;
  std::string finalize = {};
  /// Whether its calls may affect each other.
  bool shares_state = false;
  ColumnState columns = ColumnState::Absent;
};

/// The globals that every trial is given.
bson::OwnedDocument trial_scope();

/// A map, reduce and finalize that go together. One time in three, the input makes groups of one, two or three.
Trial job_trial(Dice& dice, ChoiceFilter allowed);
/// A map that emits what some statements or expressions come to.
Trial expression_trial(Dice& dice, ChoiceFilter allowed);
/// A map of branches and loops, on columns whose rows are mostly unlike.
Trial control_trial(Dice& dice, ChoiceFilter allowed);
/// A job that may or may not keep state between its calls.
Trial state_trial(Dice& dice, ChoiceFilter allowed);

/// A job trial on more documents, which are copies of a few of its own, so that the rows of a segment fall into
/// classes. Its columns are in any state, and its map may leave some rows to Duktape.
Trial on_columns(Trial trial, Dice& dice);

/// Which paths the trials took. They would prove little if they mostly failed, or never left the slow paths.
struct Coverage {
  std::uint64_t trials = 0;
  std::uint64_t failed = 0;
  std::uint64_t mapped_natively = 0;
  std::uint64_t spilled = 0;
  std::uint64_t sequential = 0;
  /// Those in which `map` read columns.
  std::map<ColumnState, std::uint64_t> from_columns;
  /// Of those, the ones in which it ran as a batch.
  std::uint64_t batched = 0;
  /// And the ones in which compiled code left some rows, but not all, to Duktape.
  std::uint64_t bailed_from_columns = 0;
  std::map<std::string, std::uint64_t, std::less<>> combining;
};

/// Runs the trial with each variant's options, and requires that `describe` gives `expected` for its results, or that
/// it fails if that is empty. Coverage is counted for the second variant.
void check_trial(const Trial& trial, std::string_view expected,
                 FunctionRef<std::string(bson::ValueView results)> describe,
                 std::span<const bson::OwnedDocument> variants, Coverage& coverage);

}  // namespace docfold::testing
