#pragma once

#include "lib/columns/rows.h"
#include "mr/combine/class_replay.h"
#include "mr/job/batch_collector.h"
#include "mr/job/compiled_tier.h"
#include "mr/job/emit_collector.h"
#include "mr/runtime/column_values.h"

namespace docfold::mr {

/// Maps the rows of one segment, in the best of three ways: once for each class of rows, if they fall into few; all at
/// once as a batch; or one by one. It borrows its arguments. Not thread-safe.
class ColumnMapper {
 public:
  /// Maps a row at which compiled code has bailed.
  using Fallback = FunctionRef<void(std::uint32_t row)>;

  /// `map` is compiled, and the rows are the segment's first.
  ColumnMapper(const columns::Rows& rows, CompiledTier& map, BatchTier& batches, EmitCollector& collector,
               GroupTable& table);
  ColumnMapper(const ColumnMapper&) = delete;

  /// Spills the table when that is full.
  void map(std::span<const std::uint32_t> rows, Fallback fallback);
  /// Call it at the segment's end.
  void finish();

 private:
  bool try_row(std::uint32_t row);
  void map_each(std::span<const std::uint32_t> rows, Fallback fallback);
  void take_emits(TableTape* tape);

  CompiledTier& map_;
  runtime::Machine& machine_;
  EmitCollector& collector_;
  GroupTable& table_;
  runtime::ColumnValues values_;
  std::optional<BatchCollector> batch_;
  std::optional<ClassReplay> replay_;
};

}  // namespace docfold::mr
