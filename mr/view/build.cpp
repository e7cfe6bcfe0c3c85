// A view's first build is a job whose values are entries, so that the shuffle delivers each key's list in order.
#include "lib/base/parallel.h"
#include "mr/scan/progress_meter.h"
#include "mr/shuffle/group_reader.h"
#include "mr/shuffle/grouping.h"
#include "mr/view/stages.h"
#include "mr/view/view.h"
#include "storage/bulk.h"

namespace docfold::mr::view {
namespace {

using storage::StagedRange;

/// Returns the shuffle. Each split gives its own blocks of `emitted` to its worker's sorter.
storage::RunSet map_entries(const ViewJob& view, const Input& input, const storage::Snapshot& snapshot,
                            PerThread<ScriptWorker>& workers, storage::SpillFile& spill,
                            std::vector<storage::Sorter>& emitted) {
  const Job& job = view.job;
  Splits splits = Splits::of_input(snapshot, input, job.resources);
  ProgressMeter meter(job.progress, WorkProgress::Phase::Map, splits.known_documents());
  const auto map_split = [&](unsigned worker, storage::CursorPointer documents, GroupTable& table) {
    EntryMapper mapper(view, workers[worker]);
    BlockCutter cutter(emitted_block_size);
    const auto keep = [&](std::string_view bound, std::string_view block) { emitted[worker].add({bound, block}); };
    ProgressMeter::Share progress(meter);
    for (Buffer keys; documents->next(); progress.add(1)) {
      keys.clear();
      mapper.map(documents->document(), keys,
                 [&](bson::ValueView key, std::string_view /*encoded*/, const ListEntry& entry) {
                   table.collect(key, entry.as_value());
                 });
      for_each_entry(keys.view(), [&](const ListEntry& entry) { cutter.add(entry, keep); });
      table.spill_if_full();
    }
    if (!cutter.rest().empty()) keep(cutter.last_id_key(), cutter.rest());
    progress.report();
  };
  return group_splits(splits, 0, spill, job.resources, map_split);
}

/// Returns whether any key was an array.
bool reduce_lists(GroupReader groups, EntryReducer reducer, StagedRange::Part& values, StagedRange::Part& documents,
                  const Interrupt& interrupt) {
  BlockCutter cutter(values_block_size);
  std::vector<std::pair<std::string, std::string>> summaries;
  std::string key;
  bool has_array_keys = false;
  const auto add = [&](char tag, std::string_view bound, std::string_view bytes) {
    key.assign(groups.encoded_key()).append(1, tag).append(bound);
    values.add(key, bytes);
  };
  const auto close = [&](std::string_view bound, std::string_view block) {
    interrupt.check();
    add(blocks_tag, bound, block);
    summaries.emplace_back(bound, reducer.summarize(block));
  };
  for (InterruptPoll poll(interrupt); groups.next_key(); poll.tick()) {
    cutter.clear();
    summaries.clear();
    for (std::string_view piece; !(piece = groups.next_block()).empty();)
      for_each_entry(piece, [&](const ListEntry& entry) { cutter.add(entry, close); });
    if (cutter.rest().size() >= least_summarized) {
      close(cutter.last_id_key(), cutter.rest());
      cutter.clear();
    } else {
      add(blocks_tag, open_bound, cutter.rest());
    }
    for (const auto& [bound, summary] : summaries) {
      add(summaries_tag, bound, summary);
      reducer.add_summary(summary);
    }
    reducer.add_block(cutter.rest());
    has_array_keys |= groups.key().is(bson::Type::Array);
    documents.add(groups.encoded_key(), reducer.finish(groups).value().bytes());
  }
  values.finish();
  documents.finish();
  return has_array_keys;
}

}  // namespace

void build(storage::WriteTransaction& upkeep, storage::CollectionEntry view, const storage::Snapshot& snapshot,
           const ViewJob& job) {
  const ScriptProgram& program = *job.program;
  const storage::Resources& resources = job.job.resources;
  storage::Store& store = upkeep.store();
  storage::SpillFile spill(store.spill_folder());
  PerThread<ScriptWorker> workers(resources.threads,
                                  [&] { return std::make_unique<ScriptWorker>(program, resources); });
  std::vector<storage::Sorter> sorters;
  while (sorters.size() < resources.threads)
    sorters.emplace_back(spill, resources.memory_limit / 8 / resources.threads);
  Input input = job.job.input;
  input.paths = program.paths();
  input.paths.add("_id");
  const storage::RunSet shuffle = map_entries(job, input, snapshot, workers, spill, sorters);
  const storage::RunSet emitted_blocks(sorters, spill, resources);

  const std::vector<bson::KeyRange> partitions = shuffle.partition(resources);
  StagedRange documents(store, partitions.size());
  StagedRange values(store, partitions.size());
  StagedRange emitted(store, 1);
  std::atomic<bool> has_array_keys = false;
  run_tasks(resources.threads, partitions.size() + 1, [&](std::size_t number, unsigned worker) {
    if (number < partitions.size()) {
      if (reduce_lists({shuffle, partitions[number]}, {job, workers[worker]}, values.part(number),
                       documents.part(number), resources.interrupt))
        has_array_keys = true;
      return;
    }
    for (const storage::CursorPointer blocks = emitted_blocks.open(); blocks->next();)
      emitted.part(0).add(blocks->record().key, blocks->record().value);
    emitted.part(0).finish();
  });

  emitted.install(upkeep);
  values.install(upkeep);
  view.view->emitted = emitted.id();
  view.view->values = values.id();
  view.view->has_array_keys = has_array_keys;
  Basis::of_source(snapshot, view.view->source).record(upkeep, view);
  storage::replace_documents(upkeep, std::move(view), documents, resources);
  emitted.keep();
  values.keep();
}

}  // namespace docfold::mr::view
