#include "api/commands/command.h"
#include "api/operations/collections.h"
#include "api/operations/design_documents.h"
#include "api/operations/indexes.h"
#include "api/operations/reads.h"
#include "api/operations/statistics.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"

namespace docfold::api {
namespace {

using bson::Builder;

void create(CommandCall& call) {
  if (call.options.flag("capped")) fail(ErrorCode::InvalidOptions, "capped collections are not supported");
  // mongorestore always spells out the index that every collection has.
  if (const bson::ValueView id_index = call.options.typed("idIndex", bson::Type::Document)) {
    if (!is_id_index(storage::Index(id_index.as_document())))
      fail(ErrorCode::BadValue, "idIndex must be on {{_id: 1}}");
  }
  if (const std::optional<storage::ViewDefinition> view = view_in_options(call.collection(), call.options)) {
    call.options.finish();
    define_view(call.context, call.collection(), *view);
    return;
  }
  auto options = storage::CollectionOptions::read(call.options, storage::CollectionOptions::Origin::User);
  call.options.finish();
  create_collection(call.context, call.collection(), std::move(options));
}

void create_view_command(CommandCall& call) {
  const std::string_view source = call.options.required_string("source");
  create_view(call.context, call.collection(), source, call.options.rest());
}

void create_design_views_command(CommandCall& call) {
  call.options.required("design");
  const bson::View design = call.options.document("design");
  const std::vector<std::string> names =
      create_design_views(call.context, call.collection(), design, call.options.rest());
  call.reply.add("views", bson::array([&](Builder& list) {
                   for (const std::string& name : names) list.push(name);
                 }));
}

void drop(CommandCall& call) {
  call.options.finish();
  const storage::CollectionPointer dropped = drop_collection(call.context, call.collection());
  if (!dropped) fail(ErrorCode::NamespaceNotFound, "ns not found");
  call.reply.add("nIndexesWas", list_indexes(*dropped).size()).add("ns", dropped->name.to_string());
}

void drop_database_command(CommandCall& call) {
  call.options.finish();
  drop_database(call.context, call.database);
  call.reply.add("dropped", call.database);
}

void rename(CommandCall& call) {
  const auto from = storage::Namespace::parse(call.options.required_string(call.subject.name));
  const auto to = storage::Namespace::parse(call.options.required_string("to"));
  const bool drop_target = call.options.flag("dropTarget");
  call.options.finish();
  rename_collection(call.context, from, to, drop_target);
}

void list_collections_command(CommandCall& call) {
  const query::Filter filter(call.options.document("filter"));
  const bool names_only = call.options.flag("nameOnly");
  call.options.accept({"cursor", "authorizedCollections"});
  call.options.finish();
  std::vector<bson::OwnedDocument> entries;
  for (const storage::CollectionPointer& collection : list_collections(*call.context.reader(), call.database)) {
    bson::OwnedDocument entry = bson::make_document([&](Builder& out) {
      out.add("name", collection->name.collection).add("type", collection->is_view() ? "view" : "collection");
      if (names_only) return;
      out.add("options", collection_options(*collection).view());
      out.add("info", bson::document([&](Builder& info) { info.add("readOnly", collection->is_view()); }));
      if (!collection->is_view()) out.add("idIndex", list_indexes(*collection).front().view());
    });
    if (filter.matches(entry)) entries.push_back(std::move(entry));
  }
  call.context.instance.cursors.open(call.reply, fmt::format("{}.$cmd.listCollections", call.database),
                                     list_cursor(std::move(entries)), UINT64_MAX);
}

void list_databases(CommandCall& call) {
  const query::Filter filter(call.options.document("filter"));
  call.options.accept({"nameOnly", "authorizedDatabases"});
  call.options.finish();
  const storage::Snapshot snapshot(call.context.store());
  std::map<std::string_view, double> sizes;
  for (const storage::CollectionPointer& collection : snapshot.catalog().list()) {
    for (const storage::RangeId range : collection->ranges())
      sizes[collection->name.database] += static_cast<double>(snapshot.estimate_size(range));
  }
  double total = 0;
  call.reply.add("databases", bson::array([&](Builder& list) {
                   for (const auto& entry : sizes) {
                     const bson::OwnedDocument database = bson::make_document([&](Builder& out) {
                       out.add("name", entry.first).add("sizeOnDisk", entry.second).add("empty", false);
                     });
                     if (!filter.matches(database)) continue;
                     list.push(database.view());
                     total += entry.second;
                   }
                 }));
  call.reply.add("totalSize", total);
}

void collection_stats(CommandCall& call) {
  call.reply.add("ns", call.collection().to_string());
  describe_collection(call.context, call.collection(), call.options, call.reply);
}

void database_stats(CommandCall& call) { describe_database(call.context, call.database, call.options, call.reply); }

void create_indexes_command(CommandCall& call) {
  std::vector<bson::View> indexes;
  for (const bson::Element& entry : call.options.array("indexes")) {
    if (!entry.value.is(bson::Type::Document)) fail(ErrorCode::TypeMismatch, "each index must be an object");
    indexes.emplace_back(entry.value.as_document());
  }
  call.options.accept({"ignoreUnknownIndexOptions"});  // mongorestore allows that, but we refuse them all the same
  if (indexes.empty()) fail(ErrorCode::BadValue, "Must specify at least one index to create");
  call.options.finish();
  const IndexChange change = create_indexes(call.context, call.collection(), indexes);
  if (change.before != change.after || change.created_collection)
    call.reply.add("createdCollectionAutomatically", change.created_collection);
  call.reply.add("numIndexesBefore", change.before).add("numIndexesAfter", change.after);
  if (change.before == change.after) call.reply.add("note", "all indexes already exist");
}

void drop_indexes_command(CommandCall& call) {
  const bson::ValueView which = call.options.required("index");
  call.options.finish();
  call.reply.add("nIndexesWas", drop_indexes(call.context, call.collection(), which).before);
  if (which.is(bson::Type::String) && which.as_string() == "*")
    call.reply.add("msg", "non-_id indexes dropped for collection");
}

void list_indexes_command(CommandCall& call) {
  call.options.accept({"cursor"});
  call.options.finish();
  const storage::CollectionPointer collection = call.context.reader()->require(call.collection());
  call.context.instance.cursors.open(call.reply, collection->name.to_string(), list_cursor(list_indexes(*collection)),
                                     UINT64_MAX);
}

constexpr Command commands[] = {
    {"create", create},
    {"createMapReduceView", create_view_command},
    {"createDesignViews", create_design_views_command},
    {"collMod", [](CommandCall& call) { modify_collection(call.context, call.collection(), call.options); }},
    {"drop", drop},
    {"dropDatabase", drop_database_command},
    {"renameCollection", rename},
    {"listCollections", list_collections_command},
    {"listDatabases", list_databases},
    {"createIndexes", create_indexes_command},
    {"dropIndexes", drop_indexes_command},
    {"listIndexes", list_indexes_command},
    {"collStats", collection_stats},
    {"dbStats", database_stats},
};

}  // namespace

std::span<const Command> catalog_commands() { return commands; }

}  // namespace docfold::api
