// The sessions of the command layer's clients, which exist to hold transactions.
//
// A driver that loses the reply to a commit sends the commit again, and a driver that hears an error labelled
// TransientTransactionError runs the whole transaction again. So a session remembers how its latest transaction ended,
// and an error has that label only where the transaction is known not to have been committed.
#pragma once

#include <chrono>
#include <condition_variable>

#include "docfold/error.h"
#include "storage/transaction.h"

namespace docfold::api {

/// One session's latest transaction. The client numbers them, in rising order. Each call throws Error, with MongoDB's
/// code, unless the transaction of that number is in a state for it. Not thread-safe.
class Session {
 public:
  /// Aborts the one before, and waits for other writers.
  void start(std::int64_t number, storage::Store& store, const Interrupt& interrupt);
  /// Runs a command in the transaction. As in MongoDB, that aborts it if the command throws or returns false.
  void run(std::int64_t number, FunctionRef<bool(storage::WriteTransaction&)> command);
  /// If it is repeated, it answers as it did the first time.
  void commit(std::int64_t number);
  void abort(std::int64_t number);

  void abort_if_open() { open_.reset(); }

 private:
  enum class Commit { NotTried, Failed, Succeeded };

  /// Throws Error if a later transaction has started, or this one has been committed.
  void refuse_finished(std::int64_t number) const;
  /// Throws Error if the session may have had transactions that it does not remember.
  void require_known(std::int64_t number) const;
  std::unique_ptr<storage::WriteTransaction> take_open(std::int64_t number);

  /// Nothing until a transaction starts.
  std::optional<std::int64_t> number_;
  /// Null once it has ended.
  std::unique_ptr<storage::WriteTransaction> open_;
  Commit commit_ = Commit::NotTried;
  std::exception_ptr commit_failure_;
};

/// Sessions by the bytes of their `lsid`. Thread-safe.
class Sessions {
 public:
  using Clock = std::chrono::steady_clock;
  /// A session that is idle for longer is forgotten.
  static constexpr std::chrono::minutes idle_limit{30};

  /// Lends the session to one command at a time, so a commit that is sent again waits for the first. `client` is as in
  /// Context.
  void use(std::string_view id, std::uint64_t client, const Interrupt& interrupt, FunctionRef<void(Session&)> command);
  /// Forgets it, unless it is in use.
  void end(std::string_view id);

  /// Every writer waits for an open transaction, so one that its client has left or forgotten must go.
  void abort_transactions_of(std::uint64_t client);
  void expire(Clock::time_point now);

 private:
  struct SessionState {
    Session session;
    bool in_use = false;
    /// These two are of its last command.
    std::uint64_t client = 0;
    Clock::time_point last_used;
  };

  SessionState& check_out(std::string_view id, const Interrupt& interrupt);
  void check_in(SessionState& entry, std::uint64_t client);
  void forget_idle(Clock::time_point now);

  std::mutex mutex_;
  std::condition_variable checked_in_;
  std::map<std::string, SessionState, std::less<>> entries_;
  /// Only a server calls `expire`, so idle sessions are also looked for each time that their number has doubled.
  std::size_t size_after_sweep_ = 0;
};

}  // namespace docfold::api
