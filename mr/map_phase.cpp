#include "mr/map_phase.h"

#include "mr/progress_meter.h"

namespace docfold::mr {

storage::RunSet group_splits(Splits& splits, std::size_t accumulators, storage::SpillFile& spill,
                             const storage::Resources& resources,
                             FunctionRef<void(unsigned, storage::CursorPointer, GroupTable&)> map) {
  // Each table is made by its own thread, which keeps them off each other's cache lines.
  std::vector<std::unique_ptr<GroupTable>> tables(splits.threads());
  std::vector<std::vector<storage::RunPointer>> runs(splits.threads());
  splits.for_each(
      [&](std::size_t split, unsigned worker, storage::CursorPointer documents) {
        if (!tables[worker])
          tables[worker] = std::make_unique<GroupTable>(spill, resources.memory_limit / splits.threads(), accumulators);
        tables[worker]->start_split(split);
        map(worker, std::move(documents), *tables[worker]);
      },
      [&](unsigned worker) {
        if (tables[worker]) runs[worker] = tables[worker]->finish();
      });
  return {std::move(runs), spill, resources};
}

storage::RunSet map_splits(const Job& job, const storage::Snapshot& snapshot, Crew& crew, storage::SpillFile& spill,
                           JobResult& result) {
  Splits splits(snapshot, job.input, crew.resources());
  ProgressMeter meter(job.progress, Progress::Phase::Map, splits.known_documents());
  std::atomic<std::uint64_t> emitted = 0;
  const auto map = [&](unsigned number, storage::CursorPointer documents, GroupTable& table) {
    Worker& worker = crew[number];
    ProgressMeter::Share progress(meter);
    const std::uint64_t before = table.emits();
    for (; documents->next(); progress.add(1)) {
      worker.map(documents->document(), table);
      table.spill_if_full();
    }
    worker.flush(table);
    progress.report();
    emitted += table.emits() - before;
  };
  storage::RunSet shuffle = group_splits(splits, crew.program().accumulators(), spill, crew.resources(), map);
  result.input = meter.done();
  result.emitted = emitted;
  result.threads = splits.threads();
  result.splits = splits.started();
  return shuffle;
}

}  // namespace docfold::mr
