#include "api/commands/commands.h"

#include <algorithm>

#include "api/commands/command.h"
#include "api/wire/client.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::api {
namespace {

const Command& find_command(std::string_view name) {
  const auto is_it = [name](const Command& command) {
    return std::ranges::equal(command.name, name, {}, ascii_lower, ascii_lower);
  };
  for (const std::span<const Command> family :
       {read_commands(), write_commands(), catalog_commands(), client_commands(), load_commands()}) {
    if (const auto found = std::ranges::find_if(family, is_it); found != family.end()) return *found;
  }
  fail(ErrorCode::CommandNotFound, "no such command: '{}'", name);
}

/// Has read the options that any command may have.
CommandCall begin_call(const Context& context, std::string_view database, bson::View command, bson::Builder& reply) {
  storage::check_database_name(database);
  CommandCall call{context, database, command.front(), bson::Options(command.front().name, command), reply};
  call.read_common_options();
  return call;
}

/// Runs a command that has `autocommit: false`, or ends the transaction.
void run_in_session(CommandCall& call, bson::View command, Session& session) {
  call.options.required("txnNumber");
  const std::int64_t number = call.options.integer("txnNumber").value_or(0);
  const auto runner = [&](storage::WriteTransaction& transaction, std::string_view database, bson::View sent,
                          bson::Builder& reply) {
    CommandCall within = begin_call(call.context, database, sent, reply);
    within.options.accept({"autocommit", "startTransaction"});
    within.context.transaction = &transaction;
    find_command(within.subject.name).run(within);
    return !within.had_write_error;
  };
  if (call.options.flag("startTransaction")) session.start(number, call.context.store());
  if (call.subject.name == "commitTransaction") return session.commit(number, call.context.interrupt, runner);
  if (call.subject.name == "abortTransaction") return session.abort(number);
  session.run(number, call.database, command, call.reply, runner);
}

void dispatch(const Context& context, std::string_view database, bson::View command, bson::Builder& reply) {
  CommandCall call = begin_call(context, database, command, reply);
  if (call.options.flag("autocommit", true)) return find_command(call.subject.name).run(call);
  context.instance.sessions.use(call.options.required("lsid").payload(), context.client != 0, call.context.interrupt,
                                [&](Session& session) { run_in_session(call, command, session); });
}

}  // namespace

storage::Namespace CommandCall::collection() const {
  if (!subject.value.is(bson::Type::String))
    fail(ErrorCode::InvalidNamespace, "{} needs the name of a collection", subject.name);
  return {database, subject.value.as_string()};
}

void append_failure(const Error& error, Buffer& reply) {
  bson::Builder failure(reply);
  failure.add("ok", 0.0).add("errmsg", error.what()).add("code", static_cast<std::int32_t>(error.code()));
  failure.add("codeName", error.code_name());
  failure.add_all(bson::View(error.details().data()));
  failure.finish();
}

void run_command(const Context& context, std::string_view database, bson::View command, Buffer& reply) {
  const std::size_t start = reply.size();
  try {
    if (context.owner != nullptr) return context.owner->run(database, command, reply, context.interrupt);
    bson::Builder success(reply);
    dispatch(context, database, command, success);
    success.add("ok", 1.0).finish();
  } catch (const Error& error) {
    reply.truncate(start);
    append_failure(error, reply);
  }
}

bson::OwnedDocument run_or_throw(const Context& context, std::string_view database, bson::View command) {
  Buffer bytes;
  run_command(context, database, command, bytes);
  bson::OwnedDocument reply(std::move(bytes));
  if (reply["ok"].is_truthy()) return reply;
  bson::Options fields("a reply", reply);
  const auto code = static_cast<ErrorCode>(fields.required("code").as_integer());
  const std::string message(fields.required_string("errmsg"));
  fields.accept({"ok", "codeName"});
  throw Error(code, message, fields.rest().view().bytes());
}

}  // namespace docfold::api
