// A pipeline is a list of stages that hand on a stream of splits. Stages that look at one document at a time only queue
// up on the stream. One that needs all of its input, such as `$group` or `$sort`, has workers pull the splits through
// that queue, and starts a new stream.
#include <algorithm>

#include "lib/bson/validate.h"
#include "lib/query/text/score.h"
#include "mr/pipeline/stage.h"
#include "mr/scan/read_ahead.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;

constexpr std::size_t most_stages = 1000;

struct StageKind {
  std::string_view name;
  StageCompiler compile;
  /// Whether its documents are not those that it was given, and so have no score from `$text`.
  bool starts_afresh = false;
};

constexpr StageKind stage_kinds[] = {
    {"$match", match_stage},
    {"$project", projection_stage},
    {"$addFields", projection_stage},
    {"$set", projection_stage},
    {"$unset", projection_stage},
    {"$replaceRoot", projection_stage},
    {"$replaceWith", projection_stage},
    {"$unwind", unwind_stage},
    {"$redact", redact_stage},
    {"$sort", sort_stage},
    {"$skip", cut_stage},
    {"$limit", cut_stage},
    {"$sample", sample_stage},
    {"$group", group_stage, true},
    {"$count", count_stage, true},
    {"$sortByCount", sort_by_count_stage, true},
    {"$bucket", bucket_stage, true},
    {"$bucketAuto", auto_bucket_stage, true},
    {"$setWindowFields", window_fields_stage},
    {"$fill", fill_stage},
    {"$densify", densify_stage},
    {"$lookup", lookup_stage},
    {"$graphLookup", graph_lookup_stage},
    {"$facet", facet_stage, true},
    {"$unionWith", union_stage},
    {"$documents", documents_stage},
    {"$out", out_stage},
    {"$merge", merge_stage},
};

bool is_writer(const bson::Element& stage) { return stage.name == "$out" || stage.name == "$merge"; }

std::vector<bson::Element> list_stages(bson::View stages) {
  std::vector<bson::Element> list;
  for (const bson::Element& entry : stages) {
    if (!entry.value.is(Type::Document))
      fail(ErrorCode::TypeMismatch, "Each element of the 'pipeline' array must be an object");
    if (entry.value.as_document().count() != 1)
      fail(ErrorCode{40323}, "A pipeline stage specification object must contain exactly one field.");
    if (!list.empty() && is_writer(list.back()))
      fail(ErrorCode{40601}, "{} can only be the final stage in the pipeline", list.back().name);
    if (list.size() == most_stages)
      fail(ErrorCode::FailedToParse, "a pipeline can have at most {} stages", most_stages);
    list.push_back(entry.value.as_document().front());
  }
  return list;
}

const StageKind& kind_of(const bson::Element& stage) {
  const auto* known = std::ranges::find(stage_kinds, stage.name, &StageKind::name);
  if (known == std::end(stage_kinds))
    fail(ErrorCode{40324}, "Unrecognized or unsupported pipeline stage name: '{}'", stage.name);
  return *known;
}

/// Takes `$match`es, `$sort`, `$skip` and `$limit` from the front, in that order. Returns how many stages it took.
std::size_t take_query(std::span<const bson::Element> stages, const query::Constants& constants,
                       storage::Query& query) {
  std::size_t taken = 0;
  const auto next_is = [&](std::string_view name) { return taken < stages.size() && stages[taken].name == name; };
  while (next_is("$match")) ++taken;
  const auto add_filters = [&](bson::Builder& list) {
    for (const bson::Element& stage : stages.first(taken)) list.push(stage.value);
  };
  if (taken == 1) query.filter = query::Filter(stages[0].value.as_document(), {}, constants);
  if (taken > 1)
    query.filter = query::Filter(
        bson::make_document([&](bson::Builder& out) { out.add("$and", bson::array(add_filters)); }), {}, constants);
  if (next_is("$sort")) query.sort = query::KeyPattern::for_sort(stages[taken++].value.as_document(), constants);
  if (next_is("$skip")) query.skip = count_operand(stages[taken++]);
  if (next_is("$limit")) query.limit = count_operand(stages[taken++]);
  return taken;
}

