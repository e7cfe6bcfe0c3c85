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
  for (const std::span<const Command> family : {read_commands(), write_commands(), catalog_commands()}) {
    if (const auto found = std::ranges::find_if(family, is_it); found != family.end()) return *found;
  }
  fail(ErrorCode::CommandNotFound, "no such command: '{}'", name);
}

void dispatch(const Context& context, std::string_view database, bson::View command, bson::Builder& reply) {
  storage::check_database_name(database);
  const Command& known = find_command(command.front().name);
  Call call{context, database, command.front(), bson::Options(known.name, command), reply};
  // What drivers add to any command. Every write is durable and every read is consistent, whatever they ask for.
  call.options.accept({call.subject.name, "$db", "lsid", "writeConcern", "readConcern", "$readPreference",
                       "$clusterTime", "comment", "bypassDocumentValidation"});
  const std::uint64_t limit = call.options.count("maxTimeMS").value_or(0);
  if (limit > INT32_MAX) fail(ErrorCode::BadValue, "maxTimeMS is out of range");
  if (limit > 0) call.context.interrupt = context.interrupt.within(std::chrono::milliseconds(limit));
  known.run(call);
}

}  // namespace

storage::Namespace Call::collection() const {
  if (!subject.value.is(bson::Type::String))
    fail(ErrorCode::InvalidNamespace, "{} needs the name of a collection", subject.name);
  return {database, subject.value.as_string()};
}

void run_command(const Context& context, std::string_view database, bson::View command, Buffer& reply) {
  const std::size_t start = reply.size();
  try {
    bson::Builder success(reply);
    dispatch(context, database, command, success);
    success.add("ok", 1.0).finish();
  } catch (const Error& error) {
    reply.truncate(start);
    bson::Builder failure(reply);
    failure.add("ok", 0.0).add("errmsg", error.what()).add("code", static_cast<std::int32_t>(error.code()));
    failure.add("codeName", error.code_name()).finish();
  }
}

}  // namespace docfold::api
