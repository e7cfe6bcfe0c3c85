#pragma once

#include "lib/js/runtime/heap.h"
#include "mr/job/script_program.h"

namespace docfold::mr {

/// One thread's copy of a job's functions on Duktape, watched for anything that the plan rules out. The heap is made
/// only if some call needs it.
///
/// Calls throw Error, naming the document or the key; or Restart, if the call could affect another.
class DuktapeTier {
 public:
  DuktapeTier(const ScriptProgram& program, Interrupt interrupt);

  /// Appends a tagged key and a tagged value for each emit.
  void map(bson::View document, Buffer& emitted);
  /// Each appends its result, tagged.
  void reduce(bson::ValueView key, Log& values, Buffer& result);
  void finalize(bson::ValueView key, bson::ValueView value, Buffer& result);

 private:
  void make_heap();
  void give_globals(bool carried);
  void call(Role role, FunctionRef<void(js::Heap::Function)> invoke);

  const ScriptProgram& program_;
  Interrupt interrupt_;
  js::FieldList fields_;
  std::optional<js::Heap> heap_;
  /// By role.
  std::vector<js::Heap::Function> functions_;
};

}  // namespace docfold::mr
