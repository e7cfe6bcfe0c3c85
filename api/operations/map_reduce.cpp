#include "api/operations/map_reduce.h"

#include "api/operations/collections.h"
#include "api/operations/job_options.h"
#include "api/operations/reads.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/validate.h"
#include "mr/job/report.h"
#include "mr/job/script_worker.h"
#include "mr/job/warnings.h"

namespace docfold::api {
namespace {

using bson::Builder;
using bson::Type;
using bson::ValueView;
using Mode = mr::Output::Mode;

mr::Output parse_output(const storage::Namespace& input, ValueView out, bool keep_temporary) {
  if (!out) {
    const bson::ObjectId unique = bson::new_object_id();
    return {Mode::Replace, storage::Namespace(input.database, "tmp.mr." + to_hex({unique.data(), unique.size()})),
            !keep_temporary};
  }
  if (out.is(Type::String)) return {Mode::Replace, storage::Namespace(input.database, out.as_string())};
  if (!out.is(Type::Document)) fail(ErrorCode{13606}, "'out' has to be a string or an object");
  constexpr std::pair<std::string_view, Mode> modes[] = {
      {"inline", Mode::Inline}, {"replace", Mode::Replace}, {"merge", Mode::Merge}, {"reduce", Mode::Reduce}};
  bson::Options options("out", out.as_document());
  std::vector<mr::Output> given;
  const std::string_view database = options.string("db").value_or(input.database);
  for (const auto& [name, mode] : modes) {
    if (!options.value(name)) continue;
    given.push_back({mode, mode == Mode::Inline
                               ? std::nullopt
                               : std::optional(storage::Namespace(database, options.required_string(name)))});
  }
  if (given.size() != 1) fail(ErrorCode{13522}, "please specify one of [replace|merge|reduce|inline] in 'out' object");
  options.accept({"nonAtomic"});
  if (options.flag("sharded")) fail(ErrorCode::InvalidOptions, "sharded output is not supported");
  options.finish();
  return given.front();
}

mr::Job parse_job(const Context& context, const storage::Snapshot& snapshot, const storage::Namespace& input,
                  bson::Options& options) {
  mr::Job job{.input = {input},
              .output = parse_output(input, options.value("out"), options.flag("keeptemp")),
              .resources = context.resources(),
              .reduce_singles = options.flag("reduceSingles"),
              .rereduce = options.flag("rereduce"),
              .progress = context.progress};
  job.bypasses_validation = context.bypasses_validation;
  refuse_pipeline_view(snapshot, input, "mapReduce");
  job.input.query = CompiledFind(context, snapshot, input,
                                 {.filter = options.document("query"),
                                  .sort = options.document("sort"),
                                  .collation = options.document("collation")})
                        .query;
  if (job.input.query.adds_score) fail(ErrorCode::BadValue, "mapReduce does not support textScore");
  if (const std::uint64_t limit = options.count("limit").value_or(0); limit > 0) job.input.query.limit = limit;
  parse_resources(options, job);
  return job;
}

void write_result(const mr::Job& job, bool names_database, const mr::JobResult& result, Builder& reply) {
  if (!job.output.collection) {
    reply.add("results", bson::array([&](Builder& results) {
                for (const char* at = result.documents.data(); at != result.documents.view().end();
                     at = bson::View(at).bytes().end())
                  results.push(bson::View(at));
              }));
  } else if (const storage::Namespace& name = *job.output.collection; names_database) {
    reply.add("result", bson::document([&](Builder& where) {
                where.add("db", name.database).add("collection", name.collection);
              }));
  } else {
    reply.add("result", name.collection);
  }
}

void write_trial(mr::ScriptWorker& worker, bson::View document, Builder& out) {
  out.add("_id", document["_id"]);
  std::span<const mr::ScriptWorker::Pair> pairs;
  try {
    pairs = worker.list_emits(document);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::JSInterpreterFailure) throw;
    out.add("error", error.what());
    return;
  }
  out.add("emits", bson::array([&](Builder& emits) {
            for (const auto& [key, value] : pairs)
              emits.push(bson::document([&](Builder& pair) { pair.add("key", key).add("value", value); }));
          }));
}

}  // namespace

void try_map(const Context& context, const storage::Namespace& input, bson::Options& options, Builder& reply) {
  constexpr std::uint64_t few = 5;
  const storage::CursorPointer documents =
      find(context, input, {.filter = options.document("query"), .limit = options.count("limit").value_or(few)});
  const bson::OwnedDocument functions = bson::make_document([&](Builder& out) {
    out.add("map", options.required("map")).add("reduce", "_count").add("scope", options.value("scope"));
  });
  options.finish();
  bson::Options script("tryMap", functions);
  const mr::Job job{.input = {input}, .resources = context.resources()};
  const auto program =
      parse_script(*context.reader(), job, script, {.print = context.print, .value_is_optional = true});
  mr::ScriptWorker worker(*program, job.resources);
  Buffer trial;
  std::size_t size = 0;
  reply.add("results", bson::array([&](Builder& results) {
              for (; documents->next(); trial.clear()) {
                Builder out(trial);
                write_trial(worker, documents->document(), out);
                results.push(out.finish());
                bson::check_size(size += trial.size());
              }
            }));
}

void map_reduce(const Context& context, const storage::Namespace& input, bson::Options& options, Builder& reply,
                mr::Program* program) {
  context.refuse_in_transaction("mapReduce");
  const auto start = std::chrono::steady_clock::now();
  refresh(context, input);
  auto snapshot = std::make_unique<storage::Snapshot>(context.store());
  mr::Job job = parse_job(context, *snapshot, input, options);
  const std::unique_ptr<mr::ScriptProgram> script =
      program == nullptr
          ? parse_script(*snapshot, job, options, {.fold = !job.rereduce, .speculate = true, .print = context.print})
          : nullptr;
  std::vector<std::string> warnings;
  if (script) {
    refuse_couchdb_reducer(*script);
    job.review = [&](const storage::Snapshot& read, const mr::JobResult& so_far) {
      warnings = mr::find_warnings(job, *script, read, so_far);
    };
  }
  const bool verbose = options.flag("verbose");
  const bool explains = script && options.flag("explain");
  options.accept({"nonAtomic"});
  options.finish();
  if (explains) {
    reply.add("plan", bson::document([&](Builder& plan) { mr::write_plan(job, *script, *snapshot, plan); }));
    return;
  }
  snapshot->require(input);
  const mr::JobResult result = mr::run(job, script ? *script : *program, std::move(snapshot));

  const ValueView out = options.value("out");
  write_result(job, out.is(Type::Document) && !out.as_document()["db"].is_nullish(), result, reply);
  reply.add("timeMillis",
            static_cast<std::size_t>((std::chrono::steady_clock::now() - start) / std::chrono::milliseconds(1)));
  reply.add("counts", bson::document([&](Builder& counts) {
              counts.add("input", result.input)
                  .add("emit", result.emitted)
                  .add("reduce", result.reduced)
                  .add("output", result.output);
            }));
  if (!warnings.empty()) {
    reply.add("warnings", bson::array([&](Builder& list) {
                for (const std::string& warning : warnings) list.push(warning);
              }));
  }
  if (verbose)
    reply.add("stats", bson::document([&](Builder& stats) { mr::write_stats(job, result, script.get(), stats); }));
}

}  // namespace docfold::api
