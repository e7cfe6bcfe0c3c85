#pragma once

#include "mr/combine/class_replay.h"
#include "mr/job/compiled_tier.h"
#include "mr/job/emit_collector.h"
#include "mr/runtime/column_values.h"

namespace docfold::mr {

/// Maps the rows of one segment, with the closures that map documents, on values that come straight from the columns.
/// If the rows fall into few classes, `map` runs only once for each. It borrows its arguments. Not thread-safe.
class ColumnMapper {
 public:
  /// Maps a row at which compiled code has bailed.
  using Fallback = FunctionRef<void(std::uint32_t row)>;

  /// `map` is compiled.
  ColumnMapper(const columns::Selection& selection, CompiledTier& map, EmitCollector& collector, GroupTable& table);
  ColumnMapper(const ColumnMapper&) = delete;

  /// Spills the table when that is full.
  void map(std::span<const std::uint32_t> rows, Fallback fallback);
  /// Call it at the segment's end, and before anyone else spills the table.
  void settle();

 private:
  bool try_row(std::uint32_t row);
  void map_each(std::span<const std::uint32_t> rows, Fallback fallback);
  void take_emits(TableTape* tape);

  CompiledTier& map_;
  runtime::Machine& machine_;
  EmitCollector& collector_;
  GroupTable& table_;
  runtime::ColumnValues values_;
  std::optional<ClassReplay> replay_;
};

}  // namespace docfold::mr
