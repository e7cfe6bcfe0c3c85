#pragma once

#include <mutex>
#include <unordered_map>

#include "mr/pipeline/stage.h"

namespace docfold::mr::pipeline {

/// Finds the documents of a collection or a view by one field. Where no index helps, it reads them all once: it keeps
/// as many as fit in memory, and sorts the rest into an index of its own. Many threads may use it.
class JoinTable {
 public:
  JoinTable(const StageSource& source, storage::Namespace from, query::Path field);

  /// Visits each document whose field equals any of the values, once, in the order of the collection.
  void find(std::span<const bson::ValueView> values, FunctionRef<void(bson::View)> visit) const;

 private:
  struct Contents {
    /// Set if an index finds the documents. Otherwise they are in the rest.
    storage::CollectionPointer indexed;
    Buffer documents;
    std::unordered_multimap<std::string, std::size_t> offsets;
    /// Each record's order is its document's place in the collection.
    std::optional<storage::RunSet> overflow;
  };

  std::string key_of(bson::ValueView value) const;
  storage::Query query_for(std::span<const bson::ValueView> values) const;
  void load() const;

  Environment& environment_;
  query::Constants constants_;
  storage::Namespace from_;
  query::Path field_;
  mutable std::mutex loading_;
  mutable std::atomic<bool> is_loaded_ = false;
  mutable Contents contents_;
};

}  // namespace docfold::mr::pipeline
