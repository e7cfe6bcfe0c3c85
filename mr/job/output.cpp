#include "mr/job/output.h"

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "mr/job/reduce_phase.h"
#include "storage/bulk.h"
#include "storage/documents.h"

namespace docfold::mr {
namespace {

class InlineOutput final : public PendingOutput {
 public:
  explicit InlineOutput(std::size_t partitions) : partitions_(partitions) {}

  void add(std::size_t partition, std::string_view /*encoded_key*/, bson::View document) override {
    Buffer& documents = partitions_[partition].documents;
    documents.append(document.bytes());
    check_size(documents.size());
  }

  void finish(std::size_t partition) override { check_size(size_ += partitions_[partition].documents.size()); }

  void commit(JobResult& result) override {
    for (const Partition& partition : partitions_) result.documents.append(partition.documents.view());
  }

 private:
  struct alignas(64) Partition {
    Buffer documents;
  };

  static void check_size(std::size_t size) {
    if (size > bson::max_document_size) {
      fail(ErrorCode::BSONObjectTooLarge, "inline output is over the limit of {} MiB; give 'out' a collection",
           bson::max_document_size >> 20);
    }
  }

  std::vector<Partition> partitions_;
  std::atomic<std::size_t> size_ = 0;
};

/// Writes a new collection under an id that has no name yet.
class ReplacingOutput final : public PendingOutput {
 public:
  ReplacingOutput(const Job& job, storage::Store& store, std::size_t partitions)
      : job_(job), store_(store), documents_(store, partitions) {}

  void add(std::size_t partition, std::string_view encoded_key, bson::View document) override {
    check_storable_key(document.front().value);
    documents_.part(partition).add(encoded_key, document.bytes());
  }

  void finish(std::size_t partition) override { documents_.part(partition).finish(); }

  void commit(JobResult& /*result*/) override {
    const storage::Namespace& name = job_.output.collection.value();
    storage::WriteTransaction transaction(store_, {name}, job_.resources.interrupt);
    transaction.bypass_validation(job_.bypasses_validation);
    storage::CollectionEntry target = storage::existing_or_new(transaction, name);
    target.temporary = job_.output.temporary;
    storage::replace_documents(transaction, std::move(target), documents_, job_.resources);
    transaction.commit();
  }

 private:
  const Job& job_;
  storage::Store& store_;
  storage::StagedRange documents_;
};

/// Sets the documents aside, and locks the target only to merge them into it.
class MergingOutput final : public PendingOutput {
 public:
  MergingOutput(const Job& job, storage::Store& store, Crew& crew, storage::SpillFile& spill, std::size_t partitions)
      : job_(job), store_(store), crew_(crew), spill_(spill) {
    while (sorters_.size() < partitions) sorters_.emplace_back(spill, job.resources.memory_limit / 4 / partitions);
  }

  void add(std::size_t partition, std::string_view encoded_key, bson::View document) override {
    check_storable_key(document.front().value);
    sorters_[partition].add({encoded_key, document.bytes()});
  }

  void commit(JobResult& result) override {
    const storage::RunSet documents(sorters_, spill_, job_.resources);
    const storage::Namespace& name = job_.output.collection.value();
    storage::WriteTransaction transaction(store_, {name}, job_.resources.interrupt);
    transaction.bypass_validation(job_.bypasses_validation);
    const auto resolve = [this](std::optional<bson::View> stored, const storage::Record& incoming, Buffer& scratch,
                                unsigned worker) {
      const bson::View fresh(incoming.value.data());
      if (!stored || job_.output.mode == Output::Mode::Merge) return std::optional(fresh);
      ListedValues both(/*are_results=*/true);
      both.add(fresh["value"]);
      both.add((*stored)["value"] ? (*stored)["value"] : bson::ValueView(bson::Type::Undefined));
      return std::optional(
          KeyReducer(job_, crew_.program(), crew_[worker]).write_document(fresh["_id"], both, scratch));
    };
    result.output = storage::merge_documents(transaction, storage::existing_or_new(transaction, name), documents,
                                             resolve, crew_.resources());
    transaction.commit();
  }

 private:
  const Job& job_;
  storage::Store& store_;
  Crew& crew_;
  storage::SpillFile& spill_;
  std::vector<storage::Sorter> sorters_;
};

}  // namespace

void check_storable_key(bson::ValueView key) {
  try {
    storage::check_id(key);
  } catch (const Error& error) {
    fail(error.code(), "the key {} is for inline output only: {}", bson::describe(key), error.what());
  }
}

std::unique_ptr<PendingOutput> make_output(const Job& job, storage::Store& store, Crew& crew, storage::SpillFile& spill,
                                           std::size_t partitions) {
  switch (job.output.mode) {
    case Output::Mode::Inline: return std::make_unique<InlineOutput>(partitions);
    case Output::Mode::Replace: return std::make_unique<ReplacingOutput>(job, store, partitions);
    default: return std::make_unique<MergingOutput>(job, store, crew, spill, partitions);
  }
}

}  // namespace docfold::mr
