#pragma once

#include "mr/job/job.h"
#include "mr/job/script_program.h"
#include "storage/transaction.h"

/// Keeps a job's output current. The job must be pure, and its input in `_id` order. blocks.h and stages.h say how.
namespace docfold::mr::view {

struct ViewJob {
  enum class Reducer {
    /// A key's document has the `count` of its emits, and no value.
    None,
    OfValues,
    /// For CouchDB's first argument, it gets `[key, id, value]` in the place of each value.
    OfRows,
  };

  Job job;
  std::unique_ptr<ScriptProgram> program = {};
  Reducer reducer = Reducer::OfValues;
  /// As in CouchDB, whose emits go through JSON: what is undefined becomes null, or in an object is left out.
  bool drops_undefined = false;
};

/// What a view's documents were made from.
struct Basis {
  /// None if the source does not exist.
  storage::RangeId source{};
  /// The end of the source's journal.
  std::uint64_t position = 0;
  /// A hash of all else that a pure job depends on: `system.js`, the time zone, and docfold's version.
  std::uint64_t surroundings = 0;

  /// Nothing if the view has never been built.
  static std::optional<Basis> of_view(const storage::Reader& reader, const storage::CollectionEntry& view);
  /// That of a job that ran now.
  static Basis of_source(const storage::Reader& reader, const storage::Namespace& source);
  void record(storage::WriteTransaction& upkeep, const storage::CollectionEntry& view) const;

  bool operator==(const Basis&) const = default;
};

/// Each of these brings the view up to the snapshot, in a transaction that the caller commits. They throw Error if the
/// job fails.
///
/// Maps only the documents that have changed, and reduces only the keys that they touch. Returns false if that cannot
/// be done, or not cheaply, and the transaction must then be discarded. `changed` gets each key whose emits differ.
bool catch_up(storage::WriteTransaction& upkeep, const storage::CollectionEntry& view,
              const storage::Snapshot& snapshot, const ViewJob& job, FunctionRef<void(bson::ValueView key)> changed);
/// Starts from nothing, on every core and in bounded memory.
void build(storage::WriteTransaction& upkeep, storage::CollectionEntry view, const storage::Snapshot& snapshot,
           const ViewJob& job);

}  // namespace docfold::mr::view
