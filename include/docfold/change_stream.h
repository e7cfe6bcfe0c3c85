#pragma once

#include <memory>
#include <optional>

#include "docfold/document.h"

namespace docfold {

namespace detail {
struct Watch;
}

struct WatchOptions {
  /// Gives an update's event the document as it is by then, as `fullDocument`.
  bool full_document = false;
  /// Starts after this token, even one from before the store was last opened. Without one, it starts now.
  Document start_after = {};
};

/// Committed changes, in order, as the events of MongoDB's change streams. Not thread-safe.
class DOCFOLD_API ChangeStream {
 public:
  /// Waits up to that long for an event. Throws Error (ChangeStreamHistoryLost) if it has fallen too far behind.
  std::optional<Document> next(std::chrono::milliseconds patience = {});
  /// For `start_after`. It lies after the last event that `next` has given.
  Document resume_token() const;
  /// After an `invalidate` event.
  bool has_ended() const;

 private:
  friend class Collection;
  friend class Database;

  explicit ChangeStream(std::shared_ptr<detail::Watch> watch) : watch_(std::move(watch)) {}

  std::shared_ptr<detail::Watch> watch_;
};

}  // namespace docfold
