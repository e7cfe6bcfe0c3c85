#pragma once

#include "api/context.h"

namespace docfold::api {

struct MergeRules {
  /// What becomes of a record that matches a stored document, or an earlier record: it is an error, it replaces that,
  /// its fields are set in that, or it deletes that.
  enum class Mode { Insert, Upsert, Merge, Delete };

  Mode mode = Mode::Insert;
  /// The fields that must be equal for a match. None means `_id`.
  std::vector<std::string> match_fields = {};
  /// Replace the collection, indexes and all, instead of adding to it.
  bool drop = false;
  /// To be built with it, unless the collection has one of the same name.
  std::vector<storage::Index> indexes = {};
  /// For a collection that is new, or replaced. The records come with these, so their validator does not judge them.
  storage::CollectionOptions options = {};
};

/// Takes any number of records, and puts them into a collection in one commit.
class RecordSink {
 public:
  /// Hears of a record that cannot go in, by its number. Unless it throws, the record is left out. Many threads may
  /// call it.
  using Reject = FunctionRef<void(std::uint64_t number, const Error& error)>;

  virtual ~RecordSink() = default;

  /// The document must be prepared. Numbers give the records' order. They start above 0, stay below 2^61, and rise for
  /// each worker.
  virtual void add(unsigned worker, bson::View document, std::uint64_t number, bool has_own_id) = 0;
  virtual void commit(const Context& context, Reject reject) = 0;
};

/// Into the context's own store, on every core and in bounded memory.
std::unique_ptr<RecordSink> start_bulk_load(const Context& context, storage::Namespace name, MergeRules rules,
                                            unsigned workers);

}  // namespace docfold::api
