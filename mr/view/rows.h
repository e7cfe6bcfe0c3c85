#pragma once

#include "mr/view/view.h"

/// Reading a view that is up to date as a sorted index. Each cursor borrows the reader and the request.
namespace docfold::mr::view {

struct RowRequest {
  enum class Documents {
    None,
    Emitters,
    /// As in CouchDB, a value that has an `_id` brings that document instead.
    Linked,
  };

  storage::CollectionPointer view;
  /// Of encoded keys, in order and apart.
  std::vector<bson::KeyRange> ranges = {};
  storage::Direction direction = storage::Direction::Forward;
  Documents documents = Documents::None;
};

/// `{key, id, value}` for each emit.
storage::CursorPointer emitted_rows(const storage::Reader& reader, const RowRequest& request);
/// `{key, value}` for each key.
storage::CursorPointer reduced_rows(const storage::Reader& reader, const RowRequest& request);
/// `{key, value}` for each run of array keys that agree in their first `level` items. Level 0 is one run of all keys.
storage::CursorPointer rolled_up_rows(const storage::Reader& reader, const RowRequest& request, ViewJob job,
                                      std::uint64_t level);

}  // namespace docfold::mr::view
