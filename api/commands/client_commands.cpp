// What drivers and shells ask as they connect and leave.
#include <unistd.h>

#include <chrono>

#include "api/commands/command.h"
#include "api/wire/message.h"

namespace docfold::api {
namespace {

using bson::Builder;

// Programs choose features by these, so they are those of the MongoDB whose queries we answer. Older clients still
// work, since we take their messages too.
constexpr std::int32_t wire_version = 25;
constexpr std::string_view mongodb_version = "8.0.0";

bson::Date now() { return {std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1)}; }

// A handshake offers whatever the driver can do, and the reply names what we take up. So it has no unknown options.
void hello(CommandCall& call) {
  call.reply.add(call.subject.name == "hello" ? "isWritablePrimary" : "ismaster", true);
  if (call.options.flag("helloOk")) call.reply.add("helloOk", true);
  call.reply.add("maxBsonObjectSize", bson::max_document_size).add("maxMessageSizeBytes", wire::max_message_size);
  call.reply.add("maxWriteBatchSize", 100'000);
  call.reply.add("localTime", now());
  call.reply.add("logicalSessionTimeoutMinutes", static_cast<std::int32_t>(Sessions::idle_limit.count()))
      .add("connectionId", call.context.client);
  call.reply.add("minWireVersion", 0)
      .add("maxWireVersion", wire_version)
      .add("readOnly", call.context.store().is_read_only());
}

void build_info(CommandCall& call) {
  call.options.finish();
  call.reply.add("version", mongodb_version).add("docfoldVersion", DOCFOLD_VERSION);
  call.reply.add("versionArray", bson::array([](Builder& parts) { parts.push(8).push(0).push(0).push(0); }));
  call.reply.add("bits", 64).add("maxBsonObjectSize", bson::max_document_size);
}

// Its options choose among sections that we do not have.
void server_status(CommandCall& call) {
  Instance& instance = call.context.instance;
  const std::int64_t uptime = (std::chrono::steady_clock::now() - instance.opened) / std::chrono::milliseconds(1);
  call.reply.add("host", "localhost").add("version", mongodb_version).add("process", "docfold");
  call.reply.add("pid", std::int64_t{::getpid()}).add("uptime", uptime / 1000).add("uptimeMillis", uptime);
  call.reply.add("localTime", now()).add("openCursors", instance.cursors.count());
  call.reply.add("storageEngine", bson::document([&](Builder& engine) {
                   engine.add("name", "docfold").add("persistent", !instance.store.in_memory());
                   engine.add("readOnly", instance.store.is_read_only());
                 }));
}

void end_sessions(CommandCall& call) {
  const bson::View sessions = call.options.array(call.subject.name);
  call.options.finish();
  for (const bson::Element& session : sessions) call.context.instance.sessions.end(session.value.payload());
}

// Only the shell asks, for warnings to show at its prompt. We keep no log.
void get_log(CommandCall& call) {
  call.reply.add("totalLinesWritten", 0).add("log", bson::array([](Builder& /*lines*/) {}));
}

void connection_status(CommandCall& call) {
  call.reply.add("authInfo", bson::document([](Builder& info) {
                   for (const char* name : {"authenticatedUsers", "authenticatedUserRoles"})
                     info.add(name, bson::array([](Builder& /*none*/) {}));
                 }));
}

constexpr Command commands[] = {
    {"hello", hello},
    {"isMaster", hello},
    {"buildInfo", build_info},
    {"serverStatus", server_status},
    {"endSessions", end_sessions},
    {"getLog", get_log},
    {"connectionStatus", connection_status},
    {"ping", [](CommandCall& /*call*/) {}},
    {"whatsmyuri", [](CommandCall& call) { call.reply.add("you", "localhost"); }},
};

}  // namespace

std::span<const Command> client_commands() { return commands; }

}  // namespace docfold::api
