// `$out` and `$merge`. Both are atomic, as a job's output is.
#include <algorithm>

#include "lib/bson/json_writer.h"
#include "lib/query/update/update.h"
#include "mr/pipeline/stage.h"
#include "storage/bulk.h"
#include "storage/documents.h"

namespace docfold::mr::pipeline {
namespace {

using bson::Type;
using bson::ValueView;

/// Gives the documents their `_id`s in the order in which they come, and sorts them by those.
std::shared_ptr<storage::RunSet> sort_by_id(Environment& environment, const Stream& input) {
  const bson::ObjectIds fresh(position_limit);
  return sort_stream(environment, input, std::nullopt,
                     [&](bson::View document, std::uint64_t position, Buffer& key, Buffer& scratch) {
                       const bson::View prepared = storage::prepare(document, scratch, [&] { return fresh[position]; });
                       bson::append_key(key, prepared.front().value);
                       return prepared;
                     });
}

struct Merging {
  storage::Namespace into;
  std::vector<query::Path> on;
  std::string_view when_matched;
  std::string_view when_not_matched;
  ValueView pipeline = {};
  std::vector<std::pair<std::string_view, query::Expression>> variables = {};
  query::Constants constants = {};
};

bool is_on_id(const Merging& how) { return how.on.size() == 1 && how.on[0].dotted() == "_id"; }

bson::OwnedDocument updated_by_pipeline(const Merging& how, bson::View current, bson::View incoming) {
  query::Evaluation evaluation;
  evaluation.start(incoming);
  query::Constants constants = how.constants;
  constants.define("new", incoming.value());
  for (const auto& [name, value] : how.variables) constants.define(name, value(evaluation));
  return query::DocumentUpdate(how.pipeline, {}, constants).apply(current, {});
}

std::optional<bson::View> resolve(const Merging& how, std::optional<bson::View> current, bson::View incoming,
                                  Buffer& scratch) {
  if (!current) {
    if (how.when_not_matched == "fail")
      fail(ErrorCode{13113}, "$merge found no match for {} in the target", bson::describe(incoming.value()));
    return how.when_not_matched == "insert" ? std::optional(incoming) : std::nullopt;
  }
  if (how.when_matched == "fail") storage::fail_duplicate(how.into, nullptr, *current);
  if (how.when_matched == "replace" || how.when_matched == "keepExisting")
    return how.when_matched == "replace" ? incoming : *current;
  if (!how.pipeline) return storage::overlay(*current, incoming, scratch);
  Buffer reordered;
  scratch.assign(storage::prepare(updated_by_pipeline(how, *current, incoming), reordered).bytes());
  return bson::View(scratch.data());
}

/// For `on` fields other than `_id`: gives each document the `_id` of the one that it matches.
class AdoptIdsStage final : public DocumentStage {
 public:
  AdoptIdsStage(const Merging& how, const storage::WriteTransaction& target, const Interrupt& interrupt)
      : how_(how), target_(target), interrupt_(interrupt), collection_(target.find(how.into)) {
    const auto is_key = [&](const storage::Index& index) {
      const auto& fields = index.pattern.fields();
      return index.unique && index.filter.matches_all() && index.pattern.collation() == how.constants.collation &&
             std::ranges::is_permutation(
                 fields, how.on, {}, [](const auto& field) { return field.path.dotted(); }, &query::Path::dotted);
    };
    if (!collection_ || std::ranges::none_of(collection_->indexes, is_key))
      fail(ErrorCode{51183}, "$merge needs a unique index on its 'on' fields, with the pipeline's collation");
  }

  CursorPointer apply(CursorPointer documents) const override {
    return storage::make_cursor(
        [this, input = std::move(documents), adopted = bson::OwnedDocument()](Record& record) mutable {
          if (!input->next()) return false;
          adopted = with_adopted_id(input->document());
          record.value = adopted.view().bytes();
          return true;
        });
  }

  query::PathSet paths(const query::PathSet& /*wanted*/) const override { return query::PathSet::everything(); }

 private:
  query::Filter same_key_as(bson::View document) const {
    const bson::OwnedDocument equalities = bson::make_document([&](bson::Builder& filter) {
      for (const query::Path& path : how_.on) {
        const ValueView value = path.find(document);
        if (value.is_nullish() || value.is(Type::Array))
          fail(ErrorCode{51132}, "$merge's 'on' field '{}' cannot be missing, null or an array", path.dotted());
        filter.add(path.dotted(), bson::document([&](bson::Builder& test) { test.add("$eq", value); }));
      }
    });
    return query::Filter(equalities, {}, how_.constants);
  }

  bson::OwnedDocument with_adopted_id(bson::View document) const {
    const CursorPointer match = storage::run_query(target_, collection_, {same_key_as(document)}, interrupt_);
    const ValueView id = match->next() ? match->document()["_id"] : ValueView();
    if (id && document["_id"] && !bson::equal(id, document["_id"]))
      fail(ErrorCode::ImmutableField, "$merge would change the _id of {}; leave _id out", bson::describe(id));
    return bson::make_document(
        [&](bson::Builder& out) { out.add("_id", document["_id"] ? ValueView() : id).add_all(document); });
  }

