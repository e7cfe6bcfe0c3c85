#include "api/operations/collections.h"
#include "api/operations/explain.h"
#include "api/operations/indexes.h"
#include "api/operations/view_changes.h"
#include "api/operations/view_rows.h"
#include "api/operations/views.h"
#include "api/operations/writes.h"
#include "api/public/handle.h"
#include "lib/base/fail.h"
#include "storage/document_writer.h"

namespace docfold {
namespace {

bson::View filter_of(const Document& filter) { return Access::instruction(filter, "the filter"); }

api::FindRequest request_for(const Document& filter, const FindOptions& options) {
  return {filter_of(filter),
          Access::instruction(options.sort, "the sort"),
          Access::instruction(options.projection, "the projection"),
          options.skip,
          options.limit,
          {},
          Access::instruction(options.collation, "the collation")};
}

bool has_operators(const Value& update) {
  return update.type() == Type::Array ||
         (update.type() == Type::Document && Access::view(update).as_document().front().name.starts_with('$'));
}

/// Keeps what the request borrows.
class UpdateCall {
 public:
  UpdateCall(const Document& filter, const Value& update, const UpdateOptions& options, bool replaces)
      : array_filters_(options.array_filters) {
    request.target.filter = filter_of(filter);
    request.update = replaces ? Access::view(update) : Access::instruction(update, "the update");
    request.array_filters = Access::instruction(array_filters_, "the list of array filters").as_document();
    request.target.collation = Access::instruction(options.collation, "the collation");
    request.upsert = options.upsert;
    if (has_operators(update) == replaces) {
      fail(ErrorCode::FailedToParse, "{}",
           replaces ? "a replacement cannot hold update operators"
                    : "an update needs operators such as $set; to replace a document, use replace_one");
    }
  }

  UpdateResult run(const api::Context& context, const storage::Namespace& name, bool many) {
    request.many = many;
    api::UpdateOutcome result;
    context.write({name}, [&](storage::WriteTransaction& transaction) {
      result = api::update(context, transaction, name, request);
    });
    return {result.matched, result.modified, Access::value(result.upserted_id.get())};
  }

  api::UpdateRequest request = {};

