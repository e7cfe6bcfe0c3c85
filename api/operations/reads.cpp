#include "api/operations/reads.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "api/operations/indexes.h"
#include "api/operations/readable.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"
#include "lib/columns/rows.h"
#include "lib/query/text/score.h"
#include "mr/pipeline/pipeline.h"
#include "mr/scan/dispatch.h"
#include "mr/scan/read_ahead.h"
#include "storage/cursors.h"

namespace docfold::api {
namespace {

constexpr std::uint64_t fewest_for_threads = 10'000;

/// The value in a request that is only `{_id: value}`, if equality with it is a plain lookup.
bson::ValueView plain_id(const FindRequest& request) {
  const auto [name, value] = request.filter.front();
  const bool plain = name == "_id" && !value.is_container() && !value.is_nullish() && !value.is(bson::Type::Regex) &&
                     request.filter.count() == 1;
  return plain && request.sort.empty() && request.projection.empty() && request.skip == 0 && !request.hint &&
                 request.collation.empty()
             ? value
             : bson::ValueView();
}

/// Whether the query reads all of a collection that is worth splitting.
bool scans_widely(const Context& context, const storage::Reader& reader, const storage::CollectionEntry& collection,
                  const storage::Query& query) {
  const std::uint64_t fewest = std::min(fewest_for_threads, context.store().column_options().fewest_documents);
  return context.transaction == nullptr && !query.limit && query.skip == 0 && reader.count(collection) >= fewest &&
         storage::make_plan(collection, query).reads_everything();
}

/// Passes the matches to `read` as `mr::dispatch` does. Only a scan of the whole collection is split.
void read_matches(const Context& context, const storage::Reader& reader, mr::Input input, mr::SplitReader read) {
  const storage::CollectionPointer collection = reader.find(input.collection);
  if (!collection) return;
  input.query = storage::without_costly_index(reader, *collection, std::move(input.query));
  if (!scans_widely(context, reader, *collection, input.query))
    return read(0, 0, storage::run_query(reader, collection, input.query, context.interrupt));
  mr::dispatch(mr::Splits::of_input(reader, input, context.resources()), read);
}

bool is_pipeline_view(const storage::CollectionPointer& collection) {
  return collection && collection->options.pipeline_view;
}

/// A request of a view on a pipeline becomes more stages.
class ViewRead {
 public:
  explicit ViewRead(const FindRequest& request) : request_(request) {
    const auto signed_count = [](std::uint64_t count) {
      return static_cast<std::int64_t>(std::min<std::uint64_t>(count, INT64_MAX));
    };
    stages_ = bson::make_document([&](bson::Builder& stages) {
      const auto add = [&](std::string_view name, const auto& operand) {
        stages.push(bson::document([&](bson::Builder& stage) { stage.add(name, operand); }));
      };
      if (!request.filter.empty()) add("$match", request.filter);
      if (!request.sort.empty()) add("$sort", request.sort);
      if (request.skip > 0) add("$skip", signed_count(request.skip));
      if (request.limit) add("$limit", signed_count(*request.limit));
      if (!request.projection.empty()) add("$project", request.projection);
    });
  }

  AggregateRequest as_aggregate() const { return {stages_, request_.hint, request_.collation, request_.constants}; }
  storage::CursorPointer run(const Context& context, const storage::Namespace& name) const {
    return aggregate(context, name.database, name.collection, as_aggregate());
  }

