// Mapping and reducing for a view, which a first build and a catch-up share.
//
// Each closed block of a key's values has a summary: how many there are, the key's form, and, if `reduce` is a fold,
// the log that a worker's table would hold after those values. Logs join end to end, so a hot key is reduced from its
// summaries and its open block. Whatever would make a job restart only sends that key back to its values.
#pragma once

#include "mr/job/reduce_phase.h"
#include "mr/job/script_worker.h"
#include "mr/view/blocks.h"

namespace docfold::mr::view {

/// In the range `values`, what comes between a key and a bound. The open block thus lies just before the summaries.
inline constexpr char blocks_tag = 'b';
inline constexpr char summaries_tag = 's';

/// Not thread-safe.
class EntryMapper {
 public:
  explicit EntryMapper(ScriptWorker& worker) : worker_(worker) {}

  /// Visits the document's entries for the lists of `values`, in the order of its emits, and appends the one for
  /// `emitted`, if it emits at all.
  void map(bson::View document, Buffer& emitted,
           FunctionRef<void(bson::ValueView key, std::string_view encoded_key, const ListEntry&)> visit);

 private:
  ScriptWorker& worker_;
  Buffer pairs_;
  Buffer id_key_;
  Buffer encoded_key_;
  Buffer keys_;
  Buffer entry_;
};

/// Not thread-safe.
class EntryReducer {
 public:
  EntryReducer(const Job& job, const ScriptProgram& program, ScriptWorker& worker)
      : worker_(worker), reducer_(job, program, worker) {}

  std::string summarize(std::string_view block);

  /// Takes the current key's summaries, in order.
  void add_summary(std::string_view summary);
  /// Ends the key, and gives its document, which lasts until the next call; or nothing, if it has no values. `blocks`
  /// are all of the key's, and are read only if the summaries will not do.
  std::optional<bson::View> finish_key(std::string_view open_block, Log& blocks);

 private:
  ScriptWorker& worker_;
  KeyReducer reducer_;
  ListedValues joined_;
  bool all_folded_ = true;
  Buffer key_;
  Buffer document_;
};

}  // namespace docfold::mr::view
