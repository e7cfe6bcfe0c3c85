#pragma once

#include <thread>

#include "api/open_cursors.h"
#include "api/sessions.h"

namespace docfold::api {

/// An open store, with what its users share. Thread-safe.
class Instance {
 public:
  /// Also deletes the documents that have expired, unless the store is read-only.
  explicit Instance(storage::StoreOptions options);

  /// From now on, deletes expired documents every few seconds.
  void start_expiring();

  storage::Store store;
  Sessions sessions;
  OpenCursors cursors;

 private:
  std::once_flag expiring_;
  std::jthread expiry_thread_;
};

}  // namespace docfold::api
