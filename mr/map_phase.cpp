#include "mr/map_phase.h"

#include "mr/progress_meter.h"
#include "mr/splits.h"

namespace docfold::mr {

storage::RunSet map_splits(const Job& job, const storage::Snapshot& snapshot, Crew& crew, storage::SpillFile& spill,
                           JobResult& result) {
  Splits splits(snapshot, job.input, crew.resources());
  ProgressMeter meter(job.progress, Progress::Phase::Map, splits.known_documents());
  // Each table is made by its own thread, which keeps them off each other's cache lines.
  std::vector<std::unique_ptr<GroupTable>> tables(splits.threads());
  std::vector<std::vector<storage::RunPointer>> runs(splits.threads());

  const auto map_split = [&](std::size_t split, unsigned number, FunctionRef<void(Splits::Visitor)> read) {
    if (!tables[number]) {
      tables[number] = std::make_unique<GroupTable>(spill, job.resources.memory_limit / splits.threads(),
                                                    crew.program().accumulators());
    }
    GroupTable& table = *tables[number];
    Worker& worker = crew[number];
    ProgressMeter::Share progress(meter);
    table.start_split(split);
    read([&](bson::View document) {
      worker.map(document, table);
      table.spill_if_full();
      progress.add(1);
      return true;
    });
    progress.report();
  };
  splits.for_each(map_split, [&](unsigned number) {
    if (tables[number]) runs[number] = tables[number]->finish();
  });

  for (const std::unique_ptr<GroupTable>& table : tables) result.emitted += table ? table->emits() : 0;
  result.input = meter.done();
  result.threads = splits.threads();
  result.splits = splits.started();
  return {std::move(runs), spill, crew.resources()};
}

}  // namespace docfold::mr
