#include "api/sessions.h"

#include <algorithm>
#include <cassert>

#include "lib/base/fail.h"

namespace docfold::api {
namespace {

constexpr std::chrono::seconds transaction_idle_limit(60);
constexpr std::chrono::milliseconds interrupt_poll_period(20);

[[noreturn]] void fail_transient(ErrorCode code, const std::string& message) {
  const bson::OwnedDocument details = bson::make_document([](bson::Builder& out) {
    out.add("errorLabels", bson::array([](bson::Builder& labels) { labels.push("TransientTransactionError"); }));
  });
  throw Error(code, message, details.view().bytes());
}

bool is_about_a_cursor(bson::View command) {
  return command.front().name == "getMore" || command.front().name == "killCursors";
}

}  // namespace

void Session::start(std::int64_t number, storage::Store& store) {
  refuse_finished(number);
  const bool follows_conflict = has_conflicted_;
  *this = Session();
  number_ = number;
  if (follows_conflict) exchanges_.emplace();
  open_ = std::make_unique<storage::WriteTransaction>(store, storage::Optimistic());
}

// A client that still sends commands has not asked for a commit, so even a forgotten transaction may be run again.
void Session::run(std::int64_t number, std::string_view database, bson::View command, bson::Builder& reply,
                  Runner runner) try {
  TransactionPointer transaction = take_open(number);
  if (is_about_a_cursor(command)) exchanges_.reset();
  bool succeeded = false;
  const auto answer = [&](bson::Builder& out) { succeeded = runner(*transaction, database, command, out); };
  if (exchanges_) {
    exchanges_->push_back({std::string(database), bson::OwnedDocument(command), bson::make_document(answer)});
    reply.add_all(exchanges_->back().reply);
  } else {
    answer(reply);
  }
  open_ = std::move(transaction);
  if (!succeeded) abort_if_open();
} catch (const Error& error) {
  fail_with(error);
}

void Session::fail_with(const Error& error) {
  if (!open_) exchanges_.reset();
  if (error.code() != ErrorCode::WriteConflict) throw error;
  has_conflicted_ = true;
  fail_transient(error.code(), error.what());
}

Session::TransactionPointer Session::validated(TransactionPointer transaction, const Interrupt& interrupt,
                                               Runner runner) {
  const std::optional<std::vector<Exchange>> exchanges = std::exchange(exchanges_, std::nullopt);
  try {
    transaction->validate(interrupt);
    return transaction;
  } catch (const Error& conflict) {
    if (conflict.code() != ErrorCode::WriteConflict || !exchanges) throw;
    storage::Store& store = transaction->store();
    std::vector<storage::Namespace> names = transaction->names_read();
    transaction.reset();
    auto again = std::make_unique<storage::WriteTransaction>(store, storage::Optimistic(), std::move(names), interrupt);
    const auto gets_same_reply = [&](const Exchange& sent) {
      try {
        const auto answer = [&](bson::Builder& out) { runner(*again, sent.database, sent.command, out); };
        return bson::make_document(answer).view().bytes() == sent.reply.view().bytes();
      } catch (const Error&) {
        return false;
      }
    };
    if (!std::ranges::all_of(*exchanges, gets_same_reply)) throw;
    again->validate(interrupt);
    return again;
  }
}

void Session::commit(std::int64_t number, const Interrupt& interrupt, Runner runner) {
  if (number == number_ && commit_ == Commit::Succeeded) return;
  require_known(number);
  TransactionPointer transaction = take_open(number);
  try {
    transaction = validated(std::move(transaction), interrupt, runner);
  } catch (const Error& error) {
    fail_with(error);
  }
  try {
    transaction->commit();
    commit_ = Commit::Succeeded;
  } catch (...) {
    commit_ = Commit::Failed;
    commit_failure_ = std::current_exception();
    throw;
  }
}

void Session::abort(std::int64_t number) {
  require_known(number);
  take_open(number);
  abort_if_open();
}

void Session::abort_if_open() {
  open_.reset();
  exchanges_.reset();
}

void Session::refuse_finished(std::int64_t number) const {
  if (number_ && number < *number_)
    fail(ErrorCode::TransactionTooOld, "Transaction {} is over, since its session has started {}.", number, *number_);
  if (number == number_ && commit_ == Commit::Succeeded)
    fail(ErrorCode::TransactionCommitted, "Transaction {} has been committed.", number);
}

void Session::require_known(std::int64_t number) const {
  if (number_) return;
  fail(ErrorCode::NoSuchTransaction,
       "Transaction {} may or may not have been committed: its session has ended or expired, or the store has been "
       "opened again. Read what it wrote to find out.",
       number);
}

Session::TransactionPointer Session::take_open(std::int64_t number) {
  refuse_finished(number);
  // A commit whose sync failed may have lasted, so it does not count as aborted.
  if (number == number_ && commit_ == Commit::Failed) std::rethrow_exception(commit_failure_);
  if (number != number_ || !open_)
    fail_transient(ErrorCode::NoSuchTransaction,
                   fmt::format("Transaction {} has been aborted, or was never started.", number));
  return std::move(open_);
}

void Sessions::use(std::string_view id, bool is_remote, const Interrupt& interrupt,
                   FunctionRef<void(Session&)> command) {
  SessionState& entry = check_out(id, interrupt);
  entry.is_remote = is_remote;
  try {
    command(entry.session);
  } catch (...) {
    check_in(entry);
    throw;
  }
  check_in(entry);
}

Sessions::SessionState& Sessions::check_out(std::string_view id, const Interrupt& interrupt) {
  std::unique_lock lock(mutex_);
  if (entries_.size() > 2 * size_after_sweep_) forget_idle(Clock::now());
  for (;;) {
    SessionState& entry = entries_[std::string(id)];  // anew each time, since it can be forgotten during the wait
    if (!entry.in_use) {
      entry.in_use = true;
      return entry;
    }
    interrupt.check();
    checked_in_.wait_for(lock, interrupt_poll_period);
  }
}

void Sessions::check_in(SessionState& entry) {
  const std::lock_guard lock(mutex_);
  assert(entry.in_use);
  entry.in_use = false;
  entry.last_used = Clock::now();
  checked_in_.notify_all();
}

void Sessions::end(std::string_view id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end() && !found->second.in_use) entries_.erase(found);
}

void Sessions::expire(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  forget_idle(now);
  for (auto& [id, entry] : entries_) {
    if (!entry.in_use && entry.is_remote && now - entry.last_used > transaction_idle_limit)
      entry.session.abort_if_open();
  }
}

void Sessions::forget_idle(Clock::time_point now) {
  std::erase_if(entries_,
                [now](const auto& each) { return !each.second.in_use && now - each.second.last_used > idle_limit; });
  size_after_sweep_ = entries_.size();
}

}  // namespace docfold::api
