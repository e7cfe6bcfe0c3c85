// The options that drivers add to any command. Every write is durable and every read is consistent, whatever the
// concerns ask for, so those are only checked.
#include <algorithm>

#include "api/commands/command.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"

namespace docfold::api {
namespace {

using bson::Type;

/// Those of ours that are in version 1 of MongoDB's Stable API.
constexpr std::string_view stable_commands =
    "abortTransaction aggregate collMod commitTransaction count create createIndexes delete drop dropDatabase "
    "dropIndexes "
    "endSessions explain find findAndModify getMore hello insert killCursors listCollections listDatabases listIndexes "
    "ping update";

bool is_among(std::string_view word, std::string_view words) { return std::ranges::contains(words_of(words), word); }

void check_write_concern(bson::View concern) {
  bson::Options options("writeConcern", concern);
  const bson::ValueView copies = options.value("w");
  if (copies && !(copies.is(Type::String) ? copies.as_string() == "majority"
                                          : copies.is_number() && copies.to_double() > -1 && copies.to_double() < 2))
    fail(ErrorCode::BadValue, "there is no replication, so the write concern's 'w' has to be 0, 1 or \"majority\"");
  options.flag("j");
  options.flag("fsync");
  options.accept({"wtimeout", "provenance"});
  options.finish();
}

void check_read_concern(bson::View concern) {
  bson::Options options("readConcern", concern);
  const std::string_view level = options.string("level").value_or("local");
  if (!is_among(level, "local available majority linearizable snapshot"))
    fail(ErrorCode::BadValue, "'{}' is not a level of readConcern", level);
  options.typed("afterClusterTime", Type::Timestamp);
  options.string("provenance");
  options.finish(ErrorCode::InvalidOptions, bson::Options::Nulls::Count);
}

void check_api_version(CommandCall& call) {
  const std::optional<std::string_view> version = call.options.string("apiVersion");
  const bool is_strict = call.options.boolean("apiStrict");
  call.options.boolean("apiDeprecationErrors");  // nothing in version 1 is deprecated
  if (version ? version != "1" : is_strict) fail(ErrorCode::APIVersionError, "the API version must be \"1\"");
  if (is_strict && !is_among(call.subject.name, stable_commands))
    fail(ErrorCode::APIStrictError, "apiStrict is set, and the command {} is not in API version 1", call.subject.name);
}

}  // namespace

void CommandCall::read_common_options() {
  options.accept(
      {subject.name, "$db", "lsid", "txnNumber", "stmtId", "stmtIds", "$readPreference", "$clusterTime", "comment"});
  check_write_concern(options.document("writeConcern"));
  check_read_concern(options.document("readConcern"));
  check_api_version(*this);
  context.bypasses_validation = options.flag("bypassDocumentValidation");
  options.flag("bypassEmptyTsReplacement");  // MongoDB's tools ask for what we always do
  context.interrupt = time_limit(context.interrupt, options);
}

}  // namespace docfold::api
