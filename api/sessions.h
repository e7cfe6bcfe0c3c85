// The sessions of the command layer's clients, which exist to hold transactions.
//
// A driver that loses the reply to a commit sends the commit again, and a driver that hears an error labelled
// TransientTransactionError runs the whole transaction again. So a session remembers how its latest transaction ended,
// and an error has that label only where the transaction is known not to have been committed.
//
// Transactions are optimistic, so of many that change one document, one commits and the rest start again. To keep that
// from going on for as many rounds, a transaction that follows a conflict remembers its commands. If it conflicts too,
// they are run once more, under the locks. Where each gets the reply that the client already has, the client would have
// sent just the same ones, and so that run is committed.
#pragma once

#include <chrono>
#include <condition_variable>

#include "docfold/error.h"
#include "lib/bson/builder.h"
#include "storage/transaction.h"

namespace docfold::api {

/// One session's latest transaction. The client numbers them, in rising order. Each call throws Error, with MongoDB's
/// code, unless the transaction of that number is in a state for it. Not thread-safe.
class Session {
 public:
  /// Runs one command, and says whether it had no write error.
  using Runner = FunctionRef<bool(storage::WriteTransaction&, std::string_view database, bson::View command,
                                  bson::Builder& reply)>;

  /// Aborts the one before.
  void start(std::int64_t number, storage::Store& store);
  /// Runs a command in the transaction. As in MongoDB, that aborts it if the command throws or has a write error.
  void run(std::int64_t number, std::string_view database, bson::View command, bson::Builder& reply, Runner runner);
  /// If it is repeated, it answers as it did the first time.
  void commit(std::int64_t number, const Interrupt& interrupt, Runner runner);
  void abort(std::int64_t number);

  void abort_if_open();

 private:
  enum class Commit { NotTried, Failed, Succeeded };
  struct Exchange {
    std::string database;
    bson::OwnedDocument command;
    bson::OwnedDocument reply;
  };
  using TransactionPointer = std::unique_ptr<storage::WriteTransaction>;

  /// Throws Error if a later transaction has started, or this one has been committed.
  void refuse_finished(std::int64_t number) const;
  /// Throws Error if the session may have had transactions that it does not remember.
  void require_known(std::int64_t number) const;
  TransactionPointer take_open(std::int64_t number);
  /// Throws the error again, as a transient one if it is a conflict.
  [[noreturn]] void fail_with(const Error& error);
  /// A transaction that is ready to commit: this one, or a second run of it.
  TransactionPointer validated(TransactionPointer transaction, const Interrupt& interrupt, Runner runner);

  /// Nothing until a transaction starts.
  std::optional<std::int64_t> number_;
  /// Null once it has ended.
  TransactionPointer open_;
  bool has_conflicted_ = false;
  /// Set only if the transaction before had a conflict, and this one can be run again.
  std::optional<std::vector<Exchange>> exchanges_;
  Commit commit_ = Commit::NotTried;
  std::exception_ptr commit_failure_;
};

/// Sessions by the bytes of their `lsid`. Thread-safe.
class Sessions {
 public:
  using Clock = std::chrono::steady_clock;
  /// A session that is idle for longer is forgotten.
  static constexpr std::chrono::minutes idle_limit{30};

  /// Lends the session to one command at a time, so a commit that is sent again waits for the first.
  void use(std::string_view id, bool is_remote, const Interrupt& interrupt, FunctionRef<void(Session&)> command);
  /// Forgets it, unless it is in use.
  void end(std::string_view id);

  /// An open transaction keeps old data on disk, so one that a remote client has forgotten must go. Those of this
  /// process, such as the REPL's, may take their time.
  void expire(Clock::time_point now);

 private:
  struct SessionState {
    Session session;
    bool in_use = false;
    bool is_remote = false;
    Clock::time_point last_used;
  };

  SessionState& check_out(std::string_view id, const Interrupt& interrupt);
  void check_in(SessionState& entry);
  void forget_idle(Clock::time_point now);

  std::mutex mutex_;
  std::condition_variable checked_in_;
  std::map<std::string, SessionState, std::less<>> entries_;
  /// Only a server calls `expire`, so idle sessions are also looked for each time that their number has doubled.
  std::size_t size_after_sweep_ = 0;
};

}  // namespace docfold::api
