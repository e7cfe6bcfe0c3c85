#include "api/operations/reads.h"

#include "api/operations/collections.h"
#include "lib/base/fail.h"
#include "lib/bson/validate.h"

namespace docfold::api {

storage::Query make_query(const Context& context, const storage::Reader& reader, const storage::Namespace& name,
                          const FindRequest& request) {
  storage::Query query{context.filter(reader, name, request.filter), query::KeyPattern::for_sort(request.sort),
                       request.skip, request.limit};
  const storage::CollectionPointer collection = request.hint ? reader.find(name) : nullptr;
  if (!collection || (request.hint.is(bson::Type::Document) && request.hint.as_document().empty())) return query;
  const bool natural = request.hint.is(bson::Type::Document) && request.hint.as_document()["$natural"];
  if (natural && query.sort.empty()) query.sort = query::KeyPattern::for_sort(request.hint.as_document());
  query.hint = natural ? "_id_" : find_index(*collection, request.hint).value_or("");
  return query;
}

storage::CursorPointer find(const Context& context, const storage::Namespace& name, const FindRequest& request) {
  struct Found {
    std::shared_ptr<const storage::Reader> reader;
    storage::CursorPointer documents = {};
  } found{context.reader()};
  if (!request.projection.empty()) fail(ErrorCode::BadValue, "projection is not supported");
  found.documents = storage::run_query(*found.reader, found.reader->find(name),
                                       make_query(context, *found.reader, name, request), context.interrupt);
  return storage::make_cursor([found = std::move(found)](storage::Record& record) {
    return found.documents->next() && (record = found.documents->record(), true);
  });
}

std::uint64_t count(const Context& context, const storage::Namespace& name, const FindRequest& request) {
  const std::shared_ptr<const storage::Reader> reader = context.reader();
  const storage::CollectionPointer collection = reader->find(name);
  const storage::Query query = make_query(context, *reader, name, request);
  if (collection && query.filter.matches_all() && !query.hint) {
    const std::uint64_t stored = reader->count(*collection);
    return std::min(stored - std::min(stored, query.skip), query.limit.value_or(stored));
  }
  std::uint64_t matches = 0;
  for (const storage::CursorPointer cursor = storage::run_query(*reader, collection, query, context.interrupt);
       cursor->next();)
    ++matches;
  return matches;
}

void distinct(const Context& context, const storage::Namespace& name, std::string_view path, bson::View filter,
              bson::Builder& values) {
  const query::Path field(path);
  std::map<std::string, bson::OwnedValue, std::less<>> found;
  std::size_t size = 0;
  Buffer key;
  const auto add = [&](bson::Value value) {
    key.clear();
    bson::append_key(key, value);
    if (found.contains(key.view())) return;
    found.emplace(key.view(), value);
    if ((size += value.payload().size() + 8) > bson::max_document_size)
      fail(ErrorCode{17217}, "distinct too big, 16mb cap");
  };
  for (const storage::CursorPointer cursor = find(context, name, {.filter = filter}); cursor->next();) {
    field.any(cursor->document(), false, [&](bson::Value value, std::string_view /*position*/) {
      for (const bson::Element& item : value.is(bson::Type::Array) ? value.as_document() : bson::View())
        add(item.value);
      if (value && !value.is(bson::Type::Array)) add(value);
      return false;
    });
  }
  for (const auto& [encoded, value] : found) values.push(value.get());
}

storage::CursorPointer list_cursor(std::vector<bson::Document> documents) {
  return storage::make_cursor(
      [documents = std::move(documents), next = std::size_t{0}](storage::Record& record) mutable {
        return next < documents.size() && (record.value = documents[next++].view().bytes(), true);
      });
}

}  // namespace docfold::api
