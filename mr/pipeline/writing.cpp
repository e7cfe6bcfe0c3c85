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
using bson::Value;

/// Gives the documents their `_id`s in the order in which they come, and sorts them by those.
std::shared_ptr<storage::RunSet> sort_by_id(Environment& environment, const Stream& input) {
  const bson::ObjectIds fresh(position_limit);
  return sort_stream(environment, input, std::nullopt,
                     [&](bson::View document, std::uint64_t position, Buffer& key, Buffer& scratch) {
                       const bson::View prepared = storage::prepare(document, scratch, [&] { return fresh[position]; });
                       return bson::append_key(key, prepared.front().value), prepared;
                     });
}

struct Merging {
  storage::Namespace into;
  std::vector<query::Path> on;
  std::string_view when_matched;
  std::string_view when_not_matched;
  Value pipeline = {};
  bson::View variables = {};
  query::Constants constants = {};
};

bool is_on_id(const Merging& how) { return how.on.size() == 1 && how.on[0].dotted() == "_id"; }

bson::Document updated_by_pipeline(const Merging& how, bson::View current, bson::View incoming) {
  query::Evaluation evaluation;
  evaluation.start(incoming);
  query::Constants constants = how.constants;
  constants.named["new"] = incoming.value();
  for (const auto& [name, value] : how.variables)
    constants.named[std::string(name)] = query::compile_expression(value, how.constants)(evaluation);
  return query::Update(how.pipeline, {}, constants).apply(current, {});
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
Transform adopting_ids(const Merging& how, const storage::Transaction& target, const Interrupt& interrupt) {
  const storage::CollectionPointer collection = target.find(how.into);
  const auto is_key = [&](const storage::Index& index) {
    const auto& fields = index.pattern.fields();
    return index.unique && index.filter.matches_all() &&
           std::ranges::is_permutation(
               fields, how.on, {}, [](const auto& field) { return field.path.dotted(); }, &query::Path::dotted);
  };
  if (!collection || std::ranges::none_of(collection->indexes, is_key))
    fail(ErrorCode{51183}, "$merge needs a unique index on its 'on' fields");
  return [&, collection](CursorPointer input) {
    return storage::make_cursor(
        [&, collection, input = std::move(input), adopted = bson::Document()](Record& record) mutable {
          if (!input->next()) return false;
          const bson::View document = input->document();
          const query::Filter same(bson::make_document([&](bson::Builder& filter) {
            for (const query::Path& path : how.on) {
              const Value value = path.find(document);
              if (value.is_nullish() || value.is(Type::Array))
                fail(ErrorCode{51132}, "$merge's 'on' field '{}' cannot be missing, null or an array", path.dotted());
              filter.add(path.dotted(), bson::document([&](bson::Builder& test) { test.add("$eq", value); }));
            }
          }));
          const CursorPointer match = storage::run_query(target, collection, {same}, interrupt);
          const Value id = match->next() ? match->document()["_id"] : Value();
          if (id && document["_id"] && !bson::equal(id, document["_id"]))
            fail(ErrorCode::ImmutableField, "$merge would change the _id of {}; leave _id out", bson::describe(id));
          adopted = bson::make_document(
              [&](bson::Builder& out) { out.add("_id", document["_id"] ? Value() : id).add_all(document); });
          return record.value = adopted.view().bytes(), true;
        });
  };
}

std::string_view mode(bson::Options& options, std::string_view name, std::initializer_list<std::string_view> modes) {
  const std::string_view chosen = options.string(name).value_or(*modes.begin());
  if (std::ranges::find(modes, chosen) == modes.end())
    fail(ErrorCode::BadValue, "$merge does not know {}: '{}'", name, chosen);
  return chosen;
}

storage::Namespace parse_target(const Site& site, Value into) {
  if (into.is(Type::String)) return {site.environment.database, into.as_string()};
  if (!into.is(Type::Document))
    fail(ErrorCode{site.name == "$out" ? 16990 : 51178}, "{} needs the name of a collection", site.name);
  bson::Options options(site.name, into.as_document());
  storage::Namespace name(options.string("db").value_or(site.environment.database), options.required_string("coll"));
  options.finish();
  return name;
}

Merging parse_merge(const Site& site) {
  bson::Options options(site.name, site.operand.is(Type::String) ? bson::View() : site.document());
  Merging how{parse_target(site, site.operand.is(Type::String) ? site.operand : options.required("into"))};
  const Value on = options.value("on");
  const bson::OwnedValue one =
      bson::make_value(bson::array([&](bson::Builder& list) { on ? list.push(on) : list.push("_id"); }));
  for (const bson::Element& field : (on.is(Type::Array) ? on : one.get()).as_document()) {
    if (!field.value.is(Type::String)) fail(ErrorCode{51134}, "$merge's 'on' takes names of fields");
    how.on.push_back(query::field_path(field.value.as_string()));
  }
  if (options.value("whenMatched").is(Type::Array)) {
    how.pipeline = options.value("whenMatched");
    how.variables = options.document("let");
    how.constants = site.constants;
  } else {
    how.when_matched = mode(options, "whenMatched", {"merge", "replace", "keepExisting", "fail"});
  }
  how.when_not_matched = mode(options, "whenNotMatched", {"insert", "discard", "fail"});
  options.finish(ErrorCode{40415});
  return how;
}

Stream nothing(Environment& environment) { return stream_of(environment, read_documents({})); }

}  // namespace

Stage out_stage(const Site& site) {
  return [&environment = site.environment, name = parse_target(site, site.operand)](Stream input) {
    const auto documents = sort_by_id(environment, std::exchange(input, {}));
    storage::Transaction transaction(std::exchange(environment.reader, nullptr)->store(), {name},
                                     environment.resources.interrupt);
    storage::Collection target = storage::existing_or_new(transaction, name);
    target.id = {};
    const auto insert = [&](std::optional<bson::View> current, const Record& incoming, Buffer& /*scratch*/,
                            unsigned /*worker*/) {
      if (current) storage::fail_duplicate(name, nullptr, *current);
      return std::optional(bson::View(incoming.value.data()));
    };
    storage::merge_documents(transaction, std::move(target), *documents, insert, environment.resources);
    transaction.commit();
    return nothing(environment);
  };
}

Stage merge_stage(const Site& site) {
  return [&environment = site.environment, how = parse_merge(site)](Stream input) {
    storage::Store& store = environment.reader->store();
    std::optional<storage::Transaction> transaction;
    const auto lock = [&]() -> storage::Transaction& {
      return transaction ? *transaction
                         : transaction.emplace(store, std::vector{how.into}, environment.resources.interrupt);
    };
    if (!is_on_id(how)) input.transforms.push_back(adopting_ids(how, lock(), environment.resources.interrupt));
    const auto documents = sort_by_id(environment, std::exchange(input, {}));
    environment.reader = nullptr;
    const auto resolver = [&](std::optional<bson::View> current, const Record& incoming, Buffer& scratch,
                              unsigned /*worker*/) {
      return resolve(how, current, bson::View(incoming.value.data()), scratch);
    };
    storage::merge_documents(lock(), storage::existing_or_new(lock(), how.into), *documents, resolver,
                             environment.resources);
    lock().commit();
    return nothing(environment);
  };
}

}  // namespace docfold::mr::pipeline
