#include "mr/job/map_phase.h"

#include "lib/columns/rows.h"
#include "mr/scan/dispatch.h"
#include "mr/scan/progress_meter.h"
#include "mr/shuffle/grouping.h"
#include "storage/columns/column_scan.h"

namespace docfold::mr {

ColumnUse use_of_columns(const storage::ColumnScan* scan, const std::string& no_columns_because) {
  if (scan == nullptr) return {.rows_because = no_columns_because};
  return {true, scan->gives_columns(), scan->gives_columns() ? "" : "map reads whole documents",
          scan->parts_from_columns()};
}

storage::RunSet map_splits(const Job& job, const storage::Snapshot& snapshot, Crew& crew, storage::SpillFile& spill,
                           JobResult& result) {
  Input input = job.input;
  input.paths = crew.program().paths();
  Splits splits = Splits::of_input(snapshot, input, crew.resources());
  ProgressMeter meter(job.progress, WorkProgress::Phase::Map, splits.known_documents());
  std::atomic<std::uint64_t> emitted = 0;
  const auto map = [&](unsigned number, storage::CursorPointer documents, GroupTable& table) {
    Worker& worker = crew[number];
    ProgressMeter::Share progress(meter);
    const std::uint64_t before = table.emits();
    const auto map_rows = [&](const columns::Rows& rows) {
      worker.map_rows(rows, table);
      progress.add(rows.numbers.size());
    };
    read_all(*documents, map_rows, [&](bson::View document) {
      worker.map(document, table);
      table.spill_if_full();
      progress.add(1);
    });
    worker.flush(table);
    progress.report();
    emitted += table.emits() - before;
  };
  storage::RunSet shuffle = group_splits(splits, crew.program().accumulators(), spill, crew.resources(), map);
  result.input = meter.done();
  result.emitted = emitted;
  result.threads = splits.threads();
  result.splits = splits.started();
  result.columns = use_of_columns(splits.columns(), splits.no_columns_because());
  return shuffle;
}

}  // namespace docfold::mr
