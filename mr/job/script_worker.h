#pragma once

#include "lib/columns/rows.h"
#include "mr/job/column_mapper.h"
#include "mr/job/duktape_tier.h"

namespace docfold::mr {

/// Makes one thread's calls of a job's functions: each on the compiled tier if it can be, and else on Duktape.
class ScriptWorker final : public Worker {
 public:
  ScriptWorker(const ScriptProgram& program, const storage::Resources& resources);

  void map(bson::View document, GroupTable& table) override;
  void map_rows(const columns::Rows& rows, GroupTable& table) override;
  void flush(GroupTable& table) override;
  void reduce(bson::ValueView key, Log& values, Buffer& result) override;
  void finalize(bson::ValueView key, bson::ValueView value, Buffer& result) override;

  struct Pair {
    bson::ValueView key;
    bson::ValueView value;
  };
  /// Maps a document. The pairs last until the next call.
  std::span<const Pair> list_emits(bson::View document);
  EmitCollector& collector() { return collector_; }

 private:
  void take_held_back(GroupTable& table);
  columns::Selection select_with_id(columns::Segment& segment) const;
  /// The emits last until the next call.
  std::span<EmitCollector::Emit> map_on_duktape(bson::View document);

  const ScriptProgram& program_;
  CompiledTier map_;
  CompiledTier reduce_;
  CompiledTier finalize_;
  DuktapeTier duktape_;
  EmitCollector collector_;
  Buffer listed_;
  std::vector<Pair> pairs_;
  BatchTier batches_;
  /// For the split that is under way, if it is a segment.
  std::optional<ColumnMapper> column_mapper_;
  /// The same segment's columns for Duktape, once a call has bailed.
  std::optional<columns::Selection> selection_with_id_;
  Buffer emitted_;
  std::vector<EmitCollector::Emit> emits_;
};

}  // namespace docfold::mr