  const Merging& how_;
  const storage::WriteTransaction& target_;
  const Interrupt& interrupt_;
  storage::CollectionPointer collection_;
};

std::string_view mode(bson::Options& options, std::string_view name, std::initializer_list<std::string_view> modes) {
  const std::string_view chosen = options.string(name).value_or(*modes.begin());
  if (!std::ranges::contains(modes, chosen)) fail(ErrorCode::BadValue, "$merge does not know {}: '{}'", name, chosen);
  return chosen;
}

storage::Namespace parse_target(const StageSource& source, ValueView into) {
  if (into.is(Type::String)) return {source.environment.database, into.as_string()};
  if (!into.is(Type::Document))
    fail(ErrorCode{source.name == "$out" ? 16990 : 51178}, "{} needs the name of a collection", source.name);
  bson::Options options(source.name, into.as_document());
  storage::Namespace name(options.string("db").value_or(source.environment.database), options.required_string("coll"));
  options.finish();
  return name;
}

void read_pipeline(const StageSource& source, bson::View variables, Merging& how) {
  query::Constants trial = source.constants;
  trial.define("new", ValueView(Type::Null));
  for (const auto& [name, value] : variables) {
    if (name == "new" && !(value.is(Type::String) && value.as_string() == "$$ROOT"))
      fail(ErrorCode{51273}, "$merge keeps the variable 'new' for $$ROOT");
    how.variables.emplace_back(name, query::compile_expression(value, source.constants));
    trial.define(name, ValueView(Type::Null));
  }
  [[maybe_unused]] const query::DocumentUpdate is_valid(how.pipeline, {}, trial);
}

Merging parse_merge(const StageSource& source) {
  bson::Options options(source.name, source.operand.is(Type::String) ? bson::View() : source.document());
  Merging how{parse_target(source, source.operand.is(Type::String) ? source.operand : options.required("into"))};
  how.constants = source.constants;
  const ValueView on = options.value("on");
  for (const ValueView field : on ? one_or_many(on) : std::vector<ValueView>()) {
    if (!field.is(Type::String)) fail(ErrorCode{51134}, "$merge's 'on' takes names of fields");
    if (std::ranges::contains(how.on, field.as_string(), &query::Path::dotted))
      fail(ErrorCode{31465}, "$merge's 'on' repeats '{}'", field.as_string());
    how.on.push_back(query::field_path(field.as_string()));
  }
  if (on && how.on.empty()) fail(ErrorCode{51187}, "$merge's 'on' needs a field");
  if (!on) how.on.emplace_back("_id");
  if (options.value("whenMatched").is(Type::Array)) {
    how.pipeline = options.value("whenMatched");
    read_pipeline(source, options.document("let"), how);
  } else {
    how.when_matched = mode(options, "whenMatched", {"merge", "replace", "keepExisting", "fail"});
  }
  how.when_not_matched = mode(options, "whenNotMatched", {"insert", "discard", "fail"});
  options.finish(ErrorCode{40415});
  return how;
}

class OutStage final : public Stage {
 public:
  OutStage(Environment& environment, storage::Namespace name) : environment_(environment), name_(std::move(name)) {}

  Stream run(Stream input) const override {
    const auto documents = sort_by_id(environment_, std::exchange(input, {}));
    storage::Store& store = environment_.reader->store();
    environment_.reader = nullptr;
    storage::WriteTransaction transaction(store, {name_}, environment_.resources.interrupt);
    transaction.bypass_validation(environment_.bypasses_validation);
    storage::CollectionEntry target = storage::existing_or_new(transaction, name_);
    target.id = {};
    const auto insert = [&](std::optional<bson::View> current, const Record& incoming, Buffer& /*scratch*/,
                            unsigned /*worker*/) {
      if (current) storage::fail_duplicate(name_, nullptr, *current);
      return std::optional(bson::View(incoming.value.data()));
    };
    storage::merge_documents(transaction, std::move(target), *documents, insert, environment_.resources);
    transaction.commit();
    return empty_stream(environment_);
  }

  query::PathSet paths(const query::PathSet& /*wanted*/) const override { return query::PathSet::everything(); }

 private:
  Environment& environment_;
  storage::Namespace name_;
};

class MergeStage final : public Stage {
 public:
  MergeStage(Environment& environment, Merging how) : environment_(environment), how_(std::move(how)) {}

  /// The target is locked as late as can be: before the input is read only if that has to look into the target.
  Stream run(Stream input) const override {
    storage::Store& store = environment_.reader->store();
    const Interrupt& interrupt = environment_.resources.interrupt;
    std::optional<storage::WriteTransaction> transaction;
    std::optional<AdoptIdsStage> adopt_ids;
    if (!is_on_id(how_)) {
      transaction.emplace(store, std::vector{how_.into}, interrupt);
      adopt_ids.emplace(how_, *transaction, interrupt);
      input = adopt_ids->run(std::move(input));
    }
    const auto documents = sort_by_id(environment_, std::exchange(input, {}));
    environment_.reader = nullptr;
    if (!transaction) transaction.emplace(store, std::vector{how_.into}, interrupt);
    transaction->bypass_validation(environment_.bypasses_validation);
    const auto resolver = [&](std::optional<bson::View> current, const Record& incoming, Buffer& scratch,
                              unsigned /*worker*/) {
      return resolve(how_, current, bson::View(incoming.value.data()), scratch);
    };
    storage::merge_documents(*transaction, storage::existing_or_new(*transaction, how_.into), *documents, resolver,
                             environment_.resources);
    transaction->commit();
    return empty_stream(environment_);
  }

  query::PathSet paths(const query::PathSet& /*wanted*/) const override { return query::PathSet::everything(); }

 private:
  Environment& environment_;
  Merging how_;
};

}  // namespace

StagePointer out_stage(const StageSource& source) {
  return std::make_unique<OutStage>(source.environment, parse_target(source, source.operand));
}

StagePointer merge_stage(const StageSource& source) {
  return std::make_unique<MergeStage>(source.environment, parse_merge(source));
}

}  // namespace docfold::mr::pipeline
