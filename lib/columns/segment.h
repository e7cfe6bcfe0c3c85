#pragma once

#include <functional>

#include "lib/columns/selection.h"
#include "lib/query/path_set.h"

namespace docfold::columns {

/// A segment that is being read. It loads a column when a selection first needs it. Not thread-safe.
class Segment {
 public:
  /// Gives a chunk just as `shred` made it, or throws.
  using ChunkSource = std::function<void(std::size_t number, std::string& chunk)>;

  /// Trusts the schema, and loads the root.
  Segment(std::string_view schema, ChunkSource source);
  /// Of columns that are in memory already. A selection leaves out those that are not loaded.
  explicit Segment(Column root) : root_(std::move(root)) {}
  Segment(const Segment&) = delete;

  std::size_t rows() const { return root_.codes.size(); }

  /// The columns that hold these paths. It borrows the segment. A selection may have more than was asked for, as where
  /// an object was kept whole.
  Selection select(const query::PathSet& paths);
  /// Its entries are the documents' whole `_id`s.
  const Column& ids();

 private:
  Selection select(Column& column, const query::PathSet& paths);
  void load(Column& column, const Column* parent, std::size_t place);

  ChunkSource source_;
  Column root_;
};

}  // namespace docfold::columns
