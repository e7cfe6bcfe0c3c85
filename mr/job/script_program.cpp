#include "mr/job/script_program.h"

#include <algorithm>

#include "mr/compiler/compile.h"
#include "mr/job/script_worker.h"

namespace docfold::mr {

ScriptProgram::ScriptProgram(JobSources sources, Globals globals, ScriptOptions options)
    : sources_(std::move(sources)),
      globals_(std::move(globals)),
      options_(std::move(options)),
      named_reducer_(find_named_reducer(sources_.reduce)) {
  if (named_reducer_ != nullptr) sources_.reduce = named_reducer_->fold;
  prepare({.compile = options_.compile, .speculate = options_.speculate});
  combining_ = most_combining();
}

void ScriptProgram::prepare(PlanOptions options) {
  options.value_is_optional = options_.value_is_optional;
  code_ = {};
  kernels_ = {};
  plan_ = plan_job(sources_, globals_, options);
  for (FunctionPlan& function : plan_.functions) {
    if (function.duktape_because.empty()) compile(function);
  }
  if (compiled(Role::Reduce) != nullptr) return;
  plan_.streams = false;
  plan_.fold.reset();
}

void ScriptProgram::compile(FunctionPlan& function) {
  const auto role = static_cast<std::size_t>(function.role);
  try {
    code_[role] = compiler::compile(plan_, function, globals_);
    if (function.batches) kernels_[role] = compiler::compile_kernels(plan_, function, *function.batches, globals_);
  } catch (compiler::Refusal& refusal) {
    if (!code_[role]) function.duktape_because = std::move(refusal.reason);
  }
}

Combining ScriptProgram::most_combining() const {
  // Combining may make the job start again, and one that prints must not be seen to.
  if (!options_.fold || is_sequential() || !plan_.fold) return Combining::None;
  return plan_.fold->may_combine ? Combining::Accumulators : Combining::Operands;
}

const runtime::Executable* ScriptProgram::compiled(Role role) const {
  const std::optional<runtime::Executable>& code = code_[static_cast<std::size_t>(role)];
  return code ? &*code : nullptr;
}

const runtime::Executable* ScriptProgram::kernels(Role role) const {
  const std::optional<runtime::Executable>& code = kernels_[static_cast<std::size_t>(role)];
  return code ? &*code : nullptr;
}

std::unique_ptr<Worker> ScriptProgram::make_worker(const storage::Resources& resources) {
  return std::make_unique<ScriptWorker>(*this, resources);
}

query::PathSet ScriptProgram::paths() const {
  query::PathSet paths = plan_.paths;
  // An error names the document. Compiled code never fails, and a bail asks for the `_id` itself.
  if (compiled(Role::Map) == nullptr) paths.add("_id");
  return paths;
}

std::size_t ScriptProgram::accumulators() const {
  return combining_ == Combining::Accumulators ? plan_.fold.value().updates.size() : 0;
}

/// Stops combining one accumulator, such as a price's sum beside a count. False if that cannot be done, or would leave
/// none.
bool ScriptProgram::keep_in_order(std::size_t slot) {
  if (slot == 0) return false;
  auto& accumulators = code_[static_cast<std::size_t>(Role::Reduce)].value().pass.value().accumulators;
  const auto in_order = std::ranges::count(accumulators, AccumulatorKind::Ordered, &runtime::FoldAccumulator::kind);
  // Each such step starts the job again, so there are few.
  constexpr std::ptrdiff_t most_in_order = 2;
  const FoldUpdate& update = plan_.fold.value().updates[slot - 1];
  const bool stands_apart = update.assign != nullptr || update.preference;
  if (!stands_apart || in_order >= most_in_order || in_order + 1 == std::ssize(accumulators)) return false;
  accumulators[slot - 1].kind = AccumulatorKind::Ordered;
  return true;
}

void ScriptProgram::retreat(const Restart& restart) {
  // Unless it was speculating, a breach means that the analysis has missed something.
  if (!restart.breach.empty())
    prepare({.compile = options_.compile, .surprise = plan_.assumed.is_speculative ? "" : restart.breach});
  if (!keep_in_order(restart.inexact_slot)) combining_ = restart.next;
  batches_run_ = 0;
  for (std::atomic<std::uint64_t>& count : repeated_) count = 0;
}

}  // namespace docfold::mr
