// Emits are taken a block at a time, since the table may spill between blocks:
//
// 1. Count the emits of each class of keys.
// 2. Find the group of each class that has none yet, in the order of their first emits. If the key is new, that emit
//    becomes the group's first value, and takes no further part.
// 3. For each sum, minimum and maximum, combine the operands by class, and give each group one result.
// 4. For each update that keeps only the best operand, append each class's best.
// 5. Append all other operands in order.
#include "mr/job/batch_collector.h"

#include <algorithm>

#include "lib/base/numbering.h"
#include "mr/job/compiled_tier.h"
#include "mr/runtime/key_name.h"

namespace docfold::mr {
namespace {

using columns::Code;
using runtime::JsValue;

/// A block takes the table no further past its limit than this.
constexpr std::size_t most_block_bytes = 4 << 20;
constexpr std::size_t steps_between_releases = 32;
constexpr std::size_t prefetch_distance = 12;

}  // namespace

BatchCollector::BatchCollector(MappedBatch mapped, runtime::Machine& machine, EmitCollector& collector,
                               GroupTable& table)
    : mapped_(std::move(mapped)),
      machine_(machine),
      collector_(collector),
      table_(table),
      spills_seen_(table.spills()),
      class_of_(mapped_.classes.codes.begin(), mapped_.classes.codes.end()),
      spare_class_(static_cast<Code>(mapped_.classes.limit)),
      groups_(spare_class_ + 1),
      is_missing_(spare_class_),
      counts_(spare_class_ + 1),
      totals_(mapped_.combined.empty() ? 0 : spare_class_ + 1),
      named_counts_(mapped_.named_classes ? mapped_.named_classes->limit : 0) {
  for (const CombinedOperands& operands : mapped_.combined)
    runtime::require_exact(collector_.accumulators().reserve(operands.magnitude), operands.slot);
}

BatchCollector::Stretch BatchCollector::within(batch::Lanes lanes, Stretch emits) {
  const auto place = [lanes](std::size_t lane) {
    return static_cast<std::size_t>(std::ranges::lower_bound(lanes, lane) - lanes.begin());
  };
  return {place(emits.begin), place(emits.end)};
}

void BatchCollector::take_rows(std::size_t count) {
  rows_taken_ += count;
  const std::size_t end = within(mapped_.emits.lanes, {0, rows_taken_}).end;
  while (emits_taken_ < end) {
    const std::size_t block = std::max<std::size_t>(most_block_bytes / mapped_.bytes_per_emit, 1);
    const Stretch emits{emits_taken_, std::min(end, emits_taken_ + block)};
    take_emits(emits);
    emits_taken_ = emits.end;
    table_.spill_if_full();
  }
}

void BatchCollector::take_emits(Stretch emits) {
  if (std::exchange(spills_seen_, table_.spills()) != table_.spills()) std::ranges::fill(groups_, nullptr);
  count_classes(emits);
  find_groups(emits);
  for (const CombinedOperands& operands : mapped_.combined) combine(operands, emits);
  for (const Code code : touched_) table_.count_emits(*groups_[code], std::exchange(counts_[code], 0));

  for (const RankedOperands& operands : mapped_.ranked) take_best(operands, emits);

  const Stretch operands = within(mapped_.ordered.lanes, emits);
  if (mapped_.named_classes) {
    take_named(operands);
  } else if (mapped_.ordered_numbers != nullptr) {
    log_numbers(operands);
  } else {
    take_ordered(operands);
  }
  for (std::size_t emit = emits.begin; mapped_.folds_each && emit < emits.end; ++emit) {
    if (GroupTable::Group* group = group_of(emit))
      collector_.add_value(mapped_.emits.values.at(machine_.arena, emit), *group, table_);
    release_now_and_then();
  }
  collector_.release();
  machine_.reset();
}

void BatchCollector::release_now_and_then() {
  if (++steps_ % steps_between_releases != 0) return;
  collector_.release();
  machine_.reset();
  machine_.tick();
}

void BatchCollector::count_classes(Stretch emits) {
  const std::span<const Code> codes = std::span(class_of_).subspan(emits.begin, emits.end - emits.begin);
  std::uint32_t* counts = counts_.data();
  touched_.clear();
  if (codes.size() < 2 * std::size_t{spare_class_}) {
    for (const Code code : codes) {
      if (counts[code]++ == 0) touched_.push_back(code);
    }
    return;
  }
  for (const Code code : codes) ++counts[code];
  for (Code code = 0; code < spare_class_; ++code) {
    if (counts[code] > 0) touched_.push_back(code);
  }
}

void BatchCollector::find_groups(Stretch emits) {
  std::size_t missing = 0;
  for (const Code code : touched_) {
    is_missing_[code] = groups_[code] == nullptr ? 1 : 0;
    missing += is_missing_[code];
  }
  std::array<std::uint32_t, CompiledTier::most_held_emits> firsts;
  for (std::size_t emit = emits.begin; missing > 0;) {
    const std::size_t wanted = std::min(missing, firsts.size());
    for (std::size_t found = 0; found < wanted; ++emit) {
      firsts[found] = static_cast<std::uint32_t>(emit);
      found += std::exchange(is_missing_[class_of_[emit]], 0);
    }
    find_groups(std::span(firsts).first(wanted));
    missing -= wanted;
  }
}

void BatchCollector::find_groups(std::span<const std::uint32_t> emits) {
  for (const std::uint32_t emit : emits)
    machine_.emit(mapped_.emits.keys.at(machine_.arena, emit), JsValue::number(0), {.ends_call = true});
  collector_.prepare_keys(machine_.emits, table_);
  for (std::size_t i = 0; const std::uint32_t emit : emits) {
    const auto value = [&] { return mapped_.emits.values.at(machine_.arena, emit); };
    const auto [group, is_new] = collector_.find_group(machine_.emits[i++], table_, value);
    const Code code = class_of_[emit];
    groups_[code] = &group;
    if (is_new) {
      class_of_[emit] = spare_class_;
      --counts_[code];
    }
  }
  collector_.release();
  machine_.reset();
}

void BatchCollector::combine(const CombinedOperands& operands, Stretch emits) {
  const bool is_sum = operands.kind == AccumulatorKind::Sum;
  const bool is_minimum = operands.kind == AccumulatorKind::Minimum;
  // A total is NaN while it has no operand, as in a group. A sum that is sure to get one can start from -0 instead.
  const bool from_every_emit = operands.lanes.size() == class_of_.size();
  double* totals = totals_.data();
  for (const Code code : touched_) totals[code] = is_sum && from_every_emit && counts_[code] > 0 ? -0.0 : NAN;
  const auto each_operand = [&](const auto& change) {
    const Code* class_of = class_of_.data();
    const auto [begin, end] = within(operands.lanes, emits);
    for (std::size_t place = begin; place < end; ++place)
      change(totals[class_of[operands.lanes[place]]], operands.numbers[place]);
  };
  if (operands.numbers == nullptr) {
    for (const Code code : touched_) {
      if (counts_[code] > 0) totals[code] = operands.constant * (is_sum ? counts_[code] : 1);
    }
  } else if (is_sum && from_every_emit) {
    each_operand([](double& total, double number) { total += number; });
  } else if (is_sum) {
    each_operand([](double& total, double number) { add_to_total(total, number); });
  } else if (is_minimum) {
    each_operand([](double& best, double number) { best = best <= number ? best : number; });
  } else {
    each_operand([](double& best, double number) { best = best >= number ? best : number; });
  }

  for (std::size_t i = 0; const Code code : touched_) {
    if (++i + prefetch_distance < touched_.size())
      __builtin_prefetch(&groups_[touched_[i + prefetch_distance]]->accumulator(operands.slot));
    if (std::isnan(totals[code])) continue;
    if (is_sum) {
      add_to_total(groups_[code]->accumulator(operands.slot), totals[code]);
    } else {
      runtime::require_exact(
          NumberAccumulators::keep_extreme(*groups_[code], operands.slot, operands.kind, totals[code]));
    }
  }
}

void BatchCollector::take_best(const RankedOperands& operands, Stretch emits) {
  constexpr std::uint32_t none = UINT32_MAX;
  best_.resize(spare_class_ + 1);
  for (const Code code : touched_) best_[code] = none;
  best_[spare_class_] = none;
  const double sign = operands.preference.for_greatest ? 1 : -1;
  const auto [begin, end] = within(operands.lanes, emits);
  for (std::size_t place = begin; place < end; ++place) {
    std::uint32_t& best = best_[class_of_[operands.lanes[place]]];
    const double rank = sign * operands.ranks[place];
    const double to_beat = best != none ? sign * operands.ranks[best] : 0;
    if (best == none || rank > to_beat || (rank == to_beat && operands.preference.for_later))
      best = static_cast<std::uint32_t>(place);
  }
  // Two classes may share a group, and then their order matters.
  firsts_.clear();
  for (const Code code : touched_) {
    if (best_[code] != none) firsts_.push_back(best_[code]);
  }
  if (has_shared_groups()) std::ranges::sort(firsts_);
  for (const std::uint32_t place : firsts_) {
    collector_.combiner()->take_operand(table_, *group_of(operands.lanes[place]), operands.slot,
                                        operands.values.at(machine_.arena, place), {});
    release_now_and_then();
  }
}

std::size_t BatchCollector::slot_at(std::size_t place) {
  return static_cast<std::size_t>(mapped_.ordered.slots.at(machine_.arena, place).as_number());
}

void BatchCollector::take_operand(std::size_t place, JsValue operand) {
  const batch::Yield& ordered = mapped_.ordered;
  GroupTable::Group& group = *group_of(ordered.lanes[place]);
  if (runtime::Combiner* combiner = collector_.combiner()) {
    combiner->take_operand(table_, group, slot_at(place), operand, ordered.keys.at(machine_.arena, place));
  } else {
    collector_.add_value(operand, group, table_);
  }
  release_now_and_then();
}

/// Starts fetching what taking an operand will need.
void BatchCollector::expect(std::size_t place) {
  const batch::Yield& ordered = mapped_.ordered;
  GroupTable::Group* group = group_of(ordered.lanes[place]);
  __builtin_prefetch(group);
  if (group == nullptr || !table_.has_many_notes()) return;
  const std::size_t slot = slot_at(place);
  const bool is_own_name = collector_.combiner()->treatment(slot) == AccumulatorKind::Distinct;
  const JsValue name = (is_own_name ? ordered.values : ordered.keys).at(machine_.arena, place);
  if (name.is_primitive()) table_.expect_note(*group, static_cast<char>(slot), runtime::KeyName(name).view());
}

void BatchCollector::take_ordered(Stretch operands) {
  const batch::Yield& ordered = mapped_.ordered;
  for (std::size_t place = operands.begin; place < operands.end; ++place) {
    if (place + prefetch_distance < operands.end) expect(place + prefetch_distance);
    if (group_of(ordered.lanes[place]) != nullptr) take_operand(place, ordered.values.at(machine_.arena, place));
  }
}

/// Each class's entries get their room in its group's log at once.
void BatchCollector::log_numbers(Stretch operands) {
  constexpr std::size_t entry_size = NumberAccumulators::number_entry_size;
  const batch::Lanes lanes = mapped_.ordered.lanes;
  const Code* class_of = class_of_.data();
  if (has_shared_groups()) return take_ordered(operands);
  for (std::size_t place = operands.begin; place < operands.end; ++place) ++counts_[class_of[lanes[place]]];
  ends_.resize(spare_class_);
  for (const Code code : touched_) {
    if (counts_[code] > 0) ends_[code] = table_.extend(*groups_[code], entry_size * std::exchange(counts_[code], 0));
  }
  const bool has_one_slot = mapped_.ordered.slots.is(batch::Vector::Form::Constant);
  const std::size_t first_slot = slot_at(0);
  char** ends = ends_.data();
  for (std::size_t place = operands.begin; place < operands.end; ++place) {
    const Code code = class_of[lanes[place]];
    if (code == spare_class_) continue;
    NumberAccumulators::write_number(std::exchange(ends[code], ends[code] + entry_size),
                                     has_one_slot ? first_slot : slot_at(place), mapped_.ordered_numbers[place]);
  }
}

/// Keys that a script can tell apart, such as 1 and NumberLong(1), may be one to the table.
bool BatchCollector::has_shared_groups() const {
  if (mapped_.has_one_class_for_key) return false;
  Numbering<const GroupTable::Group*> distinct;
  for (const Code code : touched_) distinct.number(groups_[code], reinterpret_cast<std::uintptr_t>(groups_[code]));
  return distinct.size() < touched_.size();
}

/// Operands of one class are taken as one, in the place of the first.
void BatchCollector::take_named(Stretch operands) {
  const batch::Yield& named = mapped_.ordered;
  const std::span<const Code> class_of = mapped_.named_classes.value().codes;
  firsts_.clear();
  for (std::size_t place = operands.begin; place < operands.end; ++place) {
    if (class_of_[named.lanes[place]] != spare_class_ && named_counts_[class_of[place]]++ == 0)
      firsts_.push_back(static_cast<std::uint32_t>(place));
  }
  for (std::size_t i = 0; i < firsts_.size(); ++i) {
    if (i + prefetch_distance < firsts_.size()) expect(firsts_[i + prefetch_distance]);
    const std::uint32_t place = firsts_[i];
    const double times = std::exchange(named_counts_[class_of[place]], 0);
    const JsValue operand = named.values.at(machine_.arena, place);
    if (collector_.combiner()->treatment(slot_at(place)) != AccumulatorKind::Tally) {
      // A list may take every NaN, each in its own place.
      runtime::require_exact(!operand.is(runtime::Tag::Number) || !std::isnan(operand.as_number()));
      take_operand(place, operand);
      continue;
    }
    const double number = runtime::as_operand(AccumulatorKind::Tally, operand);
    runtime::require_exact(is_exact_integer(number));
    take_operand(place, JsValue::number(number * times));
  }
}

}  // namespace docfold::mr
