// Mapping and reducing for a view, which a first build and a catch-up share.
//
// Each closed block of a key's values has a summary: how many there are, the key's form, and, if `reduce` is a fold,
// the log that a worker's table would hold after those values. Logs join end to end, so a hot key is reduced from its
// summaries and its open block. Whatever would make a job restart only sends that key back to its values.
#pragma once

#include "mr/job/reduce_phase.h"
#include "mr/job/script_worker.h"
#include "mr/view/blocks.h"
#include "mr/view/view.h"

namespace docfold::mr::view {

/// In the range `values`, what comes between a key and a bound. The open block thus lies just before the summaries.
inline constexpr char blocks_tag = 'b';
inline constexpr char summaries_tag = 's';

/// The content of an entry in the range `values`: three tagged values.
struct EmittedRow {
  explicit EmittedRow(const ListEntry& entry);

  /// As it was emitted.
  bson::ValueView key;
  bson::ValueView value;
  bson::ValueView id;
};

bson::ValueView first_key(std::string_view block);
/// Tells the records of the range `values` apart: a summary starts with a count, which is never 0.
inline bool is_block(std::string_view record) { return record.front() == value_slot; }

/// Not thread-safe.
class EntryMapper {
 public:
  EntryMapper(const ViewJob& job, ScriptWorker& worker) : job_(job), worker_(worker) {}

  /// Visits the document's entries for the lists of `values`, in the order of its emits, and appends the one for
  /// `emitted`, if it emits at all.
  void map(bson::View document, Buffer& emitted,
           FunctionRef<void(bson::ValueView key, std::string_view encoded_key, const ListEntry&)> visit);

 private:
  const ViewJob& job_;
  ScriptWorker& worker_;
  Buffer pairs_;
  Buffer id_key_;
  Buffer encoded_key_;
  Buffer keys_;
  Buffer content_;
  Buffer entry_;
};

/// Not thread-safe.
class EntryReducer {
 public:
  EntryReducer(const ViewJob& job, ScriptWorker& worker)
      : job_(job), worker_(worker), reducer_(job.job, *job.program, worker) {}

  std::string summarize(std::string_view block);

  /// These take a group's entries in order: those of one key, or of many in a roll-up.
  void add_summary(std::string_view summary);
  void add_block(std::string_view block);
  /// Ends the group, and gives its document, which lasts until the next call; or nothing, if it has no values. Its key
  /// is the first one, unless one is given. `blocks` are all of the group's, and are read only if the summaries will
  /// not do.
  std::optional<bson::View> finish(Log& blocks, bson::ValueView key = {});

 private:
  void count(bson::ValueView key, std::uint64_t values);
  bson::View reduce(bson::ValueView key, Log& blocks);

  const ViewJob& job_;
  ScriptWorker& worker_;
  KeyReducer reducer_;
  std::uint64_t count_ = 0;
  ListedValues joined_;
  /// Whether `joined_` stands for all of the group's values.
  bool is_joined_ = true;
  Buffer key_;
  Buffer document_;
};

}  // namespace docfold::mr::view
