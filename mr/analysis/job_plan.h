#pragma once

#include "lib/query/path_set.h"
#include "mr/analysis/batch_plan.h"
#include "mr/analysis/fold.h"

/// The first stage of a job: from the text of its functions to a plan. It runs nothing.
namespace docfold::mr {

enum class Role : std::uint8_t { Map, Reduce, Finalize };

std::string_view name_of(Role role);

struct JobSources {
  std::string map;
  std::string reduce;
  /// Empty for none.
  std::string finalize = {};
};

struct FunctionPlan {
  Role role;
  /// It keeps the text as it was written, though a reducer's nodes may have been rewritten.
  std::unique_ptr<js::Tree> tree;
  /// Why it runs on Duktape, such as "it uses Math.random (line 2, column 8)". Empty if it is compiled. Analysis gives
  /// the reasons that hold for the whole job, and the compiler adds what it does not handle.
  std::string duktape_because = {};
  /// For `map` and for the pass of a fold, if they can run on many inputs at once.
  std::optional<BatchPlan> batches = {};
};

struct JobPlan {
  /// Map, reduce, and finalize if there is one.
  std::vector<FunctionPlan> functions;
  /// What map reads of each document.
  query::PathSet paths;
  /// What the job may do.
  Effects possible;
  /// What it is taken to do, which both tiers check as it runs. When it speculates, that is less.
  Effects assumed;
  /// Whether reduce has been rewritten to take its values one by one: see pass.h.
  bool streams = false;
  /// Set if its passes are folds.
  std::optional<FoldPlan> fold = {};
  /// Whether reduce reads a parameter that only CouchDB would give it.
  bool expects_rereduce = false;
};

struct PlanOptions {
  bool compile = true;
  /// Whether to take the job for a pure one, if it only may not be.
  bool speculate = false;
  /// Unless it is empty: what the job did that an earlier plan had ruled out. Nothing at all is then assumed.
  std::string surprise = {};
  /// Whether `emit(key)` emits null.
  bool value_is_optional = false;
};

/// Throws Error for a function that does not parse, or cannot work.
JobPlan plan_job(const JobSources& sources, Globals& globals, const PlanOptions& options);
/// The same for one function of any arguments, which takes the role of `finalize`.
JobPlan plan_function(std::string_view source, Globals& globals);

}  // namespace docfold::mr
