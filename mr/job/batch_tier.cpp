// All that can fail is done here, before BatchCollector touches the table.
#include "mr/job/batch_tier.h"

#include <algorithm>

#include "mr/batch/classes.h"
#include "mr/batch/numbers.h"

namespace docfold::mr {
namespace {

using batch::Vector;
using batch::Yield;

constexpr int most_credit = 4;

std::size_t slot_of(const Yield& operands) { return static_cast<std::size_t>(operands.slots.constant.as_number()); }

/// Whether they come from a dictionary whose entries are all strings, or all of one kind of integer.
bool are_dictionary_keys(const Vector& keys) {
  if (!keys.is(Vector::Form::Slots)) return false;
  const std::vector<bson::ValueView>& entries = keys.column->column().entries;
  const bson::ValueView first = entries.front();
  // A column that has no dictionary has an entry for each slot, and so no classes.
  return (first.is(bson::Type::String) || first.is_integer()) &&
         std::ranges::all_of(entries, [first](bson::ValueView entry) { return entry.is(first.type()); });
}

/// To a table, two dates of one time are one key.
std::optional<columns::Classes> classify_keys(batch::Workspace& space, const Vector& keys) {
  const std::optional<batch::NumberList> times =
      keys.is(Vector::Form::Coded) ? as_numbers(space, keys, batch::Dates) : std::nullopt;
  return classify(space, times ? Vector::of_numbers(times->values, keys.size) : keys);
}

}  // namespace

BatchTier::BatchTier(const ScriptProgram& program, const Interrupt& interrupt) : program_(program) {
  for (const auto& [role, run] : {std::pair(Role::Map, &map_), std::pair(Role::Reduce, &fold_)}) {
    if (const runtime::Executable* kernels = program.kernels(role))
      run->emplace(program.plan().functions[static_cast<std::size_t>(role)].batches.value(), *kernels, space_,
                   interrupt);
  }
}

bool BatchTier::attempt(int& credit, FunctionRef<void()> work) {
  if (credit == 0) return false;
  try {
    work();
    credit = std::min(credit + 1, most_credit);
    return true;
  } catch (const runtime::Bail&) {
    --credit;
  } catch (const Arena::Full&) {
    --credit;
  }
  return false;
}

std::optional<MappedBatch> BatchTier::map(const runtime::ColumnValues& documents, std::span<const std::uint32_t> rows,
                                          const runtime::Combiner* combiner) {
  MappedBatch mapped;
  const auto map_rows = [&] {
    run_map(documents, rows, mapped);
    if (combiner != nullptr || mapped.emits.lanes.empty()) return;
    const std::size_t size = mapped.emits.lanes.size();
    const Yield values{space_.counting(size), Vector::of_constant({}, size), mapped.emits.values, mapped.emits.slots};
    put_in_order({&values, 1}, mapped);
  };
  if (!map_ || !attempt(map_credit_, map_rows)) return std::nullopt;
  ++program_.batches_run();
  if (combiner == nullptr || mapped.emits.lanes.empty()) return mapped;

  MappedBatch folded = mapped;
  if (fold_ && attempt(fold_credit_, [&] { run_fold(*combiner, folded); })) return folded;
  mapped.folds_each = !program_.compiled(Role::Reduce)->pass.value().bodies.empty();
  return mapped;
}

void BatchTier::run_map(const runtime::ColumnValues& documents, batch::Places rows, MappedBatch& mapped) {
  space_.reset();
  if (rows.size() == documents.column().codes.size()) rows = space_.counting(rows.size());
  const std::vector<Yield> emits = map_.value().run(Vector::of_slots(documents, rows));
  if (emits.empty()) return;
  mapped.emits = in_order(space_, emits);
  mapped.bytes_per_emit = most_bytes(mapped.emits.keys) + most_bytes(mapped.emits.values);
  const std::optional<columns::Classes> classes = classify_keys(space_, mapped.emits.keys);
  mapped.classes = or_one_each(space_, classes, mapped.emits.lanes.size());
  mapped.has_one_class_for_key = classes && are_dictionary_keys(mapped.emits.keys);
}

void BatchTier::run_fold(const runtime::Combiner& combiner, MappedBatch& mapped) {
  std::vector<Yield> ordered;
  bool are_all_named = true;
  const std::vector<Yield> yields = fold_.value().run(mapped.emits.values);
  for (const Yield& operands : yields) {
    const AccumulatorKind kind = combiner.treatment(slot_of(operands));
    const bool keeps_one_of_each = is_named(kind) || kind == AccumulatorKind::Distinct;
    const bool may_rank =
        kind == AccumulatorKind::Ordered && std::ranges::count(yields, slot_of(operands), slot_of) == 1;
    if (const std::optional<RankedOperands> contest = may_rank ? ranked(operands) : std::nullopt) {
      mapped.ranked.push_back(*contest);
      mapped.bytes_per_emit += most_bytes(operands.values);
    } else if (kind == AccumulatorKind::Ordered || keeps_one_of_each) {
      ordered.push_back(operands);
      are_all_named &= keeps_one_of_each;
    } else {
      mapped.combined.push_back(combined(operands, kind, mapped.emits.lanes.size()));
    }
  }
  if (ordered.empty()) return;
  put_in_order(ordered, mapped);
  if (are_all_named) find_named_classes(mapped);
}

CombinedOperands BatchTier::combined(const Yield& operands, AccumulatorKind kind, std::size_t emits) {
  const bool is_sum = kind == AccumulatorKind::Sum;
  CombinedOperands result{slot_of(operands), kind, operands.lanes};
  const bool is_constant = operands.values.is(Vector::Form::Constant) && operands.lanes.size() == emits;
  std::span<const double> numbers(&result.constant, 1);
  if (is_constant) {
    result.constant = runtime::as_operand(kind, operands.values.constant);
  } else {
    const auto list = as_numbers(space_, operands.values, is_sum ? batch::PlainOrWrapped : batch::Plain);
    runtime::require_exact(list.has_value(), result.slot);
    result.numbers = list.value().values;
    numbers = {result.numbers, operands.lanes.size()};
  }
  if (is_sum) result.magnitude = exact_magnitude(numbers) * static_cast<double>(is_constant ? emits : 1);
  runtime::require_exact(is_sum ? !std::isnan(result.magnitude) : std::ranges::all_of(numbers, is_totally_ordered),
                         result.slot);
  return result;
}

std::optional<RankedOperands> BatchTier::ranked(const Yield& operands) {
  const FoldUpdate& update = program_.plan().fold.value().updates[slot_of(operands) - 1];
  if (!update.preference) return std::nullopt;
  const Vector& ranks = update.kind == AccumulatorKind::Ordered ? operands.keys : operands.values;
  const std::optional<batch::NumberList> numbers = as_numbers(space_, ranks, batch::AnyNumber);
  const auto is_nan = [](double rank) { return std::isnan(rank); };
  if (!numbers || std::any_of(numbers->values, numbers->values + ranks.size, is_nan)) return std::nullopt;
  return RankedOperands{slot_of(operands), *update.preference, operands.lanes, operands.values, numbers->values};
}

void BatchTier::put_in_order(std::span<const Yield> yields, MappedBatch& mapped) {
  mapped.ordered = in_order(space_, yields);
  mapped.bytes_per_emit += yields.size() * (most_bytes(mapped.ordered.keys) + most_bytes(mapped.ordered.values));
  const std::optional<FoldPlan>& fold = program_.plan().fold;
  const auto is_set_or_tally = [&fold](const Yield& operands) {
    if (slot_of(operands) == value_slot) return false;
    const AccumulatorKind kind = fold.value().updates[slot_of(operands) - 1].kind;
    return is_named(kind) || kind == AccumulatorKind::Distinct;
  };
  if (std::ranges::any_of(yields, is_set_or_tally)) return;
  if (const auto numbers = as_numbers(space_, mapped.ordered.values, batch::Plain))
    mapped.ordered_numbers = numbers->values;
}

void BatchTier::find_named_classes(MappedBatch& mapped) {
  const Yield& named = mapped.ordered;
  const columns::Classes by_key{{space_.gather(mapped.classes.codes.data(), named.lanes), named.lanes.size()},
                                mapped.classes.limit};
  std::optional<columns::Classes> classes = pair_up(space_, by_key, classify(space_, named.keys));
  for (const Vector* part : {&named.slots, &named.values}) {
    if (classes) classes = pair_up(space_, classes, classify(space_, *part));
  }
  mapped.named_classes = classes;
}

}  // namespace docfold::mr
