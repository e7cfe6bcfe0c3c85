#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <span>

#include "storage/catalog.h"

namespace docfold::storage {

struct Announcement {
  /// Reset means that the whole collection may be different: it was dropped, renamed, or written in bulk.
  enum class Kind { Insert, Update, Delete, Reset };

  Kind kind;
  Namespace collection;
  bson::OwnedValue id = {};
};

/// Those who want to hear of committed changes. Thread-safe.
class Watchers {
 public:
  using Callback = std::function<void(std::span<const Announcement>)>;

  /// The callback is called until the result is destroyed, which waits for calls under way on other threads.
  std::shared_ptr<void> add(Callback callback);
  bool any() const { return count_ > 0; }
  /// Calls them one at a time, and drops what they throw.
  void notify(std::span<const Announcement> changes);

 private:
  struct Watcher {
    Callback callback;
    /// Recursive, because a callback may write, or stop watching.
    std::recursive_mutex calling = {};
    bool active = true;
  };

  /// Threads take turns. Otherwise two callbacks that write, on two threads, would each wait to call the other.
  std::recursive_mutex notifying_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Watcher>> watchers_;
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace docfold::storage
