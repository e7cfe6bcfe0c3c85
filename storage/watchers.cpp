#include "storage/watchers.h"

namespace docfold::storage {

std::shared_ptr<void> Watchers::add(Callback callback) {
  const std::shared_ptr<Watcher> watcher(new Watcher{std::move(callback)});
  const std::lock_guard lock(mutex_);
  watchers_.push_back(watcher);
  ++count_;
  return {nullptr, [this, watcher](void* /*nothing*/) {
            const std::scoped_lock both(watcher->calling, mutex_);
            watcher->active = false;
            std::erase(watchers_, watcher);
            --count_;
          }};
}

void Watchers::notify(std::span<const Announcement> changes) {
  if (changes.empty()) return;
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<Watcher>> current = watchers_;
  lock.unlock();
  if (current.empty()) return;
  const std::lock_guard turn(notifying_);
  for (const std::shared_ptr<Watcher>& watcher : current) {
    const std::lock_guard calling(watcher->calling);
    try {
      if (watcher->active) watcher->callback(changes);
    } catch (...) {
      // The commit stands. Its writer must not hear that it failed, and the other watchers must hear of it.
    }
  }
}

}  // namespace docfold::storage
