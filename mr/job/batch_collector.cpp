// Emits are taken a block at a time, since the table may spill between blocks:
//
// 1. Count the emits of each class of keys.
// 2. Find the group of each class that has none yet, in the order of their first emits. If the key is new, that emit
//    becomes the group's first value, and takes no further part.
// 3. For each sum, minimum and maximum, combine the operands by class, and give each group one result.
// 4. Append all other operands in order.
#include "mr/job/batch_collector.h"

#include <algorithm>

#include "mr/job/compiled_tier.h"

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
  find_groups();
  for (const CombinedOperands& operands : mapped_.combined) combine(operands, emits);
  for (const Code code : touched_) table_.count_emits(*groups_[code], std::exchange(counts_[code], 0));

  if (mapped_.named_classes) {
    take_named(within(mapped_.ordered.lanes, emits));
  } else {
    take_ordered(within(mapped_.ordered.lanes, emits));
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
  firsts_.resize(std::min<std::size_t>(emits.end - emits.begin, spare_class_) + 1);
  std::uint32_t* next = firsts_.data();
  const Code* class_of = class_of_.data();
  std::uint32_t* counts = counts_.data();
  for (std::size_t emit = emits.begin; emit < emits.end; ++emit) {
    *next = static_cast<std::uint32_t>(emit);
    next += counts[class_of[emit]]++ == 0 ? 1 : 0;
  }
  firsts_.resize(static_cast<std::size_t>(next - firsts_.data()));
  touched_.clear();
  for (const std::uint32_t emit : firsts_) touched_.push_back(class_of[emit]);
}

void BatchCollector::find_groups() {
  std::erase_if(firsts_, [this](std::uint32_t emit) { return group_of(emit) != nullptr; });
  for (std::span<const std::uint32_t> rest = firsts_; !rest.empty();) {
    const std::size_t count = std::min(rest.size(), CompiledTier::most_held_emits);
    find_groups(rest.first(count));
    rest = rest.subspan(count);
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

  for (const Code code : touched_) {
    if (std::isnan(totals[code])) continue;
    if (is_sum) {
      add_to_total(groups_[code]->accumulator(operands.slot), totals[code]);
    } else {
      runtime::require_exact(
          NumberAccumulators::keep_extreme(*groups_[code], operands.slot, operands.kind, totals[code]));
    }
  }
}

void BatchCollector::take_operand(std::size_t place, JsValue operand) {
  const batch::Yield& ordered = mapped_.ordered;
  GroupTable::Group& group = *group_of(ordered.lanes[place]);
  if (runtime::Combiner* combiner = collector_.combiner()) {
    const auto slot = static_cast<std::size_t>(ordered.slots.at(machine_.arena, place).as_number());
    combiner->take_operand(table_, group, slot, operand, ordered.keys.at(machine_.arena, place));
  } else {
    collector_.add_value(operand, group, table_);
  }
  release_now_and_then();
}

void BatchCollector::take_ordered(Stretch operands) {
  const batch::Yield& ordered = mapped_.ordered;
  NumberAccumulators& accumulators = collector_.accumulators();
  const bool prefetches = table_.keys().outgrows_cache();
  for (std::size_t place = operands.begin; place < operands.end; ++place) {
    if (prefetches && place + prefetch_distance < operands.end)
      __builtin_prefetch(group_of(ordered.lanes[place + prefetch_distance]));
    GroupTable::Group* group = group_of(ordered.lanes[place]);
    if (group == nullptr) continue;
    if (mapped_.ordered_numbers == nullptr) {
      take_operand(place, ordered.values.at(machine_.arena, place));
      continue;
    }
    const auto slot = static_cast<std::size_t>(ordered.slots.at(machine_.arena, place).as_number());
    accumulators.log_number(table_, *group, slot, mapped_.ordered_numbers[place]);
  }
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
  for (const std::uint32_t place : firsts_) {
    const double times = std::exchange(named_counts_[class_of[place]], 0);
    const auto slot = static_cast<std::size_t>(named.slots.at(machine_.arena, place).as_number());
    const JsValue operand = named.values.at(machine_.arena, place);
    if (collector_.combiner()->treatment(slot) != AccumulatorKind::Tally) {
      take_operand(place, operand);
      continue;
    }
    const double number = runtime::as_operand(AccumulatorKind::Tally, operand);
    runtime::require_exact(is_exact_integer(number));
    take_operand(place, JsValue::number(number * times));
  }
}

}  // namespace docfold::mr
