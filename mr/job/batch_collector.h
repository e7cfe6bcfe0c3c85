#pragma once

#include "mr/job/batch_tier.h"
#include "mr/job/emit_collector.h"

namespace docfold::mr {

/// Puts a batch's emits into a worker's table, with the same result as taking them one by one. It looks each key up
/// once, and adds up what it can before it touches a group. It borrows its arguments. Not thread-safe.
class BatchCollector {
 public:
  /// `machine` is that of `map`, and has no emits. Throws Restart when the data does not fit the fold.
  BatchCollector(MappedBatch mapped, runtime::Machine& machine, EmitCollector& collector, GroupTable& table);

  /// Takes the emits of the next so many rows. It spills the table when that is full.
  void take_rows(std::size_t count);

 private:
  /// Places in a list whose lanes rise.
  struct Stretch {
    std::size_t begin;
    std::size_t end;
  };
  static Stretch within(batch::Lanes lanes, Stretch emits);

  void take_emits(Stretch emits);
  void count_classes(Stretch emits);
  void find_groups(Stretch emits);
  void find_groups(std::span<const std::uint32_t> emits);
  void combine(const CombinedOperands& operands, Stretch emits);
  void take_best(const RankedOperands& operands, Stretch emits);
  void take_ordered(Stretch operands);
  void log_numbers(Stretch operands);
  bool has_shared_groups() const;
  void expect(std::size_t place);
  std::size_t slot_at(std::size_t place);
  void take_named(Stretch operands);
  void take_operand(std::size_t place, runtime::JsValue operand);
  /// Null for one that has become a group's first value.
  GroupTable::Group* group_of(std::size_t emit) const { return groups_[class_of_[emit]]; }
  void release_now_and_then();

  MappedBatch mapped_;
  runtime::Machine& machine_;
  EmitCollector& collector_;
  GroupTable& table_;
  std::size_t rows_taken_ = 0;
  std::size_t emits_taken_ = 0;
  std::size_t spills_seen_;
  std::size_t steps_ = 0;

  /// By emit: its key's class. One that has been taken whole is moved to `spare_class_`, which has no group.
  std::vector<columns::Code> class_of_;
  columns::Code spare_class_;
  /// By class. The counts and the totals are those of the emits in hand.
  std::vector<GroupTable::Group*> groups_;
  std::vector<std::uint8_t> is_missing_;
  std::vector<std::uint32_t> counts_;
  std::vector<double> totals_;
  std::vector<char*> ends_;
  std::vector<std::uint32_t> best_;
  /// The classes of the emits in hand.
  std::vector<columns::Code> touched_;
  /// Places of operands, one for each class.
  std::vector<std::uint32_t> firsts_;
  /// By class of named operands.
  std::vector<std::uint32_t> named_counts_;
};

}  // namespace docfold::mr
