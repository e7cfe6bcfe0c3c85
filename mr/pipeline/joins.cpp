// `$lookup` and `$graphLookup`, which give each document an array of others.
#include <unordered_set>

#include "mr/pipeline/join_table.h"
#include "storage/resumable_cursor.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::ValueView;

/// The values at a path, with each array's items in its place.
std::vector<ValueView> values_at(const query::Path& path, bson::View document) {
  std::vector<ValueView> values;
  path.any(document, false, [&](ValueView value, std::string_view /*position*/) {
    if (value) values.append_range(one_or_many(value));
    return false;
  });
  return values;
}

class JoinStage : public DocumentStage {
 public:
  explicit JoinStage(bson::Options& options) : as_(query::field_path(options.required_string("as"))) {}

  CursorPointer apply(CursorPointer documents) const final {
    return storage::make_resumable_cursor(
        [this, input = std::move(documents), bytes = Buffer()](Record& record) mutable {
          if (!input->next()) return false;
          const bson::OwnedValue joined =
              bson::make_value(bson::array([&](bson::Builder& found) { join(input->document(), found); }));
          bytes.clear();
          record.value = with_field(input->document(), as_, joined.get(), bytes).bytes();
          return true;
        });
  }

  /// Its own pipeline may take a sample.
  bool is_pure() const final { return false; }

  query::PathSet paths(const query::PathSet& wanted) const final {
    if (wanted.is_everything()) return wanted;
    query::PathSet read = wanted;
    query::PathSet& replaced = query::parts_at(read, as_.parts());
    // Deeper down there may be arrays on the way, whose other items keep what they have.
    if (as_.size() == 1) replaced = {};
    read.add(paths_to_join());
    return read;
  }

 private:
  /// Pushes what is joined to one document. Many threads may call it.
  virtual void join(bson::View document, bson::Builder& found) const = 0;
  /// What that reads of the document.
  virtual query::PathSet paths_to_join() const = 0;

  query::Path as_;
};

/// It joins on equal fields, or by a pipeline, or by a pipeline on the documents whose fields are equal. The pipeline
/// is compiled for each document, with that one's values for its variables, so that they can choose an index.
class LookupStage final : public JoinStage {
 public:
  LookupStage(const StageSource& source, bson::Options& options)
      : JoinStage(options),
        outer_(source.environment),
        inner_{.stages = options.array("pipeline"), .constants = source.inner_constants()} {
    const bool has_pipeline = static_cast<bool>(options.value("pipeline"));
    if (!has_pipeline || options.value("from")) inner_.source.emplace(outer_.database, options.required_string("from"));
    if (!has_pipeline || options.value("localField") || options.value("foreignField")) {
      local_ = query::field_path(options.required_string("localField"));
      foreign_ = query::field_path(options.required_string("foreignField"));
      if (inner_.source) table_.emplace(source, *inner_.source, foreign_);
    }
    if (has_pipeline) read_pipeline(source, options.document("let"));
  }

 private:
  void read_pipeline(const StageSource& source, bson::View variables) {
    refuse_writers(source, inner_.stages);
    Request trial = inner_;
    for (const auto& [name, value] : variables) {
      bindings_.emplace_back(name, query::compile_expression(value, source.constants));
      trial.constants.define(name, ValueView(Type::Null));
    }
    is_the_same_for_all_ = variables.empty() && !local_;
    trial.constants.now = [this] {
      is_the_same_for_all_ = false;
      return inner_.constants.now();
    };
    [[maybe_unused]] const SourcedPipeline is_valid(outer_, trial);
    if (!local_ && inner_.source) look_for_equality(source, std::move(trial));
  }

  /// A pipeline that starts by matching a field to a variable need only run on the documents that have that value. To
  /// find such a match, each variable gets a value that nothing else has.
  void look_for_equality(const StageSource& source, Request trial) {
    const bson::ObjectIds marks(bindings_.size());
    for (std::size_t i = 0; i < bindings_.size(); ++i)
      trial.constants.define(bindings_[i].first, bson::make_value(marks[i]).get());
    const SourcedPipeline pipeline(outer_, trial);
    const Input input = pipeline.input();
    const storage::CollectionPointer collection = outer_.reader->find(input.collection);
    if (!collection || input.collection != inner_.source || input.query.filter.text_search() != nullptr ||
        !storage::make_plan(*collection, input.query).reads_everything())
      return;
    for (const query::Condition& condition : input.query.filter.conjuncts()) {
      for (std::size_t i = 0; i < bindings_.size() && !table_; ++i) {
        if (!bson::equal(condition.equals, bson::make_value(marks[i]).get())) continue;
        matched_variable_ = bindings_[i].first;
        table_.emplace(source, *inner_.source, condition.path);
      }
    }
  }

  void join(bson::View document, bson::Builder& found) const override {
    if (!is_the_same_for_all_) return join_afresh(document, found);
    const std::lock_guard lock(mutex_);
    if (!shared_) shared_ = bson::make_document([&](bson::Builder& out) { join_afresh(document, out); });
    found.add_all(*shared_);
  }

