#pragma once

#include <vector>

#include "mr/analysis/batch_plan.h"
#include "mr/batch/vector.h"
#include "mr/runtime/machine.h"

namespace docfold::mr::batch {

/// Runs a plan's kernels on vectors. It borrows its arguments. Not thread-safe.
class KernelRunner {
 public:
  KernelRunner(const BatchPlan& plan, const runtime::Executable& code, Workspace& space, const Interrupt& interrupt)
      : plan_(plan), machine_(code, interrupt), space_(space) {}

  /// Forgets the batch before, and the values that it made.
  void start(std::size_t lanes);

  /// `given` has the kernel's inputs, and then the variables that it reads. The results are its value, and then the
  /// variables that it writes.
  std::vector<Vector> run(std::size_t number, std::vector<Vector> given, std::size_t size);

  void tick() { machine_.tick(); }

 private:
  std::optional<Vector> take_short_cut(const Kernel& kernel, std::span<const Vector> given);
  std::optional<Classes> classes_of(const Kernel& kernel, std::span<const Vector> given, std::size_t size);
  std::vector<Vector> call_each(std::size_t number, std::span<const Vector> given, const Classes& classes);
  std::vector<JsValue*> places_of(std::span<const runtime::CompiledKernel::Parameter> parameters);

  const BatchPlan& plan_;
  runtime::Machine machine_;
  Workspace& space_;
  runtime::Frame frame_ = nullptr;
  /// How many more calls this batch may make before running its lanes one by one would have been quicker.
  std::ptrdiff_t calls_left_ = 0;
};

}  // namespace docfold::mr::batch
