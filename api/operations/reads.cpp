#include "api/operations/reads.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "api/operations/collections.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"
#include "mr/pipeline/pipeline.h"
#include "mr/scan/dispatch.h"
#include "storage/cursors.h"

namespace docfold::api {
namespace {

constexpr std::uint64_t fewest_for_threads = 10'000;

/// A transaction goes on changing, and may end, so what it finds is read at once.
storage::CursorPointer detached(const Context& context, storage::CursorPointer documents) {
  return context.transaction != nullptr ? storage::spool(*documents, context.store().spill_folder())
                                        : std::move(documents);
}

/// The value in a request that is only `{_id: value}`, if equality with it is a plain lookup.
bson::Value plain_id(const FindRequest& request) {
  const auto [name, value] = request.filter.front();
  const bool plain = name == "_id" && !value.is_container() && !value.is_nullish() && !value.is(bson::Type::Regex) &&
                     request.filter.count() == 1;
  return plain && request.sort.empty() && request.projection.empty() && request.skip == 0 && !request.hint
             ? value
             : bson::Value();
}

/// Passes the matches to `read` as `mr::dispatch` does. Only a scan of the whole collection is split.
void read_matches(const Context& context, const storage::Reader& reader, const storage::Namespace& name,
                  storage::Query query,
                  FunctionRef<void(std::size_t split, unsigned worker, storage::CursorPointer)> read) {
  const storage::CollectionPointer collection = reader.find(name);
  if (!collection) return;
  query = storage::without_costly_index(reader, *collection, std::move(query));
  const bool scans = context.transaction == nullptr && !query.limit && query.skip == 0 &&
                     reader.count(*collection) >= fewest_for_threads &&
                     storage::make_plan(*collection, query).reads_everything();
  if (!scans) return read(0, 0, storage::run_query(reader, collection, query, context.interrupt));
  mr::dispatch(mr::Splits::of_input(reader, {name, query}, context.resources()), read);
}

}  // namespace

storage::Query make_query(const Context& context, const storage::Reader& reader, const storage::Namespace& name,
                          const FindRequest& request) {
  storage::Query query{context.filter(reader, name, request.filter, request.constants),
                       query::KeyPattern::for_sort(request.sort), request.skip, request.limit};
  const storage::CollectionPointer collection = request.hint ? reader.find(name) : nullptr;
  if (!collection || (request.hint.is(bson::Type::Document) && request.hint.as_document().empty())) return query;
  const bool natural = request.hint.is(bson::Type::Document) && request.hint.as_document()["$natural"];
  if (natural && query.sort.empty()) query.sort = query::KeyPattern::for_sort(request.hint.as_document());
  query.hint = natural ? "_id_" : find_index(*collection, request.hint).value_or("");
  return query;
}

storage::CursorPointer find(const Context& context, const storage::Namespace& name, const FindRequest& request) {
  struct Borrowed {
    std::shared_ptr<const storage::Reader> reader;
    bson::Document projection;
  };
  refresh(context, name);
  const auto kept = std::make_shared<Borrowed>(Borrowed{context.reader(), bson::Document(request.projection)});
  const storage::Query query = make_query(context, *kept->reader, name, request);
  const auto projection = query::Projection::for_find(kept->projection, query.filter);
  return detached(
      context,
      storage::owning(kept, storage::project(projection, storage::run_query(*kept->reader, kept->reader->find(name),
                                                                            query, context.interrupt))));
}

std::optional<bson::Document> find_one(const Context& context, const storage::Namespace& name, FindRequest request) {
  if (const bson::Value id = plain_id(request); id && context.transaction == nullptr) {
    refresh(context, name);
    thread_local std::string bytes;
    return context.store().get_document(name, bson::key_of(id), bytes)
               ? std::optional(bson::Document(bson::View(bytes.data())))
               : std::nullopt;
  }
  request.limit = 1;
  const storage::CursorPointer cursor = find(context, name, request);
  return cursor->next() ? std::optional(bson::Document(cursor->document())) : std::nullopt;
}

storage::CursorPointer aggregate(const Context& context, const storage::Namespace& name, bson::View stages) {
  if (mr::pipeline::writes(stages)) context.refuse_in_transaction("a pipeline with $out or $merge");
  refresh(context, name);
  for (const std::string_view other : mr::pipeline::looked_up(stages)) refresh(context, {name.database, other});
  storage::Resources resources = context.resources();
  resources.memory_limit /= 2;  // one stage fills its memory while the one before is still read
  const std::shared_ptr<mr::pipeline::Environment> environment(
      new mr::pipeline::Environment{context.reader(), name.database, resources});
  return detached(context, mr::pipeline::run(environment, name, stages));
}

std::uint64_t count(const Context& context, const storage::Namespace& name, const FindRequest& request) {
  refresh(context, name);
  const std::shared_ptr<const storage::Reader> reader = context.reader();
  const storage::CollectionPointer collection = reader->find(name);
  const storage::Query query = make_query(context, *reader, name, request);
  if (collection && query.filter.matches_all() && !query.hint) {
    const std::uint64_t stored = reader->count(*collection);
    return std::min(stored - std::min(stored, query.skip), query.limit.value_or(stored));
  }
  std::atomic<std::uint64_t> matches = 0;
  read_matches(context, *reader, name, query, [&](std::size_t, unsigned, storage::CursorPointer documents) {
    std::uint64_t in_split = 0;
    while (documents->next()) ++in_split;
    matches += in_split;
  });
  return matches;
}

void distinct(const Context& context, const storage::Namespace& name, std::string_view path, bson::View filter,
              bson::Builder& values) {
  const query::Path field(path);
  // Of equal values, the one from the earliest split stays.
  std::unordered_map<std::string, std::pair<std::size_t, bson::OwnedValue>> found;
  std::size_t size = 0;
  std::mutex mutex;
  const auto keep = [&](const std::string& key, std::size_t split, bson::Value value) {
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
    const auto add = [&](bson::Value value) {
      encoded.clear();
      bson::append_key(encoded, value);
      if (seen[worker].insert(key = encoded.view()).second) keep(key, split, value);
    };
    const auto add_items = [&](bson::Value value, std::string_view /*position*/) {
      for (const bson::Element& item : value.is(bson::Type::Array) ? value.as_document() : bson::View())
        add(item.value);
      if (value && !value.is(bson::Type::Array)) add(value);
      return false;
    };
    while (documents->next()) field.any(documents->document(), false, add_items);
  };
  refresh(context, name);
  const std::shared_ptr<const storage::Reader> reader = context.reader();
  read_matches(context, *reader, name, make_query(context, *reader, name, {.filter = filter}), read);
  std::vector<std::pair<std::string_view, bson::Value>> sorted;
  for (const auto& [key, entry] : found) sorted.emplace_back(key, entry.second.get());
  std::ranges::sort(sorted, {}, [](const auto& entry) { return entry.first; });
  for (const auto& [key, value] : sorted) values.push(value);
}

storage::CursorPointer list_cursor(std::vector<bson::Document> documents) {
  return storage::make_cursor(
      [documents = std::move(documents), next = std::size_t{0}](storage::Record& record) mutable {
        if (next == documents.size()) return false;
        record.value = documents[next++].view().bytes();
        return true;
      });
}

}  // namespace docfold::api
