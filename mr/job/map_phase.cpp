#include "mr/job/map_phase.h"

#include "mr/scan/progress_meter.h"
#include "mr/shuffle/grouping.h"

namespace docfold::mr {

storage::RunSet map_splits(const Job& job, const storage::Snapshot& snapshot, Crew& crew, storage::SpillFile& spill,
                           JobResult& result) {
  Splits splits = Splits::of_input(snapshot, job.input, crew.resources());
  ProgressMeter meter(job.progress, WorkProgress::Phase::Map, splits.known_documents());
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
