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

/// Writes one of a key's lists, and gathers the summaries of the blocks that it closes.
class ListWriter {
 public:
  ListWriter(unsigned level, EntryReducer& reducer, StagedRange::Part& values, const Interrupt& interrupt)
      : level_(level), reducer_(reducer), values_(values), interrupt_(interrupt), cutter_(block_size_at(level)) {}

  void start(std::string_view encoded_key) {
    encoded_key_ = encoded_key;
    cutter_.clear();
    summaries_.clear();
  }

  void add(std::string_view entries) {
    const auto close_full = [&](std::string_view bound, std::string_view block) { close(bound, block); };
    for_each_entry(entries, [&](const ListEntry& entry) { cutter_.add(entry, close_full); });
  }

  /// Writes the last block, and then the levels above.
  void finish() {
    if (level_ == 0 && open_block().size() >= least_summarized) {
      close(cutter_.last_id_key(), open_block());
      cutter_.clear();
    } else {
      write(open_bound, open_block());
    }
    if (summaries_.empty()) return;
    ListWriter above(level_ + 1, reducer_, values_, interrupt_);
    above.start(encoded_key_);
    above.add(summaries());
    above.finish();
  }

  std::string_view summaries() const { return summaries_.view(); }
  std::string_view open_block() const { return cutter_.rest(); }

 private:
  void write(std::string_view bound, std::string_view block) {
    values_.add(list_prefix(encoded_key_, level_).append(bound), block);
  }

  void close(std::string_view bound, std::string_view block) {
    interrupt_.check();
    write(bound, block);
    reducer_.summarize(level_, bound, block, summaries_);
  }

  unsigned level_;
  EntryReducer& reducer_;
  StagedRange::Part& values_;
  const Interrupt& interrupt_;
  BlockCutter cutter_;
  std::string encoded_key_;
  Buffer summaries_;
};

/// Returns whether any key was an array.
bool reduce_lists(GroupReader groups, EntryReducer reducer, StagedRange::Part& values, StagedRange::Part& documents,
                  const Interrupt& interrupt) {
  ListWriter list(0, reducer, values, interrupt);
  bool has_array_keys = false;
  for (InterruptPoll poll(interrupt); groups.next_key(); poll.tick()) {
    list.start(groups.encoded_key());
    for (std::string_view piece; !(piece = groups.next_block()).empty();) list.add(piece);
    list.finish();
    for_each_entry(list.summaries(), [&](const ListEntry& entry) { reducer.add_summary(Summary(entry)); });
    reducer.add_block(list.open_block());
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
