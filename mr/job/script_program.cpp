#include "mr/job/script_program.h"

#include "mr/compiler/compile.h"
#include "mr/job/script_worker.h"

namespace docfold::mr {

ScriptProgram::ScriptProgram(JobSources sources, Globals globals, ScriptOptions options)
    : sources_(std::move(sources)), globals_(std::move(globals)), options_(std::move(options)) {
  prepare({.compile = options_.compile, .speculate = options_.speculate});
  combining_ = most_combining();
}

void ScriptProgram::prepare(const PlanOptions& options) {
  code_ = {};
  plan_ = plan_job(sources_, globals_, options);
  for (FunctionPlan& function : plan_.functions) {
    if (!function.duktape_because.empty()) continue;
    try {
      code_[static_cast<std::size_t>(function.role)] = compiler::compile(plan_, function, globals_);
    } catch (compiler::Refusal& refusal) {
      function.duktape_because = std::move(refusal.reason);
    }
  }
  if (compiled(Role::Reduce) != nullptr) return;
  plan_.streams = false;
  plan_.fold.reset();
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

void ScriptProgram::retreat(const Restart& restart) {
  // Unless it was speculating, a breach means that the analysis has missed something.
  if (!restart.breach.empty())
    prepare({.compile = options_.compile, .surprise = plan_.assumed.is_speculative ? "" : restart.breach});
  combining_ = restart.next;
  for (std::atomic<std::uint64_t>& count : repeated_) count = 0;
}

}  // namespace docfold::mr
