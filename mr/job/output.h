#pragma once

#include "mr/job/job.h"

namespace docfold::mr {

/// A job's output on its way to where `out` says. Nobody sees any of it before `commit`, or at all without one.
class PendingOutput {
 public:
  virtual ~PendingOutput() = default;

  /// One thread adds each partition's documents, in key order, and then finishes it.
  virtual void add(std::size_t partition, std::string_view encoded_key, bson::View document) = 0;
  virtual void finish(std::size_t /*partition*/) {}

  virtual void commit(JobResult& result) = 0;
};

/// Throws Error unless the key can be an `_id`.
void check_storable_key(bson::ValueView key);

/// Borrows its arguments.
std::unique_ptr<PendingOutput> make_output(const Job& job, storage::Store& store, Crew& crew, storage::SpillFile& spill,
                                           std::size_t partitions);

}  // namespace docfold::mr
