#include "mr/job/report.h"

#include "mr/job/map_phase.h"

namespace docfold::mr {
namespace {

using bson::Builder;

void add_names(Builder& out, std::string_view field, const Names& names) {
  out.add(field, bson::array([&](Builder& items) {
            for (const std::string& name : names) items.push(name);
          }));
}

std::string_view name_of(AccumulatorKind kind) {
  switch (kind) {
    case AccumulatorKind::Sum: return "sum";
    case AccumulatorKind::Minimum: return "minimum";
    case AccumulatorKind::Maximum: return "maximum";
    case AccumulatorKind::Tally: return "tally";
    case AccumulatorKind::Mark:
    case AccumulatorKind::Distinct: return "set";
    default: return "ordered";
  }
}

query::PathSet paths_of(const Job& job, const JobPlan& plan) {
  query::PathSet paths = plan.paths;
  paths.add(job.input.query.filter.paths());
  paths.add(job.input.query.sort.paths());
  return paths;
}

/// People think of `tags.length` as reading `tags`.
Names shown_paths(const query::PathSet& paths) {
  constexpr std::string_view length = ".length";
  Names shown;
  for (const std::string& path : paths.dotted_paths())
    shown.insert(path.ends_with(length) ? path.substr(0, path.size() - length.size()) : path);
  return shown;
}

void write_function(const ScriptProgram& program, const FunctionPlan& function, bool has_run, Builder& out) {
  const bool is_compiled = function.duktape_because.empty();
  out.add("tier", is_compiled ? "compiled" : "duktape");
  if (!is_compiled) out.add("reason", function.duktape_because);
  if (is_compiled && has_run) out.add("repeatedOnDuktape", program.repeated(function.role).load());
}

void write_tiers(const ScriptProgram& program, bool has_run, Builder& out) {
  out.add("functions", bson::document([&](Builder& functions) {
            for (const FunctionPlan& function : program.plan().functions)
              functions.add(name_of(function.role),
                            bson::document([&](Builder& entry) { write_function(program, function, has_run, entry); }));
          }));
  constexpr const char* combining[] = {"accumulators", "operands", "none"};
  out.add("combining", combining[static_cast<std::size_t>(program.combining())])
      .add("streamed", program.plan().streams);
}

void write_effects(const Effects& effects, Builder& out) {
  out.add("pure", effects.sequential_because.empty() && effects.varies_because.empty());
  if (!effects.sequential_because.empty()) out.add("sequentialBecause", effects.sequential_because);
  if (!effects.varies_because.empty()) out.add("variesBecause", effects.varies_because);
  add_names(out, "reads", effects.reached);
  add_names(out, "assigns", effects.written);
  add_names(out, "carries", effects.carried);
}

void write_columns(const Job& job, const ScriptProgram* program, const ColumnUse& use, bool has_run, Builder& out) {
  query::PathSet paths;
  if (use.for_query) paths.add(job.input.query.filter.paths());
  if (use.for_map && program != nullptr) paths.add(paths_of(job, program->plan()));
  out.add("columns", bson::document([&](Builder& columns) {
            add_names(columns, "paths", shown_paths(paths));
            if (!use.rows_because.empty()) columns.add("rowsBecause", use.rows_because);
            if (has_run) columns.add("splits", use.splits);
            if (has_run && program != nullptr) columns.add("batches", program->batches_run().load());
          }));
}

ColumnUse foreseen_use(const Job& job, const ScriptProgram& program, const storage::Snapshot& snapshot) {
  const storage::CollectionPointer collection = snapshot.find(job.input.collection);
  if (!collection) return {.rows_because = "the collection does not exist"};
  Input input = job.input;
  input.paths = program.paths();
  ScanPlan scan = plan_scan(snapshot, *collection, input, job.resources);
  if (scan.route == ScanPlan::Route::ParallelSort) {  // whose own scan is the one that matters
    input.query.sort = {};
    scan = plan_scan(snapshot, *collection, input, job.resources);
  }
  return use_of_columns(scan.columns.get(), scan.no_columns_because);
}

}  // namespace

void write_plan(const Job& job, const ScriptProgram& program, const storage::Snapshot& snapshot, Builder& out) {
  const JobPlan& plan = program.plan();
  const query::PathSet paths = paths_of(job, plan);
  add_names(out, "paths", shown_paths(paths));
  out.add("wholeDocument", paths.is_everything());
  out.add("effects", bson::document([&](Builder& effects) { write_effects(plan.possible, effects); }));
  write_columns(job, &program, foreseen_use(job, program, snapshot), false, out);
  write_tiers(program, false, out);
  out.add("accumulators", bson::array([&](Builder& kinds) {
            if (!plan.fold) return;
            for (const FoldUpdate& update : plan.fold->updates) kinds.push(name_of(update.kind));
          }));
}

void write_stats(const Job& job, const JobResult& result, const ScriptProgram* program, Builder& out) {
  out.add("mapMillis", result.map_time.count());
  out.add("reduceMillis", result.reduce_time.count());
  out.add("commitMillis", result.commit_time.count());
  out.add("threads", std::size_t{result.threads});
  out.add("splits", result.splits);
  out.add("spilledRuns", result.spilled_runs);
  out.add("skippedReduce", result.skipped_reduce);
  out.add("restarts", std::size_t{result.restarts});
  write_columns(job, program, result.columns, true, out);
  if (program == nullptr) return;
  write_tiers(*program, true, out);
  if (program->is_sequential()) out.add("sequentialBecause", program->plan().assumed.sequential_because);
}

}  // namespace docfold::mr
