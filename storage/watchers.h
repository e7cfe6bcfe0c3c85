#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <span>
#include <thread>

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
    bool active = true;
    /// The thread that is in the callback, if any.
    std::thread::id caller = {};
  };

  void call(Watcher& watcher, std::span<const Announcement> changes);

  /// Threads take turns, or two callbacks that write would each wait to call the other. Such a write notifies again.
  std::recursive_mutex notifying_;
  std::mutex mutex_;
  std::condition_variable call_ended_;
  std::vector<std::shared_ptr<Watcher>> watchers_;
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace docfold::storage
