// Accumulators of numbers, in a worker's table. Each is a double in its group, which is NaN until its first operand.
#pragma once

#include "lib/bson/builder.h"
#include "mr/combine/exactness.h"
#include "mr/combine/table_tape.h"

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

  /// For when the totals so far will never meet the later ones here. It gets one of `shares` parts of an allowance.
  void renew_allowance(unsigned shares) { allowance_ = SumAllowance(shares); }

  /// Notes what it does on this tape from now on, or on none.
  void record_on(TableTape* tape) { tape_ = tape; }

  /// For whoever adds integers by `add_to_total`: the sum of their magnitudes.
  [[nodiscard]] bool reserve(double magnitude) { return allowance_.spend(magnitude); }

  [[nodiscard]] bool add(GroupTable::Group& group, std::size_t slot, double operand) {
    if (!allowance_.spend(operand)) return false;
    add_to_total(group.accumulator(slot), operand);
    if (tape_ != nullptr) tape_->additions.push_back({reinterpret_cast<char*>(&group.accumulator(slot)), operand});
    return true;
  }

  /// Makes an addition from a tape again, so many times.
  [[nodiscard]] bool repeat(const TableTape::Addition& addition, std::uint32_t times) {
    if (!allowance_.spend(addition.operand * times)) return false;
    addition.repeat(times);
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
      constexpr std::size_t slot_and_type_bytes = 2;
      write_entry(slot, [operand](Buffer& out) { bson::write_tagged(out, operand); });
      entry_.append_sized(name);
      total = table.append(group, entry_.view()) + slot_and_type_bytes;
    } else {
      store(total, load<double>(total) + operand);
    }
    if (tape_ != nullptr) tape_->additions.push_back({total, operand});
    return true;
  }

  /// Leaves an operand or a value uncombined, as an entry of the log: the slot, and what `write(Buffer&)` appends. That
  /// is a tagged value, and its sized name if it has one.
  void log(GroupTable& table, GroupTable::Group& group, std::size_t slot, const auto& write) {
    write_entry(slot, write);
    const char* entry = table.append(group, entry_.view());
    if (tape_ != nullptr) tape_->appendices.push_back({&group, {entry, entry_.size()}});
  }

  /// The same for a set's member, unless the group has had that name. So a tape has nothing to repeat.
  void log_once(GroupTable& table, GroupTable::Group& group, std::size_t slot, std::string_view name,
                const auto& write) {
    char*& entry = table.note(group, static_cast<char>(slot), name);
    if (entry != nullptr) return;
    write_entry(slot, write);
    entry = table.append(group, entry_.view());
  }

  /// `log` for a number, which needs no copying.
  void log_number(GroupTable& table, GroupTable::Group& group, std::size_t slot, double number) {
    char* entry = table.extend(group, number_entry_size);
    write_number(entry, slot, number);
    if (tape_ != nullptr) tape_->appendices.push_back({&group, {entry, number_entry_size}});
  }
  static constexpr std::size_t number_entry_size = 2 + sizeof(double);
  static void write_number(char* entry, std::size_t slot, double number) {
    entry[0] = static_cast<char>(slot);
    entry[1] = static_cast<char>(bson::Type::Double);
    store(entry + 2, std::isnan(number) ? double{NAN} : number);  // NaN has many encodings
  }

 private:
  void write_entry(std::size_t slot, const auto& write) {
    assert(slot <= UINT8_MAX);
    entry_.clear();
    entry_.push(static_cast<char>(slot));
    write(entry_);
  }

  SumAllowance allowance_;
  Buffer entry_;
  TableTape* tape_ = nullptr;
};

}  // namespace docfold::mr
