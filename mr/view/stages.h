// Mapping and reducing for a view, which a first build and a catch-up share.
//
// Each closed block of a key's values has a summary: the key's form, how many values there are, and, if `reduce` is a
// fold, the log that a worker's table would hold after them. A key's summaries are a list too, in which a block's bound
// takes the place of an `_id`, and so its closed blocks have summaries in turn:
//
//     level 2   (S           S)                         [ ] is a closed block, and ( ) an open one
//     level 1   [s   s   s ][s   s   s ](s   s )
//     level 0   [vv][vv][vv][vv][vv][vv][vv][vv](v)
//
// Logs join end to end, so a hot key is reduced from the open block of each level, from the top down, and a change
// rewrites one block at each. Whatever would make a job restart only sends the key back to its values.
#pragma once

#include "mr/job/reduce_phase.h"
#include "mr/job/script_worker.h"
#include "mr/view/blocks.h"
#include "mr/view/view.h"

namespace docfold::mr::view {

/// In the range `values`, what comes before the bounds of one of a key's lists.
inline std::string list_prefix(std::string_view encoded_key, unsigned level) {
  return std::string(encoded_key).append(1, static_cast<char>(level));
}

inline BlockSize block_size_at(unsigned level) { return level == 0 ? values_block_size : summaries_block_size; }

/// The content of an entry at level 0: three tagged values.
struct EmittedRow {
  explicit EmittedRow(const ListEntry& entry);

  /// As it was emitted.
  bson::ValueView key;
  bson::ValueView value;
  bson::ValueView id;
};

/// The content of an entry at a higher level: a tagged key, a varint and the rest.
struct Summary {
  explicit Summary(const ListEntry& entry);

  bson::ValueView key;
  std::uint64_t count;
  /// Empty if there is no fold, or it would not save enough.
  std::string_view log;
};

/// Of a block at any level.
bson::ValueView first_key(std::string_view block);

/// Where a record of the range `values` lies.
struct BlockPlace {
  explicit BlockPlace(const storage::Record& record);

  std::string_view encoded_key;
  unsigned level;
  bool is_open;
};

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

  /// Appends a closed block's entry for the level above.
  void summarize(unsigned level, std::string_view bound, std::string_view block, Buffer& summaries);

  /// These take a group's entries in order: those of one key, or of many in a roll-up.
  void add_summary(const Summary& summary);
  void add_block(std::string_view block);
  /// Whether it is too late for any summary to spare the group a reading of its values.
  bool needs_values() const { return !is_joined_; }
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
