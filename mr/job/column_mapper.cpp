#include "mr/job/column_mapper.h"

#include <cassert>

namespace docfold::mr {
namespace {

/// With classes this large, counting their rows is quicker than any batch.
constexpr std::size_t rows_in_large_class = 40;

}  // namespace

ColumnMapper::ColumnMapper(const columns::Rows& rows, CompiledTier& map, BatchTier& batches, EmitCollector& collector,
                           GroupTable& table)
    : map_(map), machine_(*map.machine()), collector_(collector), table_(table), values_(*rows.selection) {
  using columns::SlotClasses;
  std::optional<SlotClasses> classes = SlotClasses::of(*rows.selection, rows.in_segment.size() / rows_in_large_class);
  if (!classes) {
    if (std::optional<MappedBatch> mapped = batches.map(values_, rows.in_segment, collector.combiner())) {
      batch_.emplace(*std::move(mapped), machine_, collector, table);
      return;
    }
    classes = SlotClasses::of(*rows.selection);
  }
  values_.decode_entries();
  machine_.read_from(values_);
  if (classes) replay_.emplace(*std::move(classes), table, std::bind_front(&EmitCollector::repeat, &collector));
}

void ColumnMapper::map(std::span<const std::uint32_t> rows, Fallback fallback) {
  assert(machine_.emits.empty());
  if (batch_) return batch_->take_rows(rows.size());
  if (!replay_) return map_each(rows, fallback);
  replay_->take(rows, [&](std::uint32_t row, TableTape& tape) {
    if (try_row(row)) return take_emits(&tape);
    tape.is_spoilt = true;  // only compiled code is sure to be pure
    fallback(row);
  });
}

void ColumnMapper::finish() {
  if (replay_) replay_->finish();
}

inline bool ColumnMapper::try_row(std::uint32_t row) {
  machine_.tick();
  return map_.try_call([row](runtime::Machine& machine) { machine.call_map(row); });
}

void ColumnMapper::map_each(std::span<const std::uint32_t> rows, Fallback fallback) {
  for (const std::uint32_t row : rows) {
    const bool compiled = try_row(row);
    if (compiled && map_.has_room_for_emits()) continue;
    take_emits(nullptr);
    if (!compiled) fallback(row);
    table_.spill_if_full();
  }
  take_emits(nullptr);
}

void ColumnMapper::take_emits(TableTape* tape) {
  collector_.take_all(machine_.emits, table_, tape);
  machine_.reset();
}

}  // namespace docfold::mr
