#pragma once

#include <array>
#include <atomic>

#include "mr/analysis/job_plan.h"
#include "mr/job/named_reducers.h"
#include "mr/job/program.h"
#include "mr/runtime/code.h"

namespace docfold::mr {

struct ScriptOptions {
  bool compile = true;
  /// Off where `reduce` must see the values themselves.
  bool fold = true;
  /// Whether to run the job as a pure one for as long as it behaves like one.
  bool speculate = false;
  std::function<void(std::string_view)> print = {};
  /// As in HeapOptions. Such a job fails if it turns out not to be pure.
  bool repeatable = false;
  /// Whether `emit(key)` emits null, as in a view, or is an error, as in MongoDB.
  bool value_is_optional = false;

  bool may_start_again() const { return speculate && !repeatable; }
};

/// A job in JavaScript: its plan, and the code for each function that compiles. The rest run on Duktape, as does any
/// compiled call that bails.
///
/// Many a job only looks as if its calls could affect each other. It first runs as if they cannot, and starts again on
/// one heap if one tries to. Should it then do even more than the analysis found, it starts once more, with nothing
/// assumed.
class ScriptProgram final : public Program {
 public:
  /// Throws Error for a function that does not parse, or cannot work.
  ScriptProgram(JobSources sources, Globals globals, ScriptOptions options);

  std::unique_ptr<Worker> make_worker(const storage::Resources& resources) override;
  bool has_finalize() const override { return !sources_.finalize.empty(); }
  bool has_named_reducer() const override { return named_reducer_ != nullptr; }
  query::PathSet paths() const override;
  bool is_sequential() const override { return !plan_.assumed.sequential_because.empty(); }
  std::size_t accumulators() const override;
  void retreat(const Restart& restart) override;

  const JobPlan& plan() const { return plan_; }
  const Globals& globals() const { return globals_; }
  const ScriptOptions& options() const { return options_; }
  const NamedReducer* named_reducer() const { return named_reducer_; }
  Combining combining() const { return combining_; }
  /// Null if the job has no such function, or it runs on Duktape.
  const runtime::Executable* compiled(Role role) const;
  /// Those of the function's BatchPlan. Null if it has none.
  const runtime::Executable* kernels(Role role) const;
  /// How many segments `map` has taken as a batch.
  std::atomic<std::uint64_t>& batches_run() const { return batches_run_; }
  /// How many compiled calls Duktape has had to repeat.
  std::atomic<std::uint64_t>& repeated(Role role) const { return repeated_[static_cast<std::size_t>(role)]; }

 private:
  static constexpr std::size_t role_count = 3;

  void prepare(PlanOptions options);
  void compile(FunctionPlan& function);
  Combining most_combining() const;
  bool keep_in_order(std::size_t slot);

  JobSources sources_;
  Globals globals_;
  ScriptOptions options_;
  const NamedReducer* named_reducer_;
  JobPlan plan_;
  std::array<std::optional<runtime::Executable>, role_count> code_;
  std::array<std::optional<runtime::Executable>, role_count> kernels_;
  mutable std::atomic<std::uint64_t> batches_run_ = 0;
  mutable std::array<std::atomic<std::uint64_t>, role_count> repeated_{};
  Combining combining_ = Combining::None;
};

}  // namespace docfold::mr
