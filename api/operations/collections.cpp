#include "api/operations/collections.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "storage/bulk.h"
#include "storage/change_events.h"

namespace docfold::api {
namespace {

using storage::Index;
using storage::WriteTransaction;

constexpr std::size_t most_indexes = 64;

bool same_options(const Index& a, const Index& b) {
  return a.unique == b.unique && a.sparse == b.sparse && a.expire_after_seconds == b.expire_after_seconds &&
         bson::equal(a.filter.specification().value(), b.filter.specification().value());
}

/// Whether `wanted` is `existing`. Throws Error if they clash.
bool is_duplicate(const Index& existing, const Index& wanted) {
  const bool same_keys = bson::equal(existing.specification["key"], wanted.specification["key"]);
  if (!same_keys && existing.name != wanted.name) return false;
  if (!same_keys)
    fail(ErrorCode::IndexKeySpecsConflict, "an index named {} already exists, on other fields", existing.name);
  if (existing.name != wanted.name || !same_options(existing, wanted)) {
    fail(ErrorCode::IndexOptionsConflict,
         "the index {} already exists on these fields, with another name or other options", existing.name);
  }
  return true;
}

void drop(WriteTransaction& transaction, const storage::Namespace& name) {
  transaction.drop(name);
  transaction.describe([&] { return storage::drop_event(name); });
}

}  // namespace

void create_collection(const Context& context, const storage::Namespace& name) {
  context.write({name}, [&](WriteTransaction& transaction) {
    if (transaction.find(name)) fail(ErrorCode::NamespaceExists, "a collection '{}' already exists", name.to_string());
    transaction.define({name, context.store().new_range()});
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

bool is_id_index(const Index& index) {
  if (index.pattern.fields().size() != 1 || index.pattern.fields()[0].path.dotted() != "_id") return false;
  if (index.pattern.fields()[0].descending)
    fail(ErrorCode::BadValue, "The field 'key' for an _id index must be {{_id: 1}}");
  if (index.unique || index.sparse || index.expire_after_seconds || !index.filter.matches_all())
    fail(ErrorCode::InvalidIndexSpecificationOption, "the _id index takes no options");
  return true;
}

IndexChange create_indexes(const Context& context, const storage::Namespace& name, std::vector<Index> indexes) {
  context.refuse_in_transaction("createIndexes");
  WriteTransaction transaction(context.store(), {name}, context.interrupt);
  storage::CollectionEntry collection = storage::existing_or_new(transaction, name);
  std::vector<Index> added;
  for (Index& wanted : indexes) {
    if (is_id_index(wanted)) continue;
    if (wanted.name == "_id_") fail(ErrorCode::BadValue, "The index name '_id_' is reserved for the _id index");
    const auto is_it = [&](const Index& existing) { return is_duplicate(existing, wanted); };
    if (std::ranges::none_of(collection.indexes, is_it) && std::ranges::none_of(added, is_it))
      added.push_back(std::move(wanted));
  }
  const IndexChange change{!transaction.find(name), collection.indexes.size() + 1,
                           collection.indexes.size() + added.size() + 1};
  if (change.after > most_indexes)
    fail(ErrorCode::CannotCreateIndex, "a collection can have at most {} indexes", most_indexes);
  const bool expires =
      std::ranges::any_of(added, [](const Index& index) { return index.expire_after_seconds.has_value(); });
  if (expires) context.instance.start_expiring();  // first, since starting a thread can fail
  if (change.created_collection || !added.empty())
    storage::add_indexes(transaction, std::move(collection), std::move(added), context.resources());
  transaction.commit();
  return change;
}

IndexChange drop_indexes(const Context& context, const storage::Namespace& name, bson::ValueView which) {
  context.refuse_in_transaction("dropIndexes");
  IndexChange change;
  context.write({name}, [&](WriteTransaction& transaction) {
    storage::CollectionEntry collection = *transaction.require(name);
    change.before += collection.indexes.size();
    const bool all = which.is(bson::Type::String) && which.as_string() == "*";
    const std::optional<std::string> chosen = find_index(collection, which);
    if (!all && !chosen) fail(ErrorCode::IndexNotFound, "index not found: {}", bson::describe(which));
    if (chosen == "_id_") fail(ErrorCode::InvalidOptions, "cannot drop _id index");
    std::erase_if(collection.indexes, [&](const Index& index) { return all || index.name == chosen; });
    change.after += collection.indexes.size();
    transaction.define(std::move(collection));
  });
  return change;
}

std::vector<bson::OwnedDocument> list_indexes(const storage::CollectionEntry& collection) {
  std::vector<bson::OwnedDocument> list = {bson::make_document([&](bson::Builder& id_index) {
    id_index.add("v", 2).add("key", bson::document([](bson::Builder& key) { key.add("_id", 1); }));
    id_index.add("name", "_id_").add("ns", collection.name.to_string());
  })};
  for (const Index& index : collection.indexes) {
    list.push_back(bson::make_document([&](bson::Builder& out) {
      for (const bson::Element& field : index.specification.view()) {
        out.add(field);
        if (field.name == "name") out.add("ns", collection.name.to_string());
      }
    }));
  }
  return list;
}

std::optional<std::string> find_index(const storage::CollectionEntry& collection, bson::ValueView which) {
  for (const bson::OwnedDocument& index : list_indexes(collection)) {
    if (bson::equal(index[which.is(bson::Type::String) ? "name" : "key"], which))
      return std::string(index["name"].as_string());
  }
  return std::nullopt;
}

}  // namespace docfold::api
