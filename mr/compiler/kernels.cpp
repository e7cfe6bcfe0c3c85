// Compiles the kernels of mr/analysis/batch_plan.h. They are ordinary code, whose inputs are slots in one frame.
#include "mr/compiler/compile.h"
#include "mr/compiler/compiler.h"

namespace docfold::mr::compiler {

Executable compile_kernels(const JobPlan& plan, const FunctionPlan& function, const BatchPlan& batch,
                           Globals& globals) {
  return Compiler(plan, globals).compile_kernels(function, batch);
}

Executable Compiler::compile_kernels(const FunctionPlan& planned, const BatchPlan& batch) && {
  start(planned);
  find_methods(root_, own_methods_);
  in_fold_ = role_ == Role::Reduce;
  FrameLayout outermost{nullptr, planned.tree.get()};
  FrameLayout shared{&outermost, planned.tree.get()};
  context_ = &shared;
  CompiledFunction& owner = program_.functions.emplace_back();
  current_ = {root_, root_, &owner};

  for (const Binding* helper : batch.helpers) shared.slots[helper] = {shared.frame_size++, false};
  batch_helpers_.insert(batch.helpers.begin(), batch.helpers.end());
  const auto lasting = shared.slots;
  for (const Kernel& each : batch.kernels) {
    program_.kernels.push_back(kernel(each));
    shared.slots = lasting;  // so that no kernel can name a variable that it was not given
  }
  owner.frame_size = shared.frame_size;
  return std::move(program_);
}

CompiledKernel Compiler::kernel(const Kernel& planned) {
  CompiledKernel compiled;
  for (const KernelInput& input : planned.inputs) {
    const std::size_t slot = context_->frame_size++;
    compiled.given.push_back({slot, false});
    for (const Node* mention : input.mentions) {
      context_->slots[mention] = {slot, false};
      inputs_.insert(mention);
    }
  }
  for (const Node* identifier : planned.read) compiled.given.push_back(kernel_variable(identifier));
  for (const Node* identifier : planned.written) compiled.written.push_back(kernel_variable(identifier));

  if (planned.expression != nullptr) {
    compiled.code = expression(planned.expression);
  } else {
    compiled.code = value_of([body = sequence(planned.statements)](Machine& machine, Frame frame) {
      body(machine, frame);
      return JsValue();
    });
  }
  inputs_.clear();
  return compiled;
}

CompiledKernel::Parameter Compiler::kernel_variable(const Node* identifier) {
  if (identifier->is_global()) return {global(identifier).slot, true};
  const auto [entry, is_new] = context_->slots.try_emplace(identifier->binding, context_->frame_size, false);
  if (is_new) ++context_->frame_size;
  return {entry->second.first, false};
}

}  // namespace docfold::mr::compiler
