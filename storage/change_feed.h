// The store's own journal: what changed, in every collection, in the order of the commits.
//
// It is kept only from the first watch on. An event's position is the number of bytes before it, and writers delete the
// oldest events, so the feed is bounded. Once nobody has read any of what is left, no token can be resumed from, and
// the feed stops until someone watches again.
#pragma once

#include <atomic>
#include <condition_variable>
#include <span>

#include "lib/base/interrupt.h"
#include "storage/reader.h"

namespace rocksdb {
class WriteBatch;
}

namespace docfold::storage {

class Engine;

struct FeedPosition {
  /// Random, and new each time that the feed starts, so that a position from elsewhere is not mistaken for one here.
  std::uint64_t feed = 0;
  std::uint64_t offset = 0;
};

/// Thread-safe.
class ChangeFeed {
 public:
  /// It keeps at least this many bytes of the latest events.
  ChangeFeed(Store& store, std::uint64_t size) : store_(store), size_(size) {}

  bool is_kept() const { return is_kept_; }

  /// Where the next event will be. If the feed is not being kept, it waits for writers, and starts it.
  FeedPosition watch(const Interrupt& interrupt);
  /// Visits the events from `start` on, each with the position after it, for as long as `visit` returns true. They are
  /// on disk. Throws Error (ChangeStreamHistoryLost) unless it has them all.
  void read(FeedPosition start, FunctionRef<bool(bson::View event, FeedPosition next)> visit);
  /// Returns once there is an event at the position, or the interrupt fires.
  void wait_for(FeedPosition position, const Interrupt& interrupt);

  /// For the Store, when it opens an engine.
  void load(const Engine& engine);
  /// Adds a commit's events to its batch, and has `apply` write that before any other commit can add its own.
  void append(const Engine& engine, rocksdb::WriteBatch& batch, std::span<const bson::OwnedDocument> events,
              FunctionRef<void()> apply);

 private:
  /// As it is stored.
  struct FeedState {
    /// Zero while it is not kept.
    std::uint64_t feed = 0;
    std::uint64_t oldest = 0;
    std::uint64_t end = 0;
    /// No reader has been given a later position.
    std::uint64_t furthest_read = 0;
  };

  static FeedState read_state(RecordCursor& stored);
  void trim(const Engine& engine, rocksdb::WriteBatch& batch, FeedState& state) const;
  void set_state(const FeedState& state);
  void start(const Interrupt& interrupt);

  Store& store_;
  std::uint64_t size_;
  std::mutex mutex_;
  std::condition_variable grown_;
  FeedState state_;
  std::atomic<bool> is_kept_ = false;
};

}  // namespace docfold::storage
