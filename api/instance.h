#pragma once

#include <thread>

#include "api/open_cursors.h"
#include "api/sessions.h"
#include "api/wire/server.h"

namespace docfold::api {

/// An open store, with what its users share. Thread-safe.
class Instance {
 public:
  /// Also deletes the documents that have expired, unless the store is read-only.
  explicit Instance(storage::StoreOptions options);

  /// From now on, deletes expired documents every few seconds.
  void start_expiring();

  /// Starts at the first call, with that call's log, and stops when the store closes.
  wire::Server& server(wire::Log log = [](std::string_view /*line*/) {});

  const std::chrono::steady_clock::time_point opened = std::chrono::steady_clock::now();
  storage::Store store;
  /// They hear of the keys that a view's upkeep has changed, just before it commits. They must not wait or use the
  /// store.
  storage::Watchers view_watchers;
  Sessions sessions;
  OpenCursors cursors;

 private:
  std::once_flag expiring_;
  std::jthread expiry_thread_;
  std::once_flag serving_;
  std::optional<wire::Server> server_;
};

}  // namespace docfold::api
