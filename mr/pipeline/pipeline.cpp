// A pipeline is a list of stages that hand on a stream of splits. Stages that look at one document at a time only queue
// up on the stream. One that needs all of its input, such as `$group` or `$sort`, has workers pull the splits through
// that queue, and starts a new stream.
#include <algorithm>

#include "lib/bson/validate.h"
#include "mr/pipeline/stage.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;

constexpr std::size_t most_stages = 1000;

using NamedStage = std::pair<std::string_view, StageCompiler>;

constexpr NamedStage stage_compilers[] = {
    {"$match", match_stage},
    {"$project", projection_stage},
    {"$addFields", projection_stage},
    {"$set", projection_stage},
    {"$unset", projection_stage},
    {"$replaceRoot", projection_stage},
    {"$replaceWith", projection_stage},
    {"$unwind", unwind_stage},
    {"$sort", sort_stage},
    {"$skip", window_stage},
    {"$limit", window_stage},
    {"$sample", sample_stage},
    {"$group", group_stage},
    {"$count", count_stage},
    {"$sortByCount", sort_by_count_stage},
    {"$lookup", lookup_stage},
    {"$facet", facet_stage},
    {"$out", out_stage},
    {"$merge", merge_stage},
};

ErrorCode code_for_non_object(std::string_view stage) {
  if (stage == "$match") return ErrorCode{15959};
  if (stage == "$group") return ErrorCode{15947};
  if (stage == "$sort") return ErrorCode{15973};
  return ErrorCode::FailedToParse;
}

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

/// Takes `$match`, `$sort`, `$skip` and `$limit` from the front, in that order. Returns how many stages it took.
std::size_t take_query(std::span<const bson::Element> stages, const query::Constants& constants,
                       storage::Query& query) {
  std::size_t taken = 0;
  const auto next_is = [&](std::string_view name) { return taken < stages.size() && stages[taken].name == name; };
  const auto next_is_object = [&](std::string_view name) {
    return next_is(name) && stages[taken].value.is(Type::Document);
  };
  if (next_is_object("$match")) query.filter = query::Filter(stages[taken++].value.as_document(), {}, constants);
  if (next_is_object("$sort")) query.sort = query::KeyPattern::for_sort(stages[taken++].value.as_document());
  if (next_is("$skip")) query.skip = count_operand(stages[taken++]);
  if (next_is("$limit")) query.limit = count_operand(stages[taken++]);
  return taken;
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
  if (!operand.is(Type::Document)) fail(code_for_non_object(name), "{} takes an object", name);
  return operand.as_document();
}

Pipeline::Pipeline(Environment& environment, bson::View stages, const query::Constants& constants)
    : environment_(environment) {
  const std::vector<bson::Element> list = list_stages(stages);
  for (std::size_t i = 0; i < list.size(); ++i) {
    const auto* known = std::ranges::find(stage_compilers, list[i].name, &NamedStage::first);
    if (known == std::end(stage_compilers))
      fail(ErrorCode{40324}, "Unrecognized or unsupported pipeline stage name: '{}'", list[i].name);
    const bool limit_follows = i + 1 < list.size() && list[i + 1].name == "$limit";
    stages_.push_back(known->second({environment, constants, list[i].name, list[i].value,
                                     limit_follows ? std::optional(count_operand(list[i + 1])) : std::nullopt}));
  }
  stages_in_query_ = take_query(list, constants, query_);
}

Stream Pipeline::run(const storage::Namespace& collection) const {
  const Input input{.collection = collection, .query = query_, .paths = paths_from(stages_in_query_)};
  Stream stream{std::make_shared<Splits>(Splits::of_input(*environment_.reader, input, environment_.resources))};
  for (const StagePointer& stage : std::span(stages_).subspan(stages_in_query_)) stream = stage->run(std::move(stream));
  return stream;
}

Stream Pipeline::run(Stream input) const {
  for (const StagePointer& stage : stages_) input = stage->run(std::move(input));
  return input;
}

query::PathSet Pipeline::paths_from(std::size_t first_stage) const {
  query::PathSet wanted = query::PathSet::everything();
  for (std::size_t end = stages_.size(); end > first_stage; --end) wanted = stages_[end - 1]->paths(wanted);
  return wanted;
}

CursorPointer run(std::shared_ptr<Environment> environment, const storage::Namespace& input, bson::View stages) {
  struct Running {
    std::shared_ptr<Environment> environment;
    bson::OwnedDocument stages;
    query::Constants constants = {};
    Pipeline pipeline{*environment, stages, constants};
  };
  bson::check_limits(stages);
  const std::shared_ptr<Running> running(new Running{std::move(environment), bson::OwnedDocument(stages)});
  return storage::owning(running,
                         storage::make_cursor([documents = running->pipeline.run(input).whole()](Record& record) {
                           if (!documents->next()) return false;
                           bson::check_limits(documents->document());
                           record = documents->record();
                           return true;
                         }));
}

std::vector<bson::OwnedDocument> run_on(Environment& environment, CursorPointer documents, bson::View stages) {
  bson::check_limits(stages);
  const query::Constants constants;
  const Pipeline pipeline(environment, stages, constants);
  std::vector<bson::OwnedDocument> results;
  for (const CursorPointer result = pipeline.run(stream_of(environment, std::move(documents))).whole(); result->next();)
    results.emplace_back(result->document());
  return results;
}

query::PathSet paths_read(Environment& environment, bson::View stages) {
  const query::Constants constants;
  return Pipeline(environment, stages, constants).paths();
}

storage::Query leading_query(bson::View stages) {
  storage::Query query{.in_id_order = true};
  take_query(list_stages(stages), {}, query);
  return query;
}

std::vector<std::string_view> looked_up(bson::View stages) {
  std::vector<std::string_view> names;
  for (const bson::Element& stage : list_stages(stages)) {
    if ((stage.name != "$lookup" && stage.name != "$facet") || !stage.value.is(Type::Document)) continue;
    for (const auto& [name, value] : stage.value.as_document()) {
      if (name == "from" && value.is(Type::String)) names.push_back(value.as_string());
      if (value.is(Type::Array)) std::ranges::copy(looked_up(value.as_document()), std::back_inserter(names));
    }
  }
  return names;
}

bool writes(bson::View stages) { return std::ranges::any_of(list_stages(stages), is_writer); }

}  // namespace docfold::mr::pipeline