 private:
  const FindRequest& request_;
  bson::OwnedDocument stages_;
};

/// The name of the index. One that names none is empty, and the planner refuses that.
std::optional<std::string> read_hint(const storage::CollectionPointer& collection, bson::ValueView hint) {
  if (hint && !hint.is(bson::Type::String) && !hint.is(bson::Type::Document))
    fail(ErrorCode::FailedToParse, "a hint is the name of an index, or its fields");
  if (!hint || !collection || (hint.is(bson::Type::Document) && hint.as_document().empty())) return std::nullopt;
  if (!hint.is(bson::Type::Document) || !hint.as_document()["$natural"])
    return find_index(*collection, hint).value_or("");
  query::KeyPattern::for_sort(hint.as_document());
  return std::string(storage::id_index_name);
}

mr::pipeline::Request make_request(const Context& context, const storage::Reader& reader,
                                   std::optional<storage::Namespace> name, const AggregateRequest& request) {
  storage::CollectionPointer collection = name ? reader.find(*name) : nullptr;
  query::Constants constants = constants_for(
      collection, request.constants != nullptr ? *request.constants : context.constants(), request.collation);
  while (is_pipeline_view(collection))
    collection = reader.find({collection->name.database, collection->options.pipeline_view->source});
  return {std::move(name), request.stages, std::move(constants), read_hint(collection, request.hint)};
}

}  // namespace

CompiledFind::CompiledFind(const Context& context, const storage::Reader& reader, const storage::Namespace& name,
                           const FindRequest& request) {
  const storage::CollectionPointer collection = reader.find(name);
  constants = constants_for(collection, request.constants != nullptr ? *request.constants : context.constants(),
                            request.collation);
  query.filter = context.filter(reader, name, request.filter, constants);
  constants.text_fields = nullptr;
  constants.has_text_score = query.filter.text_search() != nullptr &&
                             (query::mentions_score(request.sort) || query::mentions_score(request.projection));
  query.adds_score = constants.has_text_score;
  query.hint = read_hint(collection, request.hint);
  const bool hints_order = query.hint && request.sort.empty() && request.hint.is(bson::Type::Document) &&
                           request.hint.as_document()["$natural"];
  query.sort = query::KeyPattern::for_sort(hints_order ? request.hint.as_document() : request.sort, constants);
  query.skip = request.skip;
  query.limit = request.limit;
}

std::pair<storage::Namespace, storage::Query> first_query(const Context& context, const storage::Namespace& name,
                                                          const FindRequest& request) {
  const auto reader = context.reader();
  if (is_pipeline_view(reader->find(name))) return first_query(context, name, ViewRead(request).as_aggregate());
  return {name, CompiledFind(context, *reader, name, request).query};
}

std::pair<storage::Namespace, storage::Query> first_query(const Context& context, const storage::Namespace& name,
                                                          const AggregateRequest& request) {
  mr::pipeline::Environment environment{context.reader(), name.database, context.resources()};
  return mr::pipeline::leading_query(environment, make_request(context, *environment.reader, name, request));
}

storage::CursorPointer find(const Context& context, const storage::Namespace& name, const FindRequest& request) {
  struct Borrowed {
    std::shared_ptr<const storage::Reader> reader;
    bson::OwnedDocument projection;
  };
  if (const auto copy = stand_in_for(context, name)) return storage::owning(copy, find(copy->context(), name, request));
  refresh(context, name);
  const auto kept = std::make_shared<Borrowed>(Borrowed{context.reader(), bson::OwnedDocument(request.projection)});
  const storage::CollectionPointer collection = kept->reader->find(name);
  if (is_pipeline_view(collection)) return ViewRead(request).run(context, name);
  const CompiledFind compiled(context, *kept->reader, name, request);
  const storage::Query& query = compiled.query;
  const auto projection = query::Projection::for_find(kept->projection, query.filter, compiled.constants);
  const auto project = [projection, has_score = query.adds_score](storage::CursorPointer documents) {
    documents = storage::project(projection, std::move(documents));
    return has_score ? storage::without_scores(std::move(documents)) : std::move(documents);
  };
  // One thread does best where there is nothing to do but to hand documents on. `$where` has one heap, and an order.
  const bool is_worth_threads =
      (!request.projection.empty() || !query.filter.matches_all()) && !query.filter.paths().is_everything();
  if (!collection || !is_worth_threads || !query.sort.empty() ||
      !scans_widely(context, *kept->reader, *collection, query) ||
      storage::make_plan(*collection, query).index != nullptr) {
    const std::size_t memory_limit = storage::memory_for_cursor(storage::query_memory_limit);
    storage::CursorPointer found =
        storage::run_query(*kept->reader, collection, query, context.interrupt, memory_limit);
    return detached(context, storage::owning(kept, project(std::move(found))));
  }
  mr::Input input{name, query};
  input.paths = projection.paths();
  return storage::owning(kept,
                         mr::read_ahead(mr::Splits::of_input(*kept->reader, input, context.resources()), project));
}

std::optional<bson::OwnedDocument> find_one(const Context& context, const storage::Namespace& name,
                                            FindRequest request) {
  if (const bson::ValueView id = plain_id(request);
      id && context.transaction == nullptr && !context.store().is_read_only()) {
    refresh(context, name);
    thread_local std::string bytes;
    if (context.store().get_document(name, bson::key_of(id), bytes))
      return bson::OwnedDocument(bson::View(bytes.data()));
    const storage::CollectionPointer collection = context.store().find(name);
    if (!collection || (!collection->is_view() && collection->options.collation.is_simple())) return std::nullopt;
  }
  request.limit = 1;
  const storage::CursorPointer cursor = find(context, name, request);
  return cursor->next() ? std::optional(bson::OwnedDocument(cursor->document())) : std::nullopt;
}

storage::CursorPointer aggregate(const Context& context, std::string_view database,
                                 std::optional<std::string_view> collection, const AggregateRequest& request) {
  const auto name = collection ? std::optional(storage::Namespace(database, *collection)) : std::nullopt;
  const bool writes = mr::pipeline::writes(request.stages);
  const std::vector<std::string_view> others = mr::pipeline::looked_up(request.stages);
  if (writes) context.refuse_in_transaction("a pipeline with $out or $merge");
  // A stand-in holds no other collection.
  if (const auto copy = name && others.empty() && !writes ? stand_in_for(context, *name) : nullptr)
    return storage::owning(copy, aggregate(copy->context(), database, collection, request));
  if (name) refresh(context, *name);
  for (const std::string_view other : others) refresh(context, {database, other});
  storage::Resources resources = context.resources();
  // One stage fills its memory while the one before is still read.
  resources.memory_limit = storage::memory_for_cursor(resources.memory_limit / 2);
  const std::shared_ptr<mr::pipeline::Environment> environment(
      new mr::pipeline::Environment{context.reader(), std::string(database), resources, context.bypasses_validation});
  return detached(context, mr::pipeline::run(environment, make_request(context, *environment->reader, name, request)));
}

std::uint64_t count(const Context& context, const storage::Namespace& name, const FindRequest& request) {
  if (const auto copy = stand_in_for(context, name)) return count(copy->context(), name, request);
  refresh(context, name);
  const std::shared_ptr<const storage::Reader> reader = context.reader();
  const storage::CollectionPointer collection = reader->find(name);
  if (is_pipeline_view(collection)) {
    std::uint64_t found = 0;
    for (const storage::CursorPointer documents = ViewRead(request).run(context, name); documents->next();) ++found;
    return found;
  }
  const storage::Query query = CompiledFind(context, *reader, name, request).query;
  if (collection && query.filter.matches_all() && !query.hint) {
    if (context.transaction != nullptr) context.transaction->depend_on_counts(*collection);
    const std::uint64_t stored = reader->count(*collection);
    return std::min(stored - std::min(stored, query.skip), query.limit.value_or(stored));
  }
  std::atomic<std::uint64_t> matches = 0;
  read_matches(context, *reader, {.collection = name, .query = query, .paths = {}},
               [&](std::size_t, unsigned, storage::CursorPointer documents) {
                 std::uint64_t in_split = 0;
                 mr::read_all(
                     *documents, [&](const columns::Rows& rows) { in_split += rows.numbers.size(); },
                     [&](bson::View) { ++in_split; });
                 matches += in_split;
               });
  return matches;
}

void distinct(const Context& context, const storage::Namespace& name, std::string_view path, const FindRequest& request,
              bson::Builder& values) {
  if (const auto copy = stand_in_for(context, name)) return distinct(copy->context(), name, path, request, values);
  refresh(context, name);
  const std::shared_ptr<const storage::Reader> reader = context.reader();
  const CompiledFind compiled(context, *reader, name, request);
  if (path.contains('\0')) fail(ErrorCode{31032}, "the key of distinct cannot hold a NUL");
  const query::Path field(path);
  // Of equal values, the one from the earliest split stays.
  std::unordered_map<std::string, std::pair<std::size_t, bson::OwnedValue>> found;
  std::size_t size = 0;
  std::mutex mutex;
  const auto keep = [&](const std::string& key, std::size_t split, bson::ValueView value) {
    const std::lock_guard lock(mutex);
    const auto [entry, is_new] = found.try_emplace(key);
    if (is_new || split < entry->second.first) entry->second = {split, bson::OwnedValue(value)};
    if (is_new && (size += value.payload().size() + 8) > bson::max_document_size)
      fail(ErrorCode{17217}, "distinct too big, 16mb cap");
  };
  std::vector<std::unordered_set<std::string>> seen(context.resources().threads);
  const auto read = [&](std::size_t split, unsigned worker, storage::CursorPointer documents) {
    Buffer encoded;
    std::string key;
    const auto add = [&](bson::ValueView value) {
      encoded.clear();
      compiled.constants.collation.append_key(encoded, value);
      if (seen[worker].insert(key = encoded.view()).second) keep(key, split, value);
    };
    const auto add_items = [&](bson::ValueView value, std::string_view /*position*/) {
      for (const bson::Element& item : value.is(bson::Type::Array) ? value.as_document() : bson::View())
        add(item.value);
      if (value && !value.is(bson::Type::Array)) add(value);
      return false;
    };
    mr::read_distinct(*documents, [&](bson::View document) {
      field.any(document, false, add_items);
      return true;
    });
  };
  mr::Input input{.collection = name, .query = compiled.query, .paths = {}};
  input.paths.add(path);
  if (is_pipeline_view(reader->find(name))) {
    read(0, 0, ViewRead(request).run(context, name));
  } else {
    read_matches(context, *reader, std::move(input), read);
  }
  std::vector<std::pair<std::string_view, bson::ValueView>> sorted;
  for (const auto& [key, entry] : found) sorted.emplace_back(key, entry.second.get());
  std::ranges::sort(sorted, {}, [](const auto& entry) { return entry.first; });
  for (const auto& [key, value] : sorted) values.push(value);
}

storage::CursorPointer detached(const Context& context, storage::CursorPointer documents) {
  return context.transaction != nullptr ? storage::spool(*documents, context.store().spill_folder())
                                        : std::move(documents);
}

storage::CursorPointer list_cursor(std::vector<bson::OwnedDocument> documents) {
  return storage::make_cursor(
      [documents = std::move(documents), next = std::size_t{0}](storage::Record& record) mutable {
        if (next == documents.size()) return false;
        record.value = documents[next++].view().bytes();
        return true;
      });
}

}  // namespace docfold::api
