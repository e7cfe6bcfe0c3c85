#include "storage/change_feed.h"

#include "lib/base/fail.h"
#include "lib/base/random.h"
#include "storage/engine.h"
#include "storage/layout.h"
#include "storage/rocks.h"
#include "storage/transaction.h"

namespace docfold::storage {
namespace {

constexpr std::chrono::milliseconds interrupt_check_period(20);
/// It is trimmed once it has outgrown its size by one part in this many.
constexpr std::uint64_t slack_share = 8;

constexpr RangeId events_range = layout::journal_of(layout::system_range);

bson::KeyRange state_key() { return bson::KeyRange::with_prefix(std::string(layout::feed_key)); }

std::string_view bytes_of(const auto& state) { return {reinterpret_cast<const char*>(&state), sizeof state}; }

}  // namespace

ChangeFeed::FeedState ChangeFeed::read_state(RecordCursor& stored) {
  FeedState state;
  if (stored.next()) copy_bytes(reinterpret_cast<char*>(&state), stored.record().value.substr(0, sizeof state));
  return state;
}

void ChangeFeed::set_state(const FeedState& state) {
  state_ = state;
  is_kept_ = state.feed != 0;
  grown_.notify_all();
}

void ChangeFeed::load(const Engine& engine) {
  const std::lock_guard lock(mutex_);
  set_state(read_state(*engine.scan(layout::system_range, state_key())));
}

// Writers that began earlier describe no events, so it waits for them all.
void ChangeFeed::start(const Interrupt& interrupt) {
  WriteTransaction transaction(store_, {}, interrupt);
  const std::lock_guard lock(mutex_);
  if (state_.feed != 0) return;
  const FeedState started{random_bits() | 1, state_.end, state_.end, state_.end};
  transaction.put(layout::system_range, layout::feed_key, bytes_of(started));
  // A program that knows only format 1 would change documents and leave no events.
  transaction.put(layout::system_range, layout::version_key, layout::number(layout::format_version));
  transaction.checkpoint();
  set_state(started);
}

FeedPosition ChangeFeed::watch(const Interrupt& interrupt) {
  FeedPosition position;
  while (position.feed == 0) {
    if (!is_kept_) start(interrupt);
    const std::lock_guard lock(mutex_);
    state_.furthest_read = state_.end;
    position = {state_.feed, state_.end};
  }
  store_.sync();
  return position;
}

void ChangeFeed::read(FeedPosition start, FunctionRef<bool(bson::View event, FeedPosition next)> visit) {
  const Snapshot snapshot(store_);
  const FeedState stored = read_state(*snapshot.scan(layout::system_range, state_key()));
  if (start.feed != stored.feed || start.offset < stored.oldest || start.offset > stored.end) {
    fail(ErrorCode::ChangeStreamHistoryLost,
         "the changes after this resume token are no longer kept, or it is from another store. Read the collection "
         "again, and watch from there");
  }
  // A power cut must not take back an event that has been seen, nor give its position to another.
  if (start.offset < stored.end) store_.sync();
  FeedPosition next = start;
  const CursorPointer events =
      snapshot.scan(events_range, {layout::ordered(start.offset), layout::ordered(stored.end)});
  for (bool wants_more = true; wants_more && events->next();) {
    if (events->record().key != layout::ordered(next.offset))
      fail(ErrorCode::InvalidResumeToken, "the resume token is not that of any change");
    next.offset += events->record().value.size();
    wants_more = visit(events->document(), next);
  }
  const std::lock_guard lock(mutex_);
  state_.furthest_read = std::max(state_.furthest_read, next.offset);
}

void ChangeFeed::wait_for(FeedPosition position, const Interrupt& interrupt) {
  std::unique_lock lock(mutex_);
  while (state_.feed == position.feed && state_.end == position.offset && !interrupt.fired())
    grown_.wait_for(lock, interrupt_check_period);
}

void ChangeFeed::trim(const Engine& engine, rocksdb::WriteBatch& batch, FeedState& state) const {
  if (state.end - state.oldest <= size_ + size_ / slack_share) return;
  state.oldest = state.end - size_;
  if (state.furthest_read < state.oldest) {
    state.feed = 0;
    state.oldest = state.end;
  }
  rocks::check(batch.DeleteRange(engine.family(events_range), layout::key(events_range),
                                 layout::key(events_range, layout::ordered(state.oldest))),
               "cannot write");
}

void ChangeFeed::append(const Engine& engine, rocksdb::WriteBatch& batch, std::span<const bson::OwnedDocument> events,
                        FunctionRef<void()> apply) {
  if (events.empty() || !is_kept_) return apply();
  const std::lock_guard lock(mutex_);
  if (state_.feed == 0) return apply();
  const auto put = [&](RangeId range, std::string_view key, std::string_view value) {
    rocks::check(batch.Put(engine.family(range), layout::key(range, key), value), "cannot write");
  };
  FeedState state = state_;
  for (const bson::OwnedDocument& event : events) {
    put(events_range, layout::ordered(state.end), event.view().bytes());
    state.end += event.view().bytes().size();
  }
  trim(engine, batch, state);
  put(layout::system_range, layout::feed_key, bytes_of(state));
  apply();
  set_state(state);
}

}  // namespace docfold::storage
