#include "mr/job/reduce_phase.h"

#include "lib/base/fail.h"
#include "lib/base/parallel.h"
#include "lib/bson/builder.h"
#include "lib/bson/json_writer.h"
#include "lib/bson/validate.h"
#include "mr/job/warnings.h"
#include "mr/scan/progress_meter.h"
#include "mr/shuffle/group_reader.h"

namespace docfold::mr {
namespace {

/// With `rereduce`, chunks are cut by these alone, so that the result does not depend on threads or memory.
constexpr std::uint64_t chunk_values = 1000;
constexpr std::size_t chunk_bytes = 16 << 20;

bson::ValueView undefined_to_null(const Buffer& tagged) {
  const bson::ValueView value = bson::load_tagged(tagged.data());
  return value.is_nullish() ? bson::ValueView(bson::Type::Null) : value;
}

}  // namespace

void reduce_partitions(const Job& job, storage::RunSet shuffle, const std::vector<bson::KeyRange>& partitions,
                       Crew& crew, PendingOutput& output, JobResult& result) {
  ProgressMeter meter(job.progress, WorkProgress::Phase::Reduce, result.emitted);
  std::atomic<std::uint64_t> all_keys = 0;
  std::atomic<std::uint64_t> all_skipped = 0;
  std::vector<std::optional<bson::OwnedDocument>> with_nan(partitions.size());
  run_tasks(crew.resources().threads, partitions.size(), [&](std::size_t partition, unsigned worker) {
    KeyReducer reducer(job, crew.program(), crew[worker]);
    GroupReader groups(shuffle, partitions[partition]);
    ProgressMeter::Share progress(meter);
    Buffer document;
    std::uint64_t keys = 0;
    std::uint64_t skipped = 0;
    for (InterruptPoll poll(job.resources.interrupt); groups.next_key(); poll.tick()) {
      ++keys;
      const bson::View written = reducer.write_document(groups.key(), groups, document);
      output.add(partition, groups.encoded_key(), written);
      if (!with_nan[partition] && holds_nan(written.value())) with_nan[partition].emplace(written);
      if (groups.key().is(bson::Type::Null)) result.has_null_key = true;
      skipped += reducer.skips_reduce(groups) ? 1 : 0;
      progress.add(groups.count());
    }
    output.finish(partition);
    progress.report();
    all_keys += keys;
    all_skipped += skipped;
  });
  for (std::optional<bson::OwnedDocument>& found : with_nan) {
    if (!result.first_with_nan) result.first_with_nan = std::move(found);
  }
  result.output = all_keys;
  result.skipped_reduce = all_skipped;
  result.reduced = all_keys - all_skipped;
}

bson::View KeyReducer::write_document(bson::ValueView key, Log& values, Buffer& out) {
  bson::ValueView value;
  if (skips_reduce(values)) {
    value = ValueReader(values).next();
  } else {
    value = job_.rereduce && !is_named_ ? reduce_in_chunks(key, values) : reduce(key, values);
  }
  if (has_finalize_) {
    finalized_.clear();
    worker_.finalize(key, value, finalized_);
    value = undefined_to_null(finalized_);
  }
  out.clear();
  const bson::View document = bson::Builder(out).add("_id", key).add("value", value).finish();
  try {
    bson::check_limits(document);
  } catch (const Error& error) {
    fail(error.code(), "the result for key {} cannot be stored: {}", bson::describe(key), error.what());
  }
  return document;
}

bson::ValueView KeyReducer::reduce(bson::ValueView key, Log& values) {
  reduced_.clear();
  worker_.reduce(key, values, reduced_);
  return undefined_to_null(reduced_);
}

bson::ValueView KeyReducer::reduce_in_chunks(bson::ValueView key, Log& values) {
  ValueReader reader(values);
  bson::ValueView so_far;
  for (bson::ValueView next = reader.next(); next;) {
    ListedValues chunk;
    if (so_far) chunk.add(so_far);
    for (; next && (chunk.count() < 2 || (chunk.count() < chunk_values && chunk.bytes() < chunk_bytes));
         next = reader.next()) {
      chunk.add(next);
    }
    so_far = reduce(key, chunk);
  }
  return so_far;
}

}  // namespace docfold::mr