  void join_afresh(bson::View document, bson::Builder& found) const {
    std::vector<ValueView> wanted = local_ ? values_at(*local_, document) : std::vector<ValueView>();
    if (wanted.empty()) wanted.emplace_back(Type::Null);
    if (table_ && inner_.stages.empty())
      return table_->find(wanted, [&](bson::View match) { push_within_limit(match, found); });

    storage::Resources share = outer_.resources;
    share.memory_limit /= share.threads;
    share.threads = 1;
    Environment environment{outer_.reader, outer_.database, std::move(share)};
    const Request request = bound_to(document);
    if (!matched_variable_.empty()) wanted = {request.constants.named.at(matched_variable_)->get()};
    // An expression gathers a path through arrays into one array, which the table does not have.
    if (table_ && (local_ || !wanted.front().is(Type::Array))) {
      Buffer matches;
      table_->find(wanted, [&](bson::View match) { matches.append(match.bytes()); });
      const Pipeline pipeline(environment, request.stages, request.constants);
      return push_all(*pipeline.run(stream_of(environment, read_documents(std::move(matches)))).whole(), found);
    }
    const SourcedPipeline pipeline(environment, request);
    const query::Filter equal =
        local_ ? query::Filter::equal_to_any(foreign_, wanted, request.constants.collation) : query::Filter();
    push_all(*storage::matching(pipeline.run().whole(), equal, {}), found);
  }

  Request bound_to(bson::View document) const {
    query::Evaluation evaluation;
    evaluation.start(document);
    Request request = inner_;
    for (const auto& [name, value] : bindings_) request.constants.define(name, value(evaluation));
    return request;
  }

  query::PathSet paths_to_join() const override {
    query::PathSet read;
    if (local_) read.add(local_->dotted());
    for (const auto& [name, value] : bindings_) read.add(value.paths());
    return read;
  }

  Environment& outer_;
  Request inner_;
  std::optional<query::Path> local_;
  query::Path foreign_;
  std::optional<JoinTable> table_;
  std::vector<std::pair<std::string_view, query::Expression>> bindings_;
  /// Empty unless `table_` finds documents by the value of this variable.
  std::string matched_variable_;
  bool is_the_same_for_all_ = false;
  mutable std::mutex mutex_;
  mutable std::optional<bson::OwnedDocument> shared_;
};

/// A breadth-first search. Documents come by depth, and then in the order of their collection.
class GraphLookupStage final : public JoinStage {
 public:
  GraphLookupStage(const StageSource& source, bson::Options& options)
      : JoinStage(options),
        table_(source, {source.environment.database, options.required_string("from")},
               query::field_path(options.required_string("connectToField"))),
        start_(query::compile_expression(options.present("startWith"), source.constants)),
        onward_(query::field_path(options.required_string("connectFromField"))),
        restriction_(options.document("restrictSearchWithMatch"), {}, source.inner_constants()),
        most_depth_(options.count("maxDepth").value_or(UINT64_MAX)) {
    if (const auto name = options.string("depthField")) depth_field_ = query::field_path(*name);
  }

 private:
  void join(bson::View document, bson::Builder& found) const override {
    query::Evaluation evaluation;
    evaluation.start(document);
    const ValueView start = start_(evaluation);
    std::vector<ValueView> frontier = one_or_many(start ? start : ValueView(Type::Null));
    std::unordered_set<std::string> visited;
    Arena kept;
    Buffer scratch;
    for (std::uint64_t depth = 0; !frontier.empty() && depth <= most_depth_; ++depth) {
      table_.find(std::exchange(frontier, {}), [&](bson::View match) {
        const ValueView id = match["_id"];
        if (!restriction_.matches(match) || !visited.insert(bson::key_of(id ? id : match.value())).second) return;
        for (const ValueView value : values_at(onward_, match))
          frontier.emplace_back(value.type(), kept.copy(value.payload()).data());
        scratch.clear();
        push_within_limit(depth_field_ ? with_field(match, *depth_field_,
                                                    bson::make_value(static_cast<std::int64_t>(depth)).get(), scratch)
                                       : match,
                          found);
      });
    }
  }

  query::PathSet paths_to_join() const override { return start_.paths(); }

  JoinTable table_;
  query::Expression start_;
  query::Path onward_;
  query::Filter restriction_;
  std::uint64_t most_depth_;
  std::optional<query::Path> depth_field_;
};

template <class Join>
StagePointer make_join(const StageSource& source) {
  bson::Options options = source.options();
  options.refuse_nulls();
  StagePointer stage = std::make_unique<Join>(source, options);
  options.finish(ErrorCode::FailedToParse);
  return stage;
}

}  // namespace

StagePointer lookup_stage(const StageSource& source) { return make_join<LookupStage>(source); }
StagePointer graph_lookup_stage(const StageSource& source) { return make_join<GraphLookupStage>(source); }

}  // namespace docfold::mr::pipeline
