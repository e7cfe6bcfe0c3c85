#include "api/commands/commands.h"

#include <algorithm>

#include "api/commands/command.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::api {
namespace {

const Command& find_command(std::string_view name) {
  const auto is_it = [name](const Command& command) {
    return std::ranges::equal(command.name, name, {}, ascii_lower, ascii_lower);
  };
  for (const std::span<const Command> family :
       {read_commands(), write_commands(), catalog_commands(), client_commands()}) {
    if (const auto found = std::ranges::find_if(family, is_it); found != family.end()) return *found;
  }
  fail(ErrorCode::CommandNotFound, "no such command: '{}'", name);
}

/// Runs a command that has `autocommit: false`, or ends the transaction. As in MongoDB, any failure aborts it.
void run_in_transaction(Call& call) {
  OpenTransactions& open = call.context.instance.transactions;
  const std::string_view session = call.options.required("lsid").payload();
  const std::int64_t number = call.options.required("txnNumber").exact_integer().value_or(0);
  std::optional<OpenTransactions::Entry> entry = open.take(session);
  if (call.options.flag("startTransaction")) {
    entry.reset();
    entry = {number, std::make_unique<storage::Transaction>(call.context.store(), std::vector<storage::Namespace>(),
                                                            call.context.interrupt)};
  }
  if (!entry || entry->number != number) {
    if (entry) open.put(session, *std::move(entry));
    fail(ErrorCode::NoSuchTransaction, "Transaction {} has been aborted, or was never started.", number);
  }
  if (call.subject.name == "commitTransaction") return entry->transaction->commit();
  if (call.subject.name == "abortTransaction") return;
  // A driver may send another thread's write down this connection, and that has to wait like any other.
  if (call.context.client != 0) entry->transaction->release_thread();
  call.context.transaction = entry->transaction.get();
  find_command(call.subject.name).run(call);
  entry->client = call.context.client;
  entry->last_used = std::chrono::steady_clock::now();
  if (!call.had_write_error) open.put(session, *std::move(entry));
}

void refuse_replication(bson::View write_concern) {
  const bson::Value copies = write_concern["w"];
  if (copies.is(bson::Type::String) ? copies.as_string() != "majority" : copies.is_number() && copies.to_double() >= 2)
    fail(ErrorCode::BadValue, "there is no replication, so the write concern's 'w' has to be 0, 1 or \"majority\"");
}

void dispatch(const Context& context, std::string_view database, bson::View command, bson::Builder& reply) {
  storage::check_database_name(database);
  Call call{context, database, command.front(), bson::Options(command.front().name, command), reply};
  // What drivers add to any command. Every write is durable and every read is consistent, whatever they ask for.
  call.options.accept({call.subject.name, "$db", "lsid", "txnNumber", "readConcern", "$readPreference", "$clusterTime",
                       "comment", "bypassDocumentValidation"});
  refuse_replication(call.options.document("writeConcern"));
  call.context.interrupt = time_limit(context.interrupt, call.options);
  call.options.flag("autocommit", true) ? find_command(call.subject.name).run(call) : run_in_transaction(call);
}

}  // namespace

storage::Namespace Call::collection() const {
  if (!subject.value.is(bson::Type::String))
    fail(ErrorCode::InvalidNamespace, "{} needs the name of a collection", subject.name);
  return {database, subject.value.as_string()};
}

void append_failure(const Error& error, Buffer& reply) {
  bson::Builder failure(reply);
  failure.add("ok", 0.0).add("errmsg", error.what()).add("code", static_cast<std::int32_t>(error.code()));
  failure.add("codeName", error.code_name());
  if (error.code() == ErrorCode::NoSuchTransaction)  // which tells drivers that they may start it again
    failure.add("errorLabels", bson::array([](bson::Builder& labels) { labels.push("TransientTransactionError"); }));
  failure.finish();
}

void run_command(const Context& context, std::string_view database, bson::View command, Buffer& reply) {
  const std::size_t start = reply.size();
  try {
    bson::Builder success(reply);
    dispatch(context, database, command, success);
    success.add("ok", 1.0).finish();
  } catch (const Error& error) {
    reply.truncate(start);
    append_failure(error, reply);
  }
}

}  // namespace docfold::api
