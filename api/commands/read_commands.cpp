#include "api/commands/command.h"
#include "api/operations/explain.h"
#include "api/operations/map_reduce.h"
#include "api/operations/reads.h"
#include "api/operations/schema.h"
#include "api/operations/statistics.h"
#include "api/operations/views.h"
#include "api/operations/watch.h"
#include "lib/base/fail.h"
#include "mr/pipeline/pipeline.h"

namespace docfold::api {
namespace {

/// How many milliseconds a change stream waits for an event, as in MongoDB.
constexpr std::uint64_t default_patience = 1000;

std::optional<std::uint64_t> unless_zero(std::optional<std::uint64_t> limit) {
  return limit == 0 ? std::nullopt : limit;
}

/// `find` calls its filter "filter", and other commands call theirs "query".
FindRequest find_request(bson::Options& options, std::string_view filter) {
  return {options.document(filter),
          options.document("sort"),
          options.document("projection"),
          options.count("skip").value_or(0),
          unless_zero(options.count("limit")),
          options.value("hint")};
}

void find_command(CommandCall& call) {
  bson::Options& options = call.options;
  const FindRequest request = find_request(options, "filter");
  const std::optional<std::uint64_t> batch_size = options.count("batchSize");
  using Lifetime = OpenCursors::Lifetime;
  Lifetime lifetime = options.flag("noCursorTimeout") ? Lifetime::UntilKilled : Lifetime::UntilIdle;
  if (options.flag("singleBatch")) lifetime = Lifetime::OneBatch;
  options.accept({"allowDiskUse", "allowPartialResults"});
  options.finish();
  const storage::Namespace name = call.collection();
  call.context.instance.cursors.open(call.reply, name.to_string(), find(call.context, name, request), batch_size,
                                     lifetime);
}

void get_more(CommandCall& call) {
  const std::optional<std::uint64_t> batch_size = call.options.count("batchSize");
  const std::optional<std::string_view> collection = call.options.string("collection");
  const std::chrono::milliseconds patience(unless_zero(call.options.count("maxTimeMS")).value_or(default_patience));
  call.options.finish();
  call.context.instance.cursors.resume(call.context, call.reply, call.subject.value.exact_integer().value_or(0),
                                       call.database, collection, batch_size, patience);
}

void kill_cursors(CommandCall& call) {
  const bson::View ids = call.options.array("cursors");
  call.options.finish();
  call.reply.add("cursorsKilled", bson::array([&](bson::Builder& killed) {
                   for (const bson::Element& id : ids) {
                     if (call.context.instance.cursors.kill(id.value.exact_integer().value_or(0)))
                       killed.push(id.value);
                   }
                 }));
}

bson::OwnedDocument after_first(bson::View stages) {
  return bson::make_document([&](bson::Builder& rest) {
    for (auto stage = ++stages.begin(); stage != std::default_sentinel; ++stage) rest.push(stage->value);
  });
}

void open_change_stream(CommandCall& call, bson::View options, bson::View stages,
                        std::optional<std::uint64_t> batch_size) {
  const std::optional<std::string> collection =
      call.subject.value.is_number() ? std::nullopt : std::optional(call.collection().collection);
  call.context.instance.cursors.open(
      call.context, call.reply, fmt::format("{}.{}", call.database, collection.value_or("$cmd.aggregate")),
      std::make_shared<FeedReader>(call.context, call.database, collection, options, stages), batch_size);
}

void aggregate_command(CommandCall& call) {
  call.options.required("pipeline");
  const bson::View stages = call.options.array("pipeline");
  const std::optional<std::uint64_t> batch_size =
      bson::Options("cursor", call.options.document("cursor")).count("batchSize");
  call.options.accept({"allowDiskUse"});
  call.options.finish();
  // Two stages take the place of the collection's documents.
  const bson::View first =
      stages.front().value.is(bson::Type::Document) ? stages.front().value.as_document() : bson::View();
  bson::Options source("a stage", first.count() == 1 ? first : bson::View());
  if (source.value("$changeStream"))
    return open_change_stream(call, source.document("$changeStream"), after_first(stages), batch_size);
  const storage::Namespace name = call.collection();
  storage::CursorPointer results =
      source.value("$collStats")
          ? list_cursor(run_on_statistics(call.context, name, source.document("$collStats"), after_first(stages)))
          : aggregate(call.context, name, stages);
  call.context.instance.cursors.open(call.reply, name.to_string(), std::move(results), batch_size);
}

/// An explanation must not leave out an option that would change the plan. Of a job's many options that are still
/// unread, only `collation` would.
void refuse_unexplained_options(CommandCall& explained) {
  if (explained.subject.name == "mapReduce") {
    if (explained.options.value("collation"))
      fail(ErrorCode::InvalidOptions, "mapReduce does not support the option 'collation'");
    return;
  }
  explained.accept_common_options();
  explained.options.accept({"key", "cursor", "batchSize", "singleBatch", "noCursorTimeout", "allowDiskUse",
                            "allowPartialResults", "writeConcern"});
  explained.options.finish();
}

void explain_command(CommandCall& call) {
  const bson::View command = call.options.document(call.subject.name);
  const std::string_view verbosity = call.options.string("verbosity").value_or("allPlansExecution");
  if (verbosity != "queryPlanner" && verbosity != "executionStats" && verbosity != "allPlansExecution")
    fail(ErrorCode::FailedToParse, "verbosity must be queryPlanner, executionStats or allPlansExecution, not '{}'",
         verbosity);
  call.options.finish();
  CommandCall inner{call.context, call.database, command.front(), bson::Options(command.front().name, command),
                    call.reply};
  const std::string_view kind = inner.subject.name;
  if (kind != "find" && kind != "count" && kind != "distinct" && kind != "aggregate" && kind != "mapReduce") {
    fail(ErrorCode::CommandNotSupported, "explain takes find, count, distinct, aggregate or mapReduce, not '{}'", kind);
  }
  inner.context.interrupt = time_limit(call.context.interrupt, inner.options);
  refresh(inner.context, inner.collection());
  const auto reader = call.context.reader();
  storage::Query query = kind == "aggregate"
                             ? mr::pipeline::leading_query(inner.options.array("pipeline"))
                             : make_query(inner.context, *reader, inner.collection(),
                                          find_request(inner.options, kind == "find" ? "filter" : "query"));
  refuse_unexplained_options(inner);
  query.in_id_order |= kind == "mapReduce";
  if (const storage::CollectionPointer collection = reader->find(inner.collection()); collection && kind != "find")
    query = storage::without_costly_index(*reader, *collection, std::move(query));
  explain(inner.context, *reader, inner.collection(), query, verbosity != "queryPlanner", call.reply);
}

void count_command(CommandCall& call) {
  const FindRequest request = find_request(call.options, "query");
  call.options.finish();
  call.reply.add("n", count(call.context, call.collection(), request));
}

void distinct_command(CommandCall& call) {
  const std::string_view path = call.options.required_string("key");
  const bson::View filter = call.options.document("query");
  call.options.finish();
  call.reply.add("values", bson::array([&](bson::Builder& values) {
                   distinct(call.context, call.collection(), path, filter, values);
                 }));
}

void schema_command(CommandCall& call) {
  const bson::View filter = call.options.document("filter");
  call.options.finish();
  describe_schema(call.context, call.collection(), filter, call.reply);
}

constexpr Command commands[] = {
    {"find", find_command},
    {"getMore", get_more},
    {"killCursors", kill_cursors},
    {"aggregate", aggregate_command},
    {"explain", explain_command},
    {"count", count_command},
    {"distinct", distinct_command},
    {"schema", schema_command},
    {"mapReduce", [](CommandCall& call) { map_reduce(call.context, call.collection(), call.options, call.reply); }},
};

}  // namespace

std::span<const Command> read_commands() { return commands; }

}  // namespace docfold::api
