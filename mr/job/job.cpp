#include "mr/job/job.h"

#include "mr/job/map_phase.h"
#include "mr/job/output.h"
#include "mr/job/reduce_phase.h"

namespace docfold::mr {
namespace {

class Stopwatch {
 public:
  /// The time since the last lap.
  std::chrono::steady_clock::duration lap() {
    const auto now = std::chrono::steady_clock::now();
    return now - std::exchange(last_, now);
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

void attempt(const Job& job, Program& program, std::unique_ptr<storage::Snapshot>& snapshot, Stopwatch& clock,
             JobResult& result) {
  storage::Store& store = snapshot->store();
  storage::SpillFile spill(store.spill_folder());
  Crew crew(program, job.resources);
  storage::RunSet shuffle = map_splits(job, *snapshot, crew, spill, result);
  result.map_time = clock.lap();

  const std::vector<bson::KeyRange> partitions = shuffle.partition(crew.resources());
  const std::unique_ptr<PendingOutput> output =
      make_output(job, store, crew, spill, partitions.size());  // discarded unless committed
  reduce_partitions(job, std::move(shuffle), partitions, crew, *output, result);
  result.reduce_time = clock.lap();

  if (job.review) job.review(*snapshot, result);
  snapshot.reset();
  if (job.progress) job.progress({WorkProgress::Phase::Commit, 0, 0});
  output->commit(result);
  result.spilled_runs = spill.runs_written();
  result.commit_time = clock.lap();
}

}  // namespace

JobResult run(const Job& job, Program& program, std::unique_ptr<storage::Snapshot> snapshot) {
  storage::Store& store = snapshot->store();
  Stopwatch clock;
  for (unsigned restarts = 0;; ++restarts) {
    try {
      JobResult result;
      result.restarts = restarts;
      attempt(job, program, snapshot, clock, result);
      return result;
    } catch (const Restart& restart) {
      program.retreat(restart);
      // Under `out: {reduce}`, the commit calls the job's functions too.
      if (!snapshot) snapshot = std::make_unique<storage::Snapshot>(store);
    }
  }
}

}  // namespace docfold::mr
