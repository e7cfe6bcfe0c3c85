#include "api/operations/collections.h"

#include "api/operations/indexes.h"
#include "lib/base/fail.h"
#include "mr/pipeline/pipeline.h"
#include "storage/change_events.h"

namespace docfold::api {
namespace {

using storage::WriteTransaction;

/// As in MongoDB.
constexpr int deepest_view = 20;

void check_depth(const storage::Reader& reader, const storage::Namespace& name, const storage::CollectionEntry& view,
                 int depth) {
  if (depth > deepest_view) fail(ErrorCode{165}, "views can be stacked at most {} deep", deepest_view);
  for (const std::string_view source : sources_of(view)) {
    if (source == name.collection) fail(ErrorCode{93}, "the view {} would read from itself", name.to_string());
    if (const storage::CollectionPointer next = reader.find({name.database, source}); next && next->is_view())
      check_depth(reader, name, *next, depth + 1);
  }
}

void check_pipeline_view(const Context& context, const WriteTransaction& transaction,
                         const storage::CollectionEntry& view) {
  context.refuse_in_transaction("a view");
  check_view(transaction, view);
  const storage::PipelineView& definition = view.options.pipeline_view.value();
  if (mr::pipeline::writes(definition.stages)) fail(ErrorCode{167}, "a view cannot have $out or $merge");
  const storage::CollectionPointer source = transaction.find({view.name.database, definition.source});
  if (source && source->options.pipeline_view && source->options.collation != view.options.collation)
    fail(ErrorCode{167}, "a view on the view {} must have the same collation", definition.source);
  mr::pipeline::Environment environment{context.reader(), view.name.database, context.resources()};
  query::Constants constants = context.constants();
  constants.collation = view.options.collation;
  mr::pipeline::leading_query(
      environment, {storage::Namespace(view.name.database, definition.source), definition.stages, constants});
}

void drop(WriteTransaction& transaction, const storage::Namespace& name) {
  transaction.drop(name);
  transaction.describe([&] { return storage::drop_event(name); });
}

}  // namespace

std::vector<std::string_view> sources_of(const storage::CollectionEntry& collection) {
  if (collection.view) return {collection.view->source.collection};
  const std::optional<storage::PipelineView>& view = collection.options.pipeline_view;
  if (!view) return {};
  std::vector<std::string_view> sources = mr::pipeline::looked_up(view->stages);
  sources.push_back(view->source);
  return sources;
}

void check_view(const storage::Reader& reader, const storage::CollectionEntry& view) {
  if (view.name.collection.starts_with("system."))
    fail(ErrorCode::InvalidNamespace, "a view's name cannot start with 'system.'");
  check_depth(reader, view.name, view, 1);
}

// A view takes every lock, so that no two can close a cycle.
void create_collection(const Context& context, const storage::Namespace& name, storage::CollectionOptions options) {
  storage::CollectionEntry collection = storage::CollectionEntry::with_options(name, std::move(options));
  context.write(collection.is_view() ? std::vector<storage::Namespace>() : std::vector{name},
                [&](WriteTransaction& transaction) {
                  if (transaction.find(name))
                    fail(ErrorCode::NamespaceExists, "a collection '{}' already exists", name.to_string());
                  if (collection.is_view()) check_pipeline_view(context, transaction, collection);
                  collection.id = context.store().new_range();
                  for (storage::Index& index : collection.indexes) index.id = context.store().new_range();
                  transaction.define(std::move(collection));
                });
}

void modify_collection(const Context& context, const storage::Namespace& name, bson::Options& changes) {
  context.refuse_in_transaction("collMod");
  context.write({}, [&](WriteTransaction& transaction) {
    storage::CollectionEntry collection = *transaction.require(name);
    if (std::optional<storage::PipelineView>& view = collection.options.pipeline_view) {
      if (const auto source = changes.string("viewOn")) view->source = *source;
      if (changes.value("pipeline")) view->stages = bson::OwnedDocument(changes.array("pipeline"));
      check_pipeline_view(context, transaction, collection);
      transaction.drop(name);
    } else {
      collection.options.validator.read(changes, collection.options.collation);
      collection.options.validator.verify();
      if (changes.value("index")) modify_index(context, collection, changes.document("index"));
    }
    changes.finish();
    transaction.define(std::move(collection));
  });
}

storage::CollectionPointer drop_collection(const Context& context, const storage::Namespace& name) {
  context.refuse_in_transaction("drop");
  storage::CollectionPointer dropped;
  context.write({name}, [&](WriteTransaction& transaction) {
    dropped = transaction.find(name);
    if (dropped) drop(transaction, name);
  });
  return dropped;
}

void drop_database(const Context& context, std::string_view database) {
  context.refuse_in_transaction("dropDatabase");
  context.write({}, [&](WriteTransaction& transaction) {
    for (const storage::CollectionPointer& collection : list_collections(transaction, database))
      drop(transaction, collection->name);
    transaction.describe([&] { return storage::drop_database_event(database); });
  });
}

void rename_collection(const Context& context, const storage::Namespace& from, const storage::Namespace& to,
                       bool drop_target) {
  context.refuse_in_transaction("renameCollection");
  context.write({from, to}, [&](WriteTransaction& transaction) {
    transaction.find_writable(from);
    storage::CollectionEntry moved = *transaction.require(from);
    // Under another name, its changes may go unrecorded.
    if (!moved.has_columns()) transaction.journal(moved.id).break_off();
    if (transaction.find(to) && !drop_target) fail(ErrorCode::NamespaceExists, "target namespace exists");
    if (from == to) fail(ErrorCode::IllegalOperation, "Can't rename a collection to itself");
    moved.name = to;
    moved.temporary = false;
    transaction.drop(from);
    transaction.define(std::move(moved));
    transaction.announce(storage::Announcement::Kind::Reset, to);
    transaction.describe([&] { return storage::rename_event(from, to); });
  });
}

std::vector<storage::CollectionPointer> list_collections(const storage::Reader& reader, std::string_view database) {
  std::vector<storage::CollectionPointer> found;
  for (const storage::CollectionPointer& collection : reader.catalog().list()) {
    if (collection->name.database == database) found.push_back(collection);
  }
  return found;
}

void refuse_pipeline_view(const storage::Reader& reader, const storage::Namespace& name, std::string_view operation) {
  if (const storage::CollectionPointer found = reader.find(name); found && found->options.pipeline_view)
    fail(ErrorCode::CommandNotSupportedOnView, "{} does not support {}, which is a view on a pipeline", operation,
         name.to_string());
}

}  // namespace docfold::api
