#pragma once

#include "mr/job/script_program.h"
#include "mr/runtime/combiner.h"

namespace docfold::mr {

/// Puts what a job emits into a worker's table: as values, or for a fold as operands. It throws Restart when the data
/// does not fit the fold. Not thread-safe.
class EmitCollector {
 public:
  using Emit = runtime::Machine::Emit;

  EmitCollector(const ScriptProgram& program, const storage::Resources& resources);

  void take_all(std::span<Emit> emits, GroupTable& table);

  /// Appends the log that a table would hold after these values of one key. False unless a fold combines them.
  bool summarize(Log& values, Buffer& log);

 private:
  void take(const Emit& emit, std::string_view encoded_key, GroupTable& table);

  const ScriptProgram& program_;
  std::optional<runtime::Combiner> combiner_;
  /// For the parts of an emitted value that are unpacked only to be written.
  runtime::CallArena unpacked_;
  Buffer keys_;
  Buffer entry_;
};

}  // namespace docfold::mr
