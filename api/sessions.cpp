#include "api/sessions.h"

#include <cassert>

#include "lib/base/fail.h"
#include "lib/bson/builder.h"

namespace docfold::api {
namespace {

constexpr std::chrono::seconds transaction_idle_limit(60);
constexpr std::chrono::milliseconds interrupt_poll_period(20);

[[noreturn]] void fail_transient(std::int64_t number) {
  const bson::OwnedDocument details = bson::make_document([](bson::Builder& out) {
    out.add("errorLabels", bson::array([](bson::Builder& labels) { labels.push("TransientTransactionError"); }));
  });
  throw Error(ErrorCode::NoSuchTransaction,
              fmt::format("Transaction {} has been aborted, or was never started.", number), details.view().bytes());
}

}  // namespace

void Session::start(std::int64_t number, storage::Store& store, const Interrupt& interrupt) {
  refuse_finished(number);
  *this = Session();
  number_ = number;
  open_ = std::make_unique<storage::WriteTransaction>(store, std::vector<storage::Namespace>(), interrupt);
}

// A client that still sends commands has not asked for a commit, so even a forgotten transaction may be run again.
void Session::run(std::int64_t number, FunctionRef<bool(storage::WriteTransaction&)> command) {
  std::unique_ptr<storage::WriteTransaction> transaction = take_open(number);
  if (command(*transaction)) open_ = std::move(transaction);
}

void Session::commit(std::int64_t number) {
  if (number == number_ && commit_ == Commit::Succeeded) return;
  require_known(number);
  const std::unique_ptr<storage::WriteTransaction> transaction = take_open(number);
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

std::unique_ptr<storage::WriteTransaction> Session::take_open(std::int64_t number) {
  refuse_finished(number);
  // A commit whose sync failed may have lasted, so it does not count as aborted.
  if (number == number_ && commit_ == Commit::Failed) std::rethrow_exception(commit_failure_);
  if (number != number_ || !open_) fail_transient(number);
  return std::move(open_);
}

void Sessions::use(std::string_view id, std::uint64_t client, const Interrupt& interrupt,
                   FunctionRef<void(Session&)> command) {
  SessionState& entry = check_out(id, interrupt);
  try {
    command(entry.session);
  } catch (...) {
    check_in(entry, client);
    throw;
  }
  check_in(entry, client);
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

void Sessions::check_in(SessionState& entry, std::uint64_t client) {
  const std::lock_guard lock(mutex_);
  assert(entry.in_use);
  entry.in_use = false;
  entry.client = client;
  entry.last_used = Clock::now();
  checked_in_.notify_all();
}

void Sessions::end(std::string_view id) {
  const std::lock_guard lock(mutex_);
  if (const auto found = entries_.find(id); found != entries_.end() && !found->second.in_use) entries_.erase(found);
}

void Sessions::abort_transactions_of(std::uint64_t client) {
  const std::lock_guard lock(mutex_);
  for (auto& [id, entry] : entries_) {
    if (!entry.in_use && entry.client == client) entry.session.abort_if_open();
  }
}

void Sessions::expire(Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  forget_idle(now);
  for (auto& [id, entry] : entries_) {
    if (!entry.in_use && now - entry.last_used > transaction_idle_limit) entry.session.abort_if_open();
  }
}

void Sessions::forget_idle(Clock::time_point now) {
  std::erase_if(entries_,
                [now](const auto& each) { return !each.second.in_use && now - each.second.last_used > idle_limit; });
  size_after_sweep_ = entries_.size();
}

}  // namespace docfold::api
