#include "api/operations/view_changes.h"

#include <algorithm>

#include "api/operations/views.h"

namespace docfold::api {
namespace {

using storage::Announcement;

constexpr std::size_t most_bytes = 16 << 20;
constexpr std::size_t bytes_per_entry = 100;

}  // namespace

ViewChanges::ViewChanges(const Context& context, storage::Namespace view)
    : view_(std::move(view)),
      watcher_(context.instance.view_watchers.add([this](std::span<const Announcement> changes) { note(changes); })) {
  require_view(*context.reader(), view_);
  take(context);
}

void ViewChanges::note(std::span<const Announcement> changes) {
  const std::lock_guard lock(mutex_);
  for (const Announcement& change : changes) {
    if (change.collection != view_ || bytes_ > most_bytes) return;
    const auto [entry, is_new] = keys_.try_emplace(bson::key_of(change.id.get()), change.id);
    if (is_new) bytes_ += 2 * entry->first.size() + bytes_per_entry;
  }
}

ChangedKeys ViewChanges::take(const Context& context) {
  refresh(context, view_);
  const storage::CollectionPointer found = context.store().find(view_);
  const storage::RangeId documents = found ? found->id : storage::RangeId{};
  const std::lock_guard lock(mutex_);
  std::vector<bson::OwnedValue> keys;
  for (auto& [encoded, key] : std::exchange(keys_, {})) keys.push_back(std::move(key));
  const bool has_them_all = std::exchange(bytes_, 0) <= most_bytes;
  return std::exchange(documents_, documents) == documents && has_them_all ? ChangedKeys(std::move(keys))
                                                                           : std::nullopt;
}

std::shared_ptr<void> subscribe(Instance& instance, const storage::Namespace& view,
                                std::function<void(const ChangedKeys&)> listener) {
  const auto changes = std::make_shared<ViewChanges>(Context{instance}, view);
  return instance.store.watchers().add([&instance, changes, database = view.database,
                                        listener = std::move(listener)](std::span<const Announcement> committed) {
    if (std::ranges::none_of(committed, [&](const Announcement& each) { return each.collection.database == database; }))
      return;
    ChangedKeys keys;
    try {
      keys = changes->take({instance});
    } catch (const Error&) {
      // The listener meets the error when it reads the view.
    }
    if (!keys || !keys->empty()) listener(keys);
  });
}

}  // namespace docfold::api
