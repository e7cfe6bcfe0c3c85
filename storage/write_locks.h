#pragma once

#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>

#include "lib/base/interrupt.h"
#include "storage/catalog.h"

namespace docfold::storage {

/// Lets one writer at a time into each collection. A writer takes all that it needs at once, so none can deadlock.
/// Readers take no lock. Thread-safe.
class WriteLocks {
  struct Holder {
    std::vector<Namespace> names;
    std::thread::id thread;
  };

 public:
  class Lock {
   public:
    /// Waits for the collections; no names means every collection. Throws Error when interrupted, or if this thread
    /// would be waiting for itself.
    Lock(WriteLocks& locks, std::vector<Namespace> names, const Interrupt& interrupt);
    Lock(const Lock&) = delete;
    ~Lock();

    const std::vector<Namespace>& names() const { return holder_->names; }

   private:
    WriteLocks& locks_;
    std::list<Holder>::iterator holder_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  /// Holders and waiters, in the order in which they came. Each waits only for those before it.
  std::list<Holder> holders_;
};

}  // namespace docfold::storage
