#pragma once

#include <thread>

#include "api/open_cursors.h"
#include "storage/transaction.h"

namespace docfold::api {

/// The transactions that clients of the command layer have open, by the bytes of their session's `lsid`. Thread-safe.
class OpenTransactions {
 public:
  struct Entry {
    std::int64_t number;
    std::unique_ptr<storage::Transaction> transaction;
    /// As in Context, for its last command.
    std::uint64_t client = 0;
    std::chrono::steady_clock::time_point last_used = {};
  };

  /// A command takes its session's entry out while it runs, and puts it back unless the transaction has ended.
  std::optional<Entry> take(std::string_view session);
  void put(std::string_view session, Entry entry);

  /// Every writer waits for an open transaction, so one that its client has left or forgotten must go.
  void abort_those_of(std::uint64_t client);
  void expire(std::chrono::steady_clock::time_point now);

 private:
  std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
};

/// An open store, with what its users share. Thread-safe.
class Instance {
 public:
  /// Also deletes the documents that have expired.
  explicit Instance(storage::StoreOptions options);

  /// From now on, deletes expired documents every few seconds.
  void start_expiring();

  storage::Store store;
  OpenTransactions transactions;
  OpenCursors cursors;

 private:
  std::once_flag expiring_;
  std::jthread expiry_thread_;
};

}  // namespace docfold::api
