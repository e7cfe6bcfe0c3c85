#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>

#include "lib/bson/builder.h"
#include "storage/cursor.h"

namespace docfold::api {

struct Context;
class FeedReader;

/// The results that clients of the command layer have yet to fetch. Thread-safe.
class OpenCursors {
 public:
  using Clock = std::chrono::steady_clock;
  enum class Lifetime { OneBatch, UntilIdle, UntilKilled };

  /// Writes the `cursor` field of a reply with the first batch, and keeps the rest under an id.
  void open(bson::Builder& reply, std::string name, storage::CursorPointer documents,
            std::optional<std::uint64_t> batch_size, Lifetime lifetime = Lifetime::UntilIdle);
  /// The same for a change stream, which stays open when it has nothing to give.
  void open(const Context& context, bson::Builder& reply, std::string name, std::shared_ptr<FeedReader> changes,
            std::optional<std::uint64_t> batch_size);
  /// The same with the next batch, for which a change stream waits up to `patience`. Throws Error if there is no such
  /// cursor, or if it reads another database or, where one is named, another collection.
  void resume(const Context& context, bson::Builder& reply, std::int64_t id, std::string_view database,
              std::optional<std::string_view> collection, std::optional<std::uint64_t> batch_size,
              std::chrono::milliseconds patience);
  std::size_t count();
  bool kill(std::int64_t id);

  /// Kills those that have been idle for too long.
  void expire(Clock::time_point now);

 private:
  struct OpenCursor {
    /// "database.collection"
    std::string name;
    /// It stands on the next document to give.
    storage::CursorPointer documents;
    Lifetime lifetime;
    /// A change stream has this instead of documents.
    std::shared_ptr<FeedReader> changes = {};
    Clock::time_point last_used = {};
  };

  OpenCursor take(std::int64_t id, std::string_view database, std::optional<std::string_view> collection);
  /// Call it with the mutex held.
  std::int64_t unused_id() const;
  void write_batch(bson::Builder& reply, std::string_view field, std::int64_t id, OpenCursor entry,
                   std::uint64_t batch_size);
  void write_changes(const Context& context, bson::Builder& reply, std::string_view field, std::int64_t id,
                     OpenCursor entry, std::uint64_t batch_size, std::chrono::milliseconds patience);
  /// Adds the id, which is 0 unless it stays open, and the name.
  void park(bson::Builder& cursor, std::int64_t id, OpenCursor entry, bool stays_open);

  std::mutex mutex_;
  std::map<std::int64_t, OpenCursor> entries_;
};

}  // namespace docfold::api
