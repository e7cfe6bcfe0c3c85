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

  /// Whether a tape of these would note where each number that has an `origin` goes.
  bool follows_origins(std::span<const Emit> emits) const;
  /// Gives another row's number to the slot that a tape has noted.
  void pass(const TableTape::Appendix& noted, double number, GroupTable& table);

  /// From now on, keys that have an `entry_number` come from one segment, and those numbers are below this. So each
  /// number's group is looked up once.
  void expect_entries(std::size_t limit) { group_of_entry_.assign(limit, nullptr); }

  /// Appends the log that a table would hold after these values of one key. False unless a fold combines them.
  bool summarize(Log& values, Buffer& log);

 private:
  void hash_keys(std::span<Emit> emits, const KeyTable& table) const;
  void take(const Emit& emit, std::string_view encoded_key, GroupTable& table);
  [[gnu::always_inline]] inline void add_value(const Emit& emit, GroupTable::Group& group, GroupTable& table);

  const ScriptProgram& program_;
  NumberAccumulators accumulators_;
  std::optional<runtime::Combiner> combiner_;
  /// For the parts of an emitted value that are unpacked only to be written.
  runtime::CallArena unpacked_;
  Buffer keys_;
  /// Null where it is not known yet, as for the number 0.
  std::vector<GroupTable::Group*> group_of_entry_ = {nullptr};
  std::size_t spills_seen_ = 0;
  TableTape* tape_ = nullptr;
};

}  // namespace docfold::mr
