#include "api/commands/command.h"
#include "api/operations/explain.h"
#include "api/operations/map_reduce.h"
#include "api/operations/reads.h"
#include "api/operations/schema.h"
#include "api/operations/statistics.h"
#include "api/operations/view_rows.h"
#include "api/operations/views.h"
#include "api/operations/watch.h"
#include "lib/base/fail.h"

namespace docfold::api {
namespace {

/// How many milliseconds a change stream waits for an event, as in MongoDB.
constexpr std::uint64_t default_patience = 1000;

std::optional<std::uint64_t> unless_zero(std::optional<std::uint64_t> limit) {
  return limit == 0 ? std::nullopt : limit;
}

/// `find` calls its filter "filter", and other commands call theirs "query".
FindRequest find_request(bson::Options& options, std::string_view filter, const query::Constants& constants) {
  return {options.document(filter),
          options.document("sort"),
          options.document("projection"),
          options.count("skip").value_or(0),
          unless_zero(options.count("limit")),
          options.value("hint"),
          options.document("collation"),
          &constants};
}

AggregateRequest aggregate_request(bson::Options& options, const query::Constants& constants) {
  options.required("pipeline");
  return {options.array("pipeline"), options.value("hint"), options.document("collation"), &constants};
}

query::Constants constants_of(CommandCall& call) { return call.context.constants(call.options.document("let")); }

void find_command(CommandCall& call) {
  bson::Options& options = call.options;
  const query::Constants constants = constants_of(call);
  const FindRequest request = find_request(options, "filter", constants);
  const std::optional<std::uint64_t> batch_size = options.count("batchSize");
  using Lifetime = OpenCursors::Lifetime;
  Lifetime lifetime = options.flag("noCursorTimeout") ? Lifetime::UntilKilled : Lifetime::UntilIdle;
  if (options.flag("singleBatch")) lifetime = Lifetime::OneBatch;
  options.boolean("allowDiskUse");
  options.boolean("allowPartialResults");
  options.finish();
  const storage::Namespace name = call.collection();
  call.context.instance.cursors.open(call.reply, name.to_string(), find(call.context, name, request), batch_size,
                                     lifetime);
}

void rows_command(CommandCall& call) {
  const std::optional<std::uint64_t> batch_size = call.options.count("batchSize");
  const storage::Namespace name = call.collection();
  call.context.instance.cursors.open(call.reply, name.to_string(), view_rows(call.context, name, call.options),
                                     batch_size);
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

/// Reads the options that choose the plan, and leaves the rest.
void explain_request(CommandCall& call, bool executes) {
  const std::string_view kind = call.subject.name;
  const query::Constants constants = constants_of(call);
  refresh(call.context, call.collection());
  auto [name, query] = kind == "aggregate"
                           ? first_query(call.context, call.collection(), aggregate_request(call.options, constants))
                           : first_query(call.context, call.collection(),
                                         find_request(call.options, kind == "find" ? "filter" : "query", constants));
  call.options.accept(
      {"key", "cursor", "batchSize", "singleBatch", "noCursorTimeout", "allowDiskUse", "allowPartialResults"});
  if (kind != "mapReduce") call.options.finish();  // none of a job's own options changes the plan
  query.in_id_order |= kind == "mapReduce";
  const auto reader = call.context.reader();
  if (const storage::CollectionPointer collection = reader->find(name); collection && kind != "find")
    query = storage::without_costly_index(*reader, *collection, std::move(query));
  explain(call.context, *reader, name, query, executes, call.reply);
}

void aggregate_command(CommandCall& call) {
  if (call.options.boolean("explain")) return explain_request(call, false);
  const query::Constants constants = constants_of(call);
  const AggregateRequest request = aggregate_request(call.options, constants);
  const bson::View stages = request.stages;
  bson::Options cursor("cursor", call.options.document("cursor"));
  const std::optional<std::uint64_t> batch_size = cursor.count("batchSize");
  cursor.finish();
  call.options.boolean("allowDiskUse");
  call.options.finish();
  // Two stages take the place of the collection's documents.
  const bson::View first =
      stages.front().value.is(bson::Type::Document) ? stages.front().value.as_document() : bson::View();
  bson::Options source("a stage", first.count() == 1 ? first : bson::View());
  if (source.value("$changeStream"))
    return open_change_stream(call, source.document("$changeStream"), after_first(stages), batch_size);
  const bool has_no_collection = call.subject.value.exact_integer() == 1;
  const auto collection = has_no_collection ? std::nullopt : std::optional(call.collection().collection);
  storage::CursorPointer results =
      source.value("$collStats") ? list_cursor(run_on_statistics(call.context, call.collection(),
                                                                 source.document("$collStats"), after_first(stages)))
                                 : aggregate(call.context, call.database, collection, request);
  call.context.instance.cursors.open(call.reply,
                                     fmt::format("{}.{}", call.database, collection.value_or("$cmd.aggregate")),
                                     std::move(results), batch_size);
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
  inner.read_common_options();
  explain_request(inner, verbosity != "queryPlanner");
}

void count_command(CommandCall& call) {
  const query::Constants constants = call.context.constants();
  const FindRequest request = find_request(call.options, "query", constants);
  call.options.finish();
  call.reply.add("n", count(call.context, call.collection(), request));
}

void distinct_command(CommandCall& call) {
  const std::string_view path = call.options.required_string("key");
  const FindRequest request{.filter = call.options.document("query"),
                            .hint = call.options.value("hint"),
                            .collation = call.options.document("collation")};
  call.options.finish();
  call.reply.add("values", bson::array([&](bson::Builder& values) {
                   distinct(call.context, call.collection(), path, request, values);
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
    {"rows", rows_command},
    {"tryMap", [](CommandCall& call) { try_map(call.context, call.collection(), call.options, call.reply); }},
    {"mapReduce", [](CommandCall& call) { map_reduce(call.context, call.collection(), call.options, call.reply); }},
};

}  // namespace

std::span<const Command> read_commands() { return commands; }

}  // namespace docfold::api
