#include "api/open_cursors.h"

#include "lib/base/fail.h"

namespace docfold::api {
namespace {

constexpr std::uint64_t first_batch_size = 101;
/// A forgotten cursor holds a snapshot, and so keeps old data on disk.
constexpr std::chrono::minutes idle_limit(10);

}  // namespace

void OpenCursors::open(bson::Builder& reply, std::string name, storage::CursorPointer documents,
                       std::optional<std::uint64_t> batch_size, Lifetime lifetime) {
  if (!documents->next()) documents.reset();
  write_batch(reply, "firstBatch", 0, {std::move(name), std::move(documents), lifetime},
              batch_size.value_or(lifetime == Lifetime::OneBatch ? UINT64_MAX : first_batch_size));
}

void OpenCursors::resume(bson::Builder& reply, std::int64_t id, std::optional<std::uint64_t> batch_size) {
  std::unique_lock lock(mutex_);
  auto taken = entries_.extract(id);
  lock.unlock();
  if (!taken)
    fail(ErrorCode::CursorNotFound, "cursor id {} not found; a cursor expires after {} idle minutes", id,
         idle_limit.count());
  write_batch(reply, "nextBatch", id, std::move(taken.mapped()),
              batch_size.value_or(0) == 0 ? UINT64_MAX : *batch_size);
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

void OpenCursors::write_batch(bson::Builder& reply, std::string_view field, std::int64_t id, Entry entry,
                              std::uint64_t batch_size) {
  reply.add("cursor", bson::document([&](bson::Builder& cursor) {
              cursor.add(field, bson::array([&](bson::Builder& batch) {
                           while (entry.documents && batch.count() < batch_size &&
                                  (batch.count() == 0 ||
                                   batch.size() + entry.documents->record().value.size() <= bson::max_document_size)) {
                             batch.push(entry.documents->document());
                             if (!entry.documents->next()) entry.documents.reset();
                           }
                         }));
              const bool stays_open = entry.lifetime != Lifetime::OneBatch && entry.documents;
              if (stays_open && id == 0) expire(Clock::now());
              const std::lock_guard lock(mutex_);
              if (stays_open && id == 0) id = ++last_id_;
              cursor.add("id", stays_open ? id : std::int64_t{0}).add("ns", entry.name);
              if (!stays_open) return;
              entry.last_used = Clock::now();

              entries_.emplace(id, std::move(entry));
            }));
}

}  // namespace docfold::api
