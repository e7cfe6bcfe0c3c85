#pragma once

#include <algorithm>

#include "lib/columns/layout.h"
#include "lib/query/number.h"
#include "mr/combine/number_accumulators.h"

namespace docfold::mr {

/// `$sum` and `$avg` in a worker's table. The result's type depends on those of the operands, so whole numbers of each
/// type have a slot, and one more counts them. Totals end up in 128 bits, so each need only be exact by itself.
class TypedSum {
  static constexpr bson::Type whole_types[] = {bson::Type::Int32, bson::Type::Int64, bson::Type::Double};
  static constexpr std::size_t count_offset = std::size(whole_types);
  /// Totals stop here, which leaves room for all that a tape can add to them unchecked in one segment.
  static constexpr double largest_total = exact_limit / 4;
  static constexpr double largest_repeated = exact_limit / TableTape::longest / columns::most_unwound_rows;

 public:
  static constexpr std::size_t slots = count_offset + 1;

  /// False if the operand is not a whole number, or the total would no longer be exact. It then belongs in the log.
  [[nodiscard]] static bool add(GroupTable::Group& group, std::size_t first_slot, bson::ValueView operand,
                                TableTape* tape) {
    const auto offset = static_cast<std::size_t>(std::ranges::find(whole_types, operand.type()) - whole_types);
    if (offset == std::size(whole_types)) return false;
    const double number = operand.to_double();
    double& total = group.accumulator(first_slot + offset);
    if (!is_exact_integer(number) || std::abs(number) >= largest_total || std::abs(total) >= largest_total)
      return false;
    add_to_total(total, number);
    double& count = group.accumulator(first_slot + count_offset);
    add_to_total(count, 1);
    if (tape == nullptr) return true;
    tape->is_spoilt |= std::abs(number) > largest_repeated;
    tape->additions.push_back({reinterpret_cast<char*>(&total), number});
    tape->additions.push_back({reinterpret_cast<char*>(&count), 1});
    return true;
  }

  /// The reduce side: takes what a table held in the slot at `offset` from the first.
  static void merge(query::Sum& sum, std::size_t offset, double total) {
    assert(offset < slots);
    if (offset == count_offset) {
      sum.add_count(total);
    } else {
      sum.add_whole(total, whole_types[offset]);
    }
  }
};

}  // namespace docfold::mr
