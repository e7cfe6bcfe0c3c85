#include "api/operations/indexes.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"
#include "storage/bulk.h"
#include "storage/documents.h"

namespace docfold::api {
namespace {

using storage::id_index_name;
using storage::Index;
using storage::WriteTransaction;

constexpr std::size_t most_indexes = 64;

bool agree_in(const Index& a, const Index& b, std::initializer_list<std::string_view> options) {
  return std::ranges::all_of(
      options, [&](std::string_view option) { return bson::equal(a.specification[option], b.specification[option]); });
}

/// Whether `wanted` is `existing`. Throws Error if they clash.
bool is_duplicate(const Index& existing, const Index& wanted) {
  const bool same_keys = agree_in(existing, wanted, {"key"});
  const bool same_purpose =
      (existing.text && wanted.text) || agree_in(existing, wanted, {"key", "collation", "partialFilterExpression"});
  if (!same_purpose && existing.name != wanted.name) return false;
  if (!same_keys && existing.name == wanted.name)
    fail(ErrorCode::IndexKeySpecsConflict, "an index named {} already exists, on other fields", existing.name);
  if (!agree_in(existing, wanted,
                {"key", "name", "collation", "partialFilterExpression", "unique", "sparse", "expireAfterSeconds",
                 "weights", "default_language", "language_override"})) {
    fail(ErrorCode::IndexOptionsConflict, "the index {} already exists {}, with another name or other options",
         existing.name, existing.text ? "for text, which a collection can have only one of" : "on these fields");
  }
  return true;
}

std::size_t count_indexes(const storage::CollectionEntry& collection) { return list_indexes(collection).size(); }

/// Runs `change` in a transaction that may change the collection's indexes, which for a view is its upkeep.
void write_indexes(const Context& context, const storage::Namespace& name,
                   FunctionRef<void(WriteTransaction&)> change) {
  context.write({name}, [&](WriteTransaction& transaction) {
    if (const storage::CollectionPointer found = transaction.find(name); !found || !found->view)
      return change(transaction);
    WriteTransaction upkeep(context.store(), storage::Upkeep(), name, context.interrupt);
    change(upkeep);
    upkeep.commit();  // and the commit around it syncs
  });
}

IndexChange add_wanted(const Context& context, WriteTransaction& transaction, const storage::Namespace& name,
                       std::span<const bson::View> specifications) {
  storage::CollectionEntry collection = storage::existing_or_new(transaction, name);
  std::vector<Index> added;
  for (const bson::View specification : specifications) {
    Index wanted(specification, collection.options.collation);
    if (is_id_index(wanted)) {
      if (wanted.pattern.collation() != collection.options.collation)
        fail(ErrorCode::BadValue, "the _id index has the collation of its collection");
      continue;
    }
    if (wanted.name == id_index_name) fail(ErrorCode::BadValue, "The index name '_id_' is reserved for the _id index");
    if (collection.view && (wanted.unique || wanted.expire_after_seconds))
      fail(ErrorCode::CommandNotSupportedOnView, "{} is a view, whose indexes cannot be unique or expire",
           name.to_string());
    const auto is_it = [&](const Index& existing) { return is_duplicate(existing, wanted); };
    if (std::ranges::none_of(collection.indexes, is_it) && std::ranges::none_of(added, is_it))
      added.push_back(std::move(wanted));
  }
  const IndexChange change{!transaction.find(name), count_indexes(collection),
                           count_indexes(collection) + added.size()};
  if (change.after > most_indexes)
    fail(ErrorCode::CannotCreateIndex, "a collection can have at most {} indexes", most_indexes);
  const bool expires =
      std::ranges::any_of(added, [](const Index& index) { return index.expire_after_seconds.has_value(); });
  if (expires) context.instance.start_expiring();  // first, since starting a thread can fail
  if (change.created_collection || !added.empty())
    storage::add_indexes(transaction, std::move(collection), std::move(added), context.resources());
  return change;
}

}  // namespace

bool is_id_index(const Index& index) {
  if (index.pattern.fields().size() != 1 || index.pattern.fields()[0].path.dotted() != "_id") return false;
  if (index.pattern.fields()[0].descending)
    fail(ErrorCode::BadValue, "The field 'key' for an _id index must be {{_id: 1}}");
  if (index.unique || index.sparse || index.hidden || index.expire_after_seconds || !index.filter.matches_all())
    fail(ErrorCode::InvalidIndexSpecificationOption, "the _id index takes no options");
  return true;
}

IndexChange create_indexes(const Context& context, const storage::Namespace& name,
                           std::span<const bson::View> specifications) {
  context.refuse_in_transaction("createIndexes");
  IndexChange change;
  write_indexes(context, name, [&](WriteTransaction& transaction) {
    change = add_wanted(context, transaction, name, specifications);
  });
  return change;
}

IndexChange drop_indexes(const Context& context, const storage::Namespace& name, bson::ValueView which) {
  context.refuse_in_transaction("dropIndexes");
  IndexChange change;
  write_indexes(context, name, [&](WriteTransaction& transaction) {
    storage::CollectionEntry collection = *transaction.require(name);
    change.before = count_indexes(collection);
    const bool all = which.is(bson::Type::String) && which.as_string() == "*";
    const std::optional<std::string> chosen = find_index(collection, which);
    if (!all && !chosen) fail(ErrorCode::IndexNotFound, "index not found: {}", bson::describe(which));
    if (chosen == id_index_name) fail(ErrorCode::InvalidOptions, "cannot drop _id index");
    std::erase_if(collection.indexes,
                  [&](const Index& index) { return all ? index.name != id_index_name : index.name == chosen; });
    change.after = count_indexes(collection);
    transaction.define(std::move(collection));
  });
  return change;
}

void modify_index(const Context& context, storage::CollectionEntry& collection, bson::View change) {
  bson::Options options("the index of collMod", change);
  const bson::ValueView which = options.value("name") ? options.value("name") : options.required("keyPattern");
  const bson::OwnedDocument settings = options.rest();
  options.accept({"hidden", "expireAfterSeconds"});
  options.finish();
  const std::optional<std::string> name = find_index(collection, which);
  if (!name || name == id_index_name)
    fail(ErrorCode::IndexNotFound, "there is no index {} that can be changed", bson::describe(which));
  Index& index = *std::ranges::find(collection.indexes, *name, &Index::name);
  Buffer specification;
  const Index changed(storage::overlay(index.specification, settings, specification));
  if (changed.expire_after_seconds) context.instance.start_expiring();
  index.specification = changed.specification;
  index.hidden = changed.hidden;
  index.expire_after_seconds = changed.expire_after_seconds;
}

void rebuild_stale_indexes(const Context& context) {
  for (const storage::CollectionPointer& collection : context.reader()->catalog().list()) {
    for (const Index& stale : collection->indexes) {
      if (!stale.is_stale() || stale.pattern.collation().version().empty()) continue;
      try {
        write_indexes(context, collection->name, [&](WriteTransaction& transaction) {
          storage::CollectionEntry others = *transaction.require(collection->name);
          std::erase_if(others.indexes, [&](const Index& index) { return index.name == stale.name; });
          storage::add_indexes(transaction, std::move(others), {stale}, context.resources());
        });
      } catch (const Error&) {
        // The disk is full, or two unique keys have become equal. Reads pass the index over, and writes name it.
      }
    }
  }
}

std::vector<bson::OwnedDocument> list_indexes(const storage::CollectionEntry& collection) {
  std::vector<bson::OwnedDocument> list = {bson::make_document([&](bson::Builder& id_index) {
    id_index.add("v", 2).add("key", bson::document([](bson::Builder& key) { key.add("_id", 1); }));
    id_index.add("name", id_index_name).add("ns", collection.name.to_string());
    if (!collection.options.collation.is_simple()) id_index.add("collation", collection.options.collation.options());
  })};
  for (const Index& index : collection.indexes) {
    if (index.name == id_index_name) continue;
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
  std::optional<std::string> found;
  for (const bson::OwnedDocument& index : list_indexes(collection)) {
    if (!bson::equal(index[which.is(bson::Type::String) ? "name" : "key"], which)) continue;
    if (found) fail(ErrorCode{181}, "more than one index is on {}; give its name", bson::describe(which));
    found = index["name"].as_string();
  }
  return found;
}

}  // namespace docfold::api