 private:
  Value array_filters_;
};

std::uint64_t remove(const api::Context& context, const storage::Namespace& name, const Document& filter, bool many) {
  std::uint64_t deleted = 0;
  context.write({name}, [&](storage::WriteTransaction& transaction) {
    deleted = api::remove(context, transaction, name, {filter_of(filter)}, many);
  });
  return deleted;
}

Array insert(const api::Context& context, const storage::Namespace& name, std::span<const Document> documents) {
  Array ids;
  ids.reserve(documents.size());
  context.write({name}, [&](storage::WriteTransaction& transaction) {
    const bson::ObjectIds fresh(documents.size());
    Arena prepared;
    Buffer scratch;
    std::vector<storage::DocumentWriter::Edit> edits;
    for (const Document& given : documents) {
      const bson::View document = storage::prepare(Access::view(given), scratch, [&] { return fresh[edits.size()]; });
      edits.push_back({std::nullopt, document.bytes().data() == scratch.data()
                                         ? bson::View(prepared.copy(document.bytes()).data())
                                         : document});
      ids.push_back(Access::value(document.front().value));
    }
    storage::DocumentWriter(transaction, name).apply_all(edits);
  });
  return ids;
}

std::optional<Document> to_public(const std::optional<bson::OwnedDocument>& document) {
  return document ? std::optional(Access::document(*document)) : std::nullopt;
}

}  // namespace

Collection::Collection(const std::shared_ptr<const detail::Handle>& handle, std::string_view name)
    : target_(std::make_shared<detail::CollectionHandle>(detail::CollectionHandle{handle, {handle->database, name}})) {}

const std::string& Collection::name() const { return target().name.collection; }

const detail::CollectionHandle& Collection::target() const { return detail::require_handle(target_); }

Value Collection::insert_one(const Document& document) const {
  return insert(target().context(), target().name, {&document, 1}).front();
}
Array Collection::insert_many(const std::vector<Document>& documents) const {
  return insert(target().context(), target().name, documents);
}

Cursor Collection::find(const Document& filter, const FindOptions& options) const {
  return Cursor(target().results(api::find(target().context(), target().name, request_for(filter, options))));
}

std::optional<Document> Collection::find_one(const Document& filter, const FindOptions& options) const {
  return to_public(api::find_one(target().context(), target().name, request_for(filter, options)));
}

std::uint64_t Collection::count(const Document& filter) const {
  return api::count(target().context(), target().name, {filter_of(filter)});
}

Array Collection::distinct(std::string_view path, const Document& filter) const {
  const auto fill = [&](bson::Builder& values) {
    api::distinct(target().context(), target().name, path, {filter_of(filter)}, values);
  };
  return Access::value(bson::make_value(bson::array(fill)).get()).as_array();
}

Document Collection::explain(const Document& filter, const FindOptions& options) const {
  const api::Context context = target().context();
  api::refresh(context, target().name);
  const auto first = api::first_query(context, target().name, request_for(filter, options));
  return Access::document(bson::make_document(
      [&](bson::Builder& out) { api::explain(context, *context.reader(), first.first, first.second, true, out); }));
}

UpdateResult Collection::update_one(const Document& filter, const Value& update, const UpdateOptions& options) const {
  return UpdateCall(filter, update, options, false).run(target().context(), target().name, false);
}

UpdateResult Collection::update_many(const Document& filter, const Value& update, const UpdateOptions& options) const {
  return UpdateCall(filter, update, options, false).run(target().context(), target().name, true);
}

UpdateResult Collection::replace_one(const Document& filter, const Document& replacement,
                                     const UpdateOptions& options) const {
  return UpdateCall(filter, replacement, options, true).run(target().context(), target().name, false);
}

std::optional<Document> Collection::find_one_and_update(const Document& filter, const Value& update,
                                                        const UpdateOptions& options, const Document& sort) const {
  UpdateCall call(filter, update, options, false);
  call.request.target.sort = Access::instruction(sort, "the sort");
  api::UpdateOutcome result;
  return to_public(api::find_and_modify(target().context(), target().name, call.request, true, result));
}

std::uint64_t Collection::delete_one(const Document& filter) const {
  return remove(target().context(), target().name, filter, false);
}
std::uint64_t Collection::delete_many(const Document& filter) const {
  return remove(target().context(), target().name, filter, true);
}

Cursor Collection::aggregate(const std::vector<Document>& pipeline) const {
  const Value stages = Array(pipeline.begin(), pipeline.end());
  return Cursor(target().results(api::aggregate(target().context(), target().name.database, target().name.collection,
                                                {Access::instruction(stages, "the pipeline").as_document()})));
}

Cursor Collection::rows(const Document& options) const {
  bson::Options given("rows", Access::instruction(options, "the options"));
  return Cursor(target().results(api::view_rows(target().context(), target().name, given)));
}

Subscription Collection::subscribe(std::function<void(const ViewChange&)> callback) const {
  const auto forward = [callback = std::move(callback)](const api::ChangedKeys& keys) {
    ViewChange change{.keys = {}, .everything = !keys};
    for (const bson::OwnedValue& key : keys ? std::span(*keys) : std::span<const bson::OwnedValue>())
      change.keys.push_back(Access::value(key.get()));
    callback(change);
  };
  const detail::Handle& handle = *target().handle;
  return handle.keep(api::subscribe(*handle.instance, target().name, forward));
}

std::string Collection::create_index(const Document& keys, const Document& options) const {
  const Document specification = Document(options).set("key", keys);
  const bson::View index = Access::instruction(specification, "the index");
  api::create_indexes(target().context(), target().name, {&index, 1});
  return storage::Index(index).name;
}

void Collection::drop_index(std::string_view name) const {
  api::drop_indexes(target().context(), target().name, Access::view(Value(name)));
}

bool Collection::drop() const { return api::drop_collection(target().context(), target().name) != nullptr; }

void Collection::rename(std::string_view new_name, bool drop_target) const {
  api::rename_collection(target().context(), target().name, {target().name.database, new_name}, drop_target);
}

}  // namespace docfold
