// Accumulators of numbers, in a worker's table. Each is a double in its group, which is NaN until its first operand.
#pragma once

#include "lib/bson/builder.h"
#include "mr/combine/exactness.h"
#include "mr/shuffle/group_table.h"

namespace docfold::mr {

inline void add_to_total(double& total, double integer) {
  assert(is_exact_integer(integer));
  total = std::isnan(total) ? integer : total + integer;
}

/// The accumulators of a fold or a view, where every number is a double. A call that returns false has found that
/// combining would not be exact, and the job must start again with less of it. Not thread-safe.
class NumberAccumulators {
 public:
  /// `workers` of them share one allowance.
  explicit NumberAccumulators(unsigned workers) : allowance_(workers) {}

  /// For when the totals so far will never meet the later ones here. It gets a whole allowance.
  void renew_allowance() { allowance_ = SumAllowance(); }

  [[nodiscard]] bool add(GroupTable::Group& group, std::size_t slot, double operand) {
    if (!allowance_.spend(operand)) return false;
    add_to_total(group.accumulator(slot), operand);
    return true;
  }

  [[nodiscard]] static bool keep_extreme(GroupTable::Group& group, std::size_t slot, AccumulatorKind kind,
                                         double operand) {
    assert(kind == AccumulatorKind::Minimum || kind == AccumulatorKind::Maximum);
    if (!is_totally_ordered(operand)) return false;
    double& best = group.accumulator(slot);
    const bool stands = kind == AccumulatorKind::Minimum ? best <= operand : best >= operand;
    if (!stands) best = operand;
    return true;
  }

  /// A name's first entry keeps its place in the order of names, and later operands are added to it where it lies.
  [[nodiscard]] bool tally(GroupTable& table, GroupTable::Group& group, std::size_t slot, std::string_view name,
                           double operand) {
    if (!allowance_.spend(operand)) return false;
    char*& total = table.note(group, static_cast<char>(slot), name);
    if (total == nullptr) {
      total = log(table, group, slot, name, [operand](Buffer& out) { bson::write_tagged(out, operand); });
    } else {
      store(total, load<double>(total) + operand);
    }
    return true;
  }

  /// Leaves an operand uncombined, as an entry of the log: the slot, what `write_tagged(Buffer&)` appends, and a
  /// tally's name. Returns where the operand's payload is.
  char* log(GroupTable& table, GroupTable::Group& group, std::size_t slot, std::optional<std::string_view> name,
            const auto& write_tagged) {
    constexpr std::size_t slot_and_type_bytes = 2;
    assert(slot != value_slot && slot <= UINT8_MAX);
    entry_.clear();
    entry_.push(static_cast<char>(slot));
    write_tagged(entry_);
    if (name) entry_.append_sized(*name);
    return table.append(group, entry_.view()) + slot_and_type_bytes;
  }

 private:
  SumAllowance allowance_;
  Buffer entry_;
};

}  // namespace docfold::mr
