#pragma once

#include "mr/analysis/job_plan.h"
#include "mr/runtime/code.h"

namespace docfold::mr::compiler {

/// Why a function stays on Duktape, such as "it uses Math.random (line 2, column 8)".
struct Refusal {
  std::string reason;
};

/// Compiles one of a plan's functions, and whatever it calls, or throws Refusal. The result borrows `globals`.
runtime::Executable compile(const JobPlan& plan, const FunctionPlan& function, Globals& globals);
/// The same for the kernels of a plan for running that function in batches.
runtime::Executable compile_kernels(const JobPlan& plan, const FunctionPlan& function, const BatchPlan& batch,
                                    Globals& globals);

}  // namespace docfold::mr::compiler
