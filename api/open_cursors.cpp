#include "api/open_cursors.h"

#include "api/operations/watch.h"
#include "lib/base/fail.h"
#include "lib/base/random.h"

namespace docfold::api {
namespace {

constexpr std::uint64_t first_batch_size = 101;
/// A forgotten cursor holds a snapshot, and so keeps old data on disk.
constexpr std::chrono::minutes idle_limit(10);
/// An id stays exact for a client that reads JSON numbers as doubles.
constexpr std::int64_t largest_id = (std::int64_t{1} << 53) - 1;

bool has_room(const bson::Builder& batch, bson::View document) {
  return batch.count() == 0 || batch.size() + document.bytes().size() <= bson::max_document_size;
}

}  // namespace

void OpenCursors::open(bson::Builder& reply, std::string name, storage::CursorPointer documents,
                       std::optional<std::uint64_t> batch_size, Lifetime lifetime) {
  if (!documents->next()) documents.reset();
  write_batch(reply, "firstBatch", 0, {std::move(name), std::move(documents), lifetime},
              batch_size.value_or(lifetime == Lifetime::OneBatch ? UINT64_MAX : first_batch_size));
}

void OpenCursors::open(const Context& context, bson::Builder& reply, std::string name,
                       std::shared_ptr<FeedReader> changes, std::optional<std::uint64_t> batch_size) {
  write_changes(context, reply, "firstBatch", 0, {std::move(name), nullptr, Lifetime::UntilIdle, std::move(changes)},
                batch_size.value_or(first_batch_size), {});
}

void OpenCursors::resume(const Context& context, bson::Builder& reply, std::int64_t id, std::string_view database,
                         std::optional<std::string_view> collection, std::optional<std::uint64_t> batch_size,
                         std::chrono::milliseconds patience) {
  OpenCursor entry = take(id, database, collection);
  const std::uint64_t most = batch_size.value_or(0) == 0 ? UINT64_MAX : *batch_size;
  if (entry.changes) return write_changes(context, reply, "nextBatch", id, std::move(entry), most, patience);
  write_batch(reply, "nextBatch", id, std::move(entry), most);
}

std::size_t OpenCursors::count() {
  const std::lock_guard lock(mutex_);
  return entries_.size();
}

OpenCursors::OpenCursor OpenCursors::take(std::int64_t id, std::string_view database,
                                          std::optional<std::string_view> collection) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end())
    fail(ErrorCode::CursorNotFound, "cursor id {} not found; a cursor expires after {} idle minutes", id,
         idle_limit.count());
  const std::string& name = found->second.name;
  const std::string wanted = fmt::format("{}.{}", database, collection.value_or(""));
  if (collection ? name != wanted : !name.starts_with(wanted))
    fail(ErrorCode::Unauthorized, "getMore asked for the namespace '{}', but the cursor belongs to '{}'", wanted, name);
  return std::move(entries_.extract(found).mapped());
}

// Ids are random, so that one from before a restart finds no cursor.
std::int64_t OpenCursors::unused_id() const {
  for (;;) {
    const std::int64_t id = 1 + static_cast<std::int64_t>(random_bits() % largest_id);
    if (!entries_.contains(id)) return id;
  }
}

bool OpenCursors::kill(std::int64_t id) {
  const std::lock_guard lock(mutex_);
  return entries_.erase(id) > 0;
}

void OpenCursors::expire(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  std::erase_if(entries_, [now](const auto& entry) {
    return entry.second.lifetime == Lifetime::UntilIdle && now - entry.second.last_used > idle_limit;
  });
}

void OpenCursors::write_batch(bson::Builder& reply, std::string_view field, std::int64_t id, OpenCursor entry,
                              std::uint64_t batch_size) {
  const auto fill = [&](bson::Builder& batch) {
    while (entry.documents && batch.count() < batch_size && has_room(batch, entry.documents->document())) {
      batch.push(entry.documents->document());
      if (!entry.documents->next()) entry.documents.reset();
    }
  };
  reply.add("cursor", bson::document([&](bson::Builder& cursor) {
              cursor.add(field, bson::array(fill));
              const bool stays_open = entry.lifetime != Lifetime::OneBatch && entry.documents;
              park(cursor, id, std::move(entry), stays_open);
            }));
}

void OpenCursors::write_changes(const Context& context, bson::Builder& reply, std::string_view field, std::int64_t id,
                                OpenCursor entry, std::uint64_t batch_size, std::chrono::milliseconds patience) {
  const std::shared_ptr<FeedReader> changes = entry.changes;
  const auto fill = [&](bson::Builder& batch) {
    while (batch.count() < batch_size) {
      const std::optional<bson::View> event = changes->peek(context, std::exchange(patience, {}));
      if (!event || !has_room(batch, *event)) return;
      batch.push(*event);
      changes->pop();
    }
  };
  reply.add("cursor", bson::document([&](bson::Builder& cursor) {
              cursor.add(field, bson::array(fill));
              cursor.add("postBatchResumeToken", changes->resume_token().view());
              park(cursor, id, std::move(entry), !changes->has_ended());
            }));
}

void OpenCursors::park(bson::Builder& cursor, std::int64_t id, OpenCursor entry, bool stays_open) {
  if (stays_open && id == 0) expire(Clock::now());
  const std::lock_guard lock(mutex_);
  if (stays_open && id == 0) id = unused_id();
  cursor.add("id", stays_open ? id : std::int64_t{0}).add("ns", entry.name);
  if (!stays_open) return;
  entry.last_used = Clock::now();
  entries_.emplace(id, std::move(entry));
}

}  // namespace docfold::api
