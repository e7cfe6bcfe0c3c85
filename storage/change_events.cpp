#include "storage/change_events.h"

#include <algorithm>
#include <chrono>
#include <unordered_map>

#include "lib/bson/builder.h"

namespace docfold::storage {
namespace {

using bson::Builder;

/// Starts an event. An empty collection is left out.
bson::OwnedDocument make_event(std::string_view operation, std::string_view database, std::string_view collection,
                               FunctionRef<void(Builder&)> add_details) {
  const std::int64_t millis = std::chrono::system_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
  const std::int64_t timestamp = (millis / 1000) << 32 | millis % 1000;
  return bson::make_document([&](Builder& event) {
    event.add("operationType", operation);
    event.add("clusterTime", bson::ValueView(bson::Type::Timestamp, reinterpret_cast<const char*>(&timestamp)));
    event.add("wallTime", bson::Date{millis});
    event.add("ns", bson::document([&](Builder& name) {
                name.add("db", database);
                if (!collection.empty()) name.add("coll", collection);
              }));
    add_details(event);
  });
}

constexpr auto add_nothing = [](Builder& /*event*/) {};

bool has_plain_names(bson::ValueView value) {
  const auto is_plain = [](const bson::Element& field) { return !field.name.empty() && !field.name.contains('.'); };
  return value.is(bson::Type::Document) && std::ranges::all_of(value.as_document(), is_plain);
}

/// Goes into objects, as far as dotted paths can name their fields. An array that differs is given whole.
void list_differences(bson::View before, bson::View after, const std::string& prefix, Builder& updated,
                      Builder& removed) {
  std::unordered_map<std::string_view, bson::ValueView> unmatched;
  for (const auto& [name, value] : before) unmatched.emplace(name, value);
  for (const auto& [name, value] : after) {
    const auto old = unmatched.extract(name);
    if (old && old.mapped().identical(value)) continue;
    if (old && has_plain_names(old.mapped()) && has_plain_names(value)) {
      list_differences(old.mapped().as_document(), value.as_document(), prefix + std::string(name) + '.', updated,
                       removed);
    } else {
      updated.add(prefix + std::string(name), value);
    }
  }
  for (const bson::Element& field : before) {
    if (unmatched.contains(field.name)) removed.push(prefix + std::string(field.name));
  }
}

void describe_update(bson::View before, bson::View after, Builder& description) {
  Buffer removed_bytes;
  Builder removed(removed_bytes);
  description.add("updatedFields",
                  bson::document([&](Builder& updated) { list_differences(before, after, "", updated, removed); }));
  description.add("removedFields", removed.finish_array()).add("truncatedArrays", bson::array(add_nothing));
}

}  // namespace

bson::OwnedDocument document_event(const Namespace& name, std::optional<bson::View> before,
                                   std::optional<bson::View> after, bool is_replacement) {
  const std::string_view operation = !before ? "insert" : !after ? "delete" : is_replacement ? "replace" : "update";
  return make_event(operation, name.database, name.collection, [&](Builder& event) {
    event.add("documentKey", bson::document([&](Builder& key) { key.add((after ? after : before)->front()); }));
    if (operation == "update") {
      event.add("updateDescription", bson::document([&](Builder& out) { describe_update(*before, *after, out); }));
    } else if (after) {
      event.add("fullDocument", *after);
    }
  });
}

bson::OwnedDocument drop_event(const Namespace& name) {
  return make_event("drop", name.database, name.collection, add_nothing);
}

bson::OwnedDocument rename_event(const Namespace& from, const Namespace& to) {
  return make_event("rename", from.database, from.collection, [&](Builder& event) {
    event.add("to", bson::document([&](Builder& name) { name.add("db", to.database).add("coll", to.collection); }));
  });
}

bson::OwnedDocument drop_database_event(std::string_view database) {
  return make_event("dropDatabase", database, "", add_nothing);
}

bson::OwnedDocument rewrite_event(const Namespace& name) {
  return make_event(rewrite_operation, name.database, name.collection, add_nothing);
}

}  // namespace docfold::storage