bool starts_with_search(std::span<const bson::Element> stages, const query::Constants& constants) {
  return constants.text_fields && !stages.empty() && stages[0].name == "$match" && stages[0].value.is(Type::Document) &&
         query::Filter(stages[0].value.as_document(), {}, constants).text_search() != nullptr;
}

/// The stages of the views on the way come before the request's own.
Request without_views(const storage::Reader& reader, Request request, bson::OwnedDocument& stages) {
  stages = bson::OwnedDocument(request.stages);
  while (const storage::CollectionPointer found = request.source ? reader.find(*request.source) : nullptr) {
    const std::optional<storage::PipelineView>& view = found->options.pipeline_view;
    if (!view) {
      request.constants.text_fields = found->text_index() != nullptr ? found->text_index()->text : nullptr;
      break;
    }
    if (found->options.collation != request.constants.collation)
      fail(ErrorCode{167}, "the view {} can be read only under its own collation", found->name.to_string());
    stages = bson::make_document([&](bson::Builder& out) {
      for (const bson::View part : {view->stages.view(), stages.view()}) {
        for (const bson::Element& stage : part) out.push(stage.value);
      }
    });
    request.source = storage::Namespace(found->name.database, view->source);
  }
  request.stages = stages;
  return request;
}

}  // namespace

CursorPointer Stream::transformed(CursorPointer documents) const {
  for (const DocumentStage* stage : pending) documents = stage->apply(std::move(documents));
  return documents;
}

CursorPointer Stream::whole() && {
  return storage::owning(std::make_shared<Stream>(*this), transformed(splits->whole()));
}

bson::View StageSource::document() const {
  if (!operand.is(Type::Document)) fail(ErrorCode::FailedToParse, "{} takes an object", name);
  return operand.as_document();
}

query::Constants StageSource::inner_constants() const {
  query::Constants inner = constants;
  inner.text_fields = nullptr;
  inner.has_text_score = false;
  return inner;
}

Pipeline::Pipeline(Environment& environment, bson::View stages, query::Constants constants)
    : environment_(environment) {
  const std::vector<bson::Element> list = list_stages(stages);
  query_.adds_score = query::mentions_score(stages) && starts_with_search(list, constants);
  constants.has_text_score |= query_.adds_score;
  const query::Constants at_start = constants;
  const auto drop_scores = [&] {
    if (std::exchange(constants.has_text_score, false)) stages_.push_back(score_dropping_stage());
  };
  for (std::size_t i = 0; i < list.size(); ++i) {
    const StageKind& kind = kind_of(list[i]);
    if (i > 0 && kind.name == "$documents")
      fail(ErrorCode{40602}, "$documents can only be the first stage in a pipeline");
    if (is_writer(list[i])) drop_scores();
    const bool limit_follows = i + 1 < list.size() && list[i + 1].name == "$limit";
    stages_.push_back(kind.compile({environment, constants, kind.name, list[i].value,
                                    limit_follows ? std::optional(count_operand(list[i + 1])) : std::nullopt}));
    constants.text_fields = nullptr;
    constants.has_text_score &= !kind.starts_afresh;
  }
  drop_scores();
  makes_documents_ = !list.empty() && list[0].name == "$documents";
  stages_in_query_ = take_query(list, at_start, query_);
}

std::vector<query::PathSet> Pipeline::paths_at_each_stage(const query::PathSet& wanted) const {
  std::vector<query::PathSet> paths(stages_.size() + 1, wanted);
  for (std::size_t end = stages_.size(); end > 0; --end) paths[end - 1] = stages_[end - 1]->paths(paths[end]);
  return paths;
}

Stream Pipeline::run(Input input, const query::PathSet& wanted) const {
  const std::vector<query::PathSet> paths = paths_at_each_stage(wanted);
  input.paths = paths[stages_in_query_];
  return run_from(stages_in_query_,
                  {std::make_shared<Splits>(Splits::of_input(*environment_.reader, input, environment_.resources))},
                  paths);
}

