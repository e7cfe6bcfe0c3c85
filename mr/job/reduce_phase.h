#pragma once

#include "mr/job/output.h"

namespace docfold::mr {

/// Reduces and finalizes every key, a partition at a time on each thread, and gives the documents to `output`.
void reduce_partitions(const Job& job, storage::RunSet shuffle, const std::vector<bson::KeyRange>& partitions,
                       Crew& crew, PendingOutput& output, JobResult& result);

/// Turns one key's values into its output document. Not thread-safe.
class KeyReducer {
 public:
  KeyReducer(const Job& job, const Program& program, Worker& worker)
      : job_(job), worker_(worker), has_finalize_(program.has_finalize()), is_named_(program.has_named_reducer()) {}

  bool skips_reduce(const Log& values) const { return values.count() == 1 && !job_.reduce_singles && !is_named_; }

  /// Writes `{_id: key, value: finalize(key, reduce(key, values))}` over `out`. Throws Error if it is past the limits.
  bson::View write_document(bson::ValueView key, Log& values, Buffer& out);

 private:
  bson::ValueView reduce(bson::ValueView key, Log& values);
  bson::ValueView reduce_in_chunks(bson::ValueView key, Log& values);

  const Job& job_;
  Worker& worker_;
  bool has_finalize_;
  bool is_named_;

  Buffer reduced_;
  Buffer finalized_;
};

}  // namespace docfold::mr
