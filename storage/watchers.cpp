#include "storage/watchers.h"

namespace docfold::storage {

std::shared_ptr<void> Watchers::add(Callback callback) {
  const std::shared_ptr<Watcher> watcher(new Watcher{std::move(callback)});
  const std::lock_guard lock(mutex_);
  watchers_.push_back(watcher);
  ++count_;
  return {nullptr, [this, watcher](void* /*nothing*/) {
            std::unique_lock removing(mutex_);
            watcher->active = false;
            std::erase(watchers_, watcher);
            --count_;
            if (watcher->caller == std::this_thread::get_id()) return;  // a callback may stop watching
            call_ended_.wait(removing, [&] { return watcher->caller == std::thread::id(); });
          }};
}

void Watchers::notify(std::span<const Announcement> changes) {
  if (changes.empty()) return;
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<Watcher>> current = watchers_;
  lock.unlock();
  if (current.empty()) return;
  const std::lock_guard turn(notifying_);
  for (const std::shared_ptr<Watcher>& watcher : current) call(*watcher, changes);
}

void Watchers::call(Watcher& watcher, std::span<const Announcement> changes) {
  std::unique_lock lock(mutex_);
  if (!watcher.active) return;
  const std::thread::id outer_caller = std::exchange(watcher.caller, std::this_thread::get_id());
  lock.unlock();
  try {
    watcher.callback(changes);
  } catch (...) {
    // The commit stands. Its writer must not hear that it failed, and the other watchers must hear of it.
  }
  lock.lock();
  watcher.caller = outer_caller;
  call_ended_.notify_all();
}

}  // namespace docfold::storage
