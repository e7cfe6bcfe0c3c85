// `$min`, `$max` and `$last` on BSON values. Each selects one operand, so a table need keep only its best so far.
//
// Operands that tie can differ, as 1 and 1.0 do, and input order settles which is selected. A worker's splits
// interleave with those of other workers, so a candidate carries the number of its split. It lies in the group's log:
//
//     room     4 bytes: the space for the value
//     split    4 bytes
//     value    tagged, and padded to fill the room
//
// A better operand overwrites it there. One that does not fit starts a new candidate with at least twice the room, so
// memory follows the largest operand and not their number. The old candidate stays, and loses when the log is read.
#pragma once

#include "mr/combine/accumulator_kind.h"
#include "mr/shuffle/group_table.h"

namespace docfold::mr {

/// The map side. `candidate` is where this accumulator's candidate lies in the table, or null. If a new one is needed,
/// it is appended to the log after `entry_header`.
void offer_candidate(AccumulatorKind kind, bson::ValueView operand, char*& candidate, GroupTable& table,
                     GroupTable::Group& group, std::string_view entry_header);

/// The reduce side. It takes one key's candidates in the order of its log.
class BestOperand {
 public:
  explicit BestOperand(AccumulatorKind kind) : kind_(kind) {}

  void offer(bson::ValueView operand, std::uint32_t split);
  /// Reads what `offer_candidate` wrote after the header, and moves `at` past it.
  void take_candidate(const char*& at);

  /// Missing if nothing was selected. It lasts until the next change.
  bson::ValueView selected() const { return best_.empty() ? bson::ValueView() : bson::load_tagged(best_.data()); }
  void clear() { best_.clear(); }

 private:
  AccumulatorKind kind_;
  Buffer best_;
  std::uint32_t split_ = 0;
};

}  // namespace docfold::mr
