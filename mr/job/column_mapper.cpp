#include "mr/job/column_mapper.h"

#include <cassert>

#include "mr/job/row_classes.h"

namespace docfold::mr {
namespace {

/// Emits are held back until there are this many, so that their cache misses overlap.
constexpr std::size_t batch_emits = 32;
constexpr std::size_t batch_bytes = 16 << 10;

}  // namespace

ColumnMapper::ColumnMapper(const columns::Selection& selection, CompiledTier& map, EmitCollector& collector,
                           GroupTable& table)
    : map_(map), machine_(*map.machine()), collector_(collector), table_(table), values_(selection) {
  collector_.expect_entries(values_.entry_limit());
  RowClasses classes = classes_for(machine_.program(), selection);
  machine_.read_from(values_, classes.left_out);
  if (!classes.by_row) return;
  replay_.emplace(
      *std::move(classes.by_row), table,
      ClassReplay::Player{
          .add = std::bind_front(&EmitCollector::repeat, &collector),
          .read = [this](std::uint32_t origin, std::uint32_t row) { return machine_.number_at(origin, row); },
          .pass = [this](const TableTape::Appendix& noted, double number) { collector_.pass(noted, number, table_); }});
}

void ColumnMapper::map(std::span<const std::uint32_t> rows, Fallback fallback) {
  assert(machine_.emits.empty());
  if (!replay_) return map_each(rows, fallback);
  const auto record = [&](std::uint32_t row, TableTape& tape) {
    if (try_row(row)) {
      tape.holds_for_one_row =
          machine_.has_read_watched() || (machine_.has_passed_watched() && !collector_.follows_origins(machine_.emits));
      take_emits(&tape);
    } else {
      tape.is_spoilt = true;  // only compiled code is sure to be pure
      fallback(row);
    }
  };
  replay_->take(rows, record, [&](std::span<const std::uint32_t> unlike) { map_each(unlike, fallback); });
}

void ColumnMapper::settle() {
  if (replay_) replay_->settle();
}

inline bool ColumnMapper::try_row(std::uint32_t row) {
  machine_.tick();
  return map_.try_call([row](runtime::Machine& machine) { machine.call_map(row); });
}

void ColumnMapper::map_each(std::span<const std::uint32_t> rows, Fallback fallback) {
  for (const std::uint32_t row : rows) {
    const bool compiled = try_row(row);
    if (compiled && machine_.emits.size() < batch_emits && machine_.arena.used() < batch_bytes) continue;
    take_emits(nullptr);
    if (!compiled) fallback(row);
    if (!table_.is_full()) continue;
    settle();
    table_.spill_if_full();
  }
  take_emits(nullptr);
}

void ColumnMapper::take_emits(TableTape* tape) {
  collector_.take_all(machine_.emits, table_, tape);
  machine_.reset();
}

}  // namespace docfold::mr