Stream Pipeline::run(Stream input) const {
  return run_from(0, std::move(input), paths_at_each_stage(query::PathSet::everything()));
}

Stream Pipeline::run_from(std::size_t first_stage, Stream stream, std::span<const query::PathSet> paths) const {
  for (std::size_t i = first_stage; i < stages_.size(); ++i) {
    stream.wanted = paths[i + 1];
    stream = stages_[i]->run(std::move(stream));
  }
  return stream;
}

SourcedPipeline::SourcedPipeline(Environment& environment, const Request& request)
    : environment_(environment),
      request_(without_views(*environment.reader, request, stages_)),
      pipeline_(environment, stages_, request_.constants) {
  if (request_.source.has_value() == pipeline_.makes_documents())
    fail(ErrorCode::InvalidNamespace, "a pipeline needs either a collection, or $documents as its first stage");
}

Input SourcedPipeline::input() const {
  Input input{.collection = request_.source.value(), .query = pipeline_.leading_query()};
  input.query.hint = request_.hint;
  return input;
}

Stream SourcedPipeline::run(const query::PathSet& wanted) const {
  return request_.source ? pipeline_.run(input(), wanted) : pipeline_.run(empty_stream(environment_));
}

CursorPointer run(std::shared_ptr<Environment> environment, const Request& request) {
  struct Running {
    std::shared_ptr<Environment> environment;
    SourcedPipeline pipeline;
  };
  bson::check_limits(request.stages);
  Environment& shared = *environment;
  const std::shared_ptr<Running> running(new Running{std::move(environment), {shared, request}});
  Stream last = running->pipeline.run();
  const auto finish = [pending = Stream{nullptr, last.pending}](CursorPointer documents) {
    return pending.transformed(std::move(documents));
  };
  const bool is_worth_threads = last.splits->count() > 1 && last.splits->threads() > 1;
  CursorPointer results = is_worth_threads ? read_ahead(std::move(*last.splits), finish) : std::move(last).whole();
  return storage::owning(running, storage::make_cursor([documents = std::move(results)](Record& record) {
                           if (!documents->next()) return false;
                           bson::check_limits(documents->document());
                           record = documents->record();
                           return true;
                         }));
}

std::vector<bson::OwnedDocument> run_on(Environment& environment, CursorPointer documents, bson::View stages) {
  bson::check_limits(stages);
  const Pipeline pipeline(environment, stages, {});
  std::vector<bson::OwnedDocument> results;
  for (const CursorPointer result = pipeline.run(stream_of(environment, std::move(documents))).whole(); result->next();)
    results.emplace_back(result->document());
  return results;
}

query::PathSet paths_read(Environment& environment, bson::View stages, const query::Constants& constants) {
  return Pipeline(environment, stages, constants).paths();
}

std::pair<storage::Namespace, storage::Query> leading_query(Environment& environment, const Request& request) {
  Input input = SourcedPipeline(environment, request).input();
  input.query.in_id_order = true;
  return {input.collection, input.query};
}

std::vector<std::string_view> looked_up(bson::View stages) {
  std::vector<std::string_view> names;
  for (const auto& [stage, operand] : list_stages(stages)) {
    if (stage != "$lookup" && stage != "$graphLookup" && stage != "$unionWith" && stage != "$facet") continue;
    if (operand.is(Type::String)) names.push_back(operand.as_string());
    for (const auto& [name, value] : operand.is(Type::Document) ? operand.as_document() : bson::View()) {
      if ((name == "from" || name == "coll") && value.is(Type::String)) names.push_back(value.as_string());
      if ((name == "pipeline" || stage == "$facet") && value.is(Type::Array))
        names.append_range(looked_up(value.as_document()));
    }
  }
  return names;
}

bool writes(bson::View stages) { return std::ranges::any_of(list_stages(stages), is_writer); }

}  // namespace docfold::mr::pipeline
