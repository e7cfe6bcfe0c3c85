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

  /// If there is a tape, it notes there what they do.
  void take_all(std::span<Emit> emits, GroupTable& table, TableTape* tape = nullptr);
  /// Makes a tape's addition again, so many times.
  void repeat(const TableTape::Addition& addition, std::uint32_t times);

  // The parts of that, for whoever has emits in bulk.
  /// Encodes and hashes the keys. They last until the next call.
  void prepare_keys(std::span<Emit> emits, const GroupTable& table);
  /// For one of those emits. Only a new group needs its value.
  GroupTable::FoundGroup find_group(const Emit& emit, GroupTable& table, FunctionRef<runtime::JsValue()> value);
  /// For an emit that has been counted, and is not its group's first. The value is plain, and lasts until `release`.
  [[gnu::always_inline]] inline void add_value(runtime::JsValue value, GroupTable::Group& group, GroupTable& table) {
    if (combiner_) return combiner_->fold(table, group, value);
    if (value.is(runtime::Tag::Number)) return accumulators_.log_number(table, group, value_slot, value.as_number());
    accumulators_.log(table, group, value_slot, [&](Buffer& out) { runtime::append_tagged(unpacked_, value, out); });
  }
  /// Frees what it has made of the values so far.
  void release();
  NumberAccumulators& accumulators() { return accumulators_; }
  /// Null unless the job combines.
  runtime::Combiner* combiner() { return combiner_ ? &*combiner_ : nullptr; }

  /// Appends the log that a table would hold after these values of one key. False unless a fold combines them. They may
  /// be such logs themselves, up to `most_summary_levels` deep.
  bool summarize(Log& values, Buffer& log);
  static constexpr unsigned most_summary_levels = 16;

 private:
  void take(const Emit& emit, GroupTable& table, TableTape* tape);
  void take_entries(std::string_view entries, GroupTable& table);

  const ScriptProgram& program_;
  NumberAccumulators accumulators_;
  std::optional<runtime::Combiner> combiner_;
  /// For the parts of an emitted value that are unpacked only to be written.
  runtime::CallArena unpacked_;
  Buffer keys_;
};

}  // namespace docfold::mr
