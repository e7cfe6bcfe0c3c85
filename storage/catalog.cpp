#include "storage/catalog.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/builder.h"
#include "lib/bson/options.h"
#include "lib/bson/validate.h"

namespace docfold::storage {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t longest_database_name = 63;
constexpr std::size_t longest_namespace = 255;
constexpr std::size_t largest_page = 128;

std::int64_t stored(RangeId id) { return static_cast<std::int64_t>(id); }

}  // namespace

void check_database_name(std::string_view name) {
  if (name.empty() || name.size() > longest_database_name ||
      name.find_first_of("/\\. \"$\0"sv) != std::string_view::npos || !is_utf8(name)) {
    fail(ErrorCode::InvalidNamespace, "invalid database name '{}': use 1 to {} bytes, without spaces or any of /\\.\"$",
         abbreviate(name), longest_database_name);
  }
}

Namespace::Namespace(std::string_view database_name, std::string_view collection_name)
    : database(database_name), collection(collection_name) {
  check_database_name(database);
  if (collection.empty() || collection.starts_with('.') || collection.find_first_of("$\0"sv) != std::string::npos ||
      database.size() + 1 + collection.size() > longest_namespace || !is_utf8(collection)) {
    fail(ErrorCode::InvalidNamespace,
         "invalid collection name '{}': it must not be empty, start with a dot or hold $, and with the database's name "
         "it takes at most {} bytes",
         abbreviate(collection), longest_namespace);
  }
}

Namespace Namespace::parse(std::string_view dotted) {
  const std::size_t dot = dotted.find('.');
  return {dotted.substr(0, dot), dot == std::string_view::npos ? "" : dotted.substr(dot + 1)};
}

CollectionEntry CollectionEntry::with_options(Namespace name, CollectionOptions options) {
  CollectionEntry collection{.name = std::move(name), .options = std::move(options)};
  if (collection.options.collation.is_simple() || collection.is_view()) return collection;
  const bson::OwnedDocument on_id = bson::make_document([](bson::Builder& out) {
    out.add("key", bson::document([](bson::Builder& key) { key.add("_id", 1); }))
        .add("name", id_index_name)
        .add("unique", true);
  });
  collection.indexes.emplace_back(on_id, collection.options.collation);
  return collection;
}

const Index* CollectionEntry::text_index() const {
  const auto found = std::ranges::find_if(indexes, [](const Index& index) { return index.text != nullptr; });
  return found != indexes.end() ? &*found : nullptr;
}

bool CollectionEntry::is_of_format_1() const {
  if (view) {
    const bson::ValueView reduce = view->definition["reduce"];
    const bool has_function = !reduce.is_nullish() && !reduce.as_string().starts_with('_');
    if (!has_function || view->definition["couchdb"] || view->has_array_keys || !indexes.empty()) return false;
  }
  return !has_columns() && options.to_bson().view().empty() && std::ranges::all_of(indexes, &Index::is_of_format_1);
}

std::vector<RangeId> CollectionEntry::ranges() const {
  std::vector<RangeId> ids = {id};
  for (const Index& index : indexes) ids.push_back(index.id);
  if (view && view->values != RangeId{}) ids.insert(ids.end(), {view->emitted, view->values});
  if (has_columns()) ids.push_back(columns);
  return ids;
}

bson::OwnedDocument CollectionEntry::encode() const {
  return bson::make_document([this](bson::Builder& entry) {
    entry.add("id", stored(id)).add("temporary", temporary);
    if (has_columns()) entry.add("columns", stored(columns));
    if (const bson::OwnedDocument given = options.to_bson(); !given.view().empty()) entry.add("options", given.view());
    if (view) {
      entry.add("source", view->source.collection).add("definition", view->definition.view());
      entry.add("emitted", stored(view->emitted)).add("values", stored(view->values));
      if (view->has_array_keys) entry.add("arrayKeys", true);
    }
    entry.add("indexes", bson::array([this](bson::Builder& list) {
                for (const Index& index : indexes) {
                  list.push(bson::document([&](bson::Builder& item) {
                    item.add("id", stored(index.id))
                        .add("multikey", index.multikey)
                        .add("specification", index.specification.view());
                    if (!index.collation_version.empty()) item.add("collationVersion", index.collation_version);
                  }));
                }
              }));
  });
}

CollectionEntry CollectionEntry::decode(Namespace name, std::string_view bytes) {
  const auto range = [](bson::Options& fields, std::string_view field) {
    fields.required(field);
    return RangeId{*fields.count(field)};
  };
  bson::Options entry("a catalog entry", bson::validate(bytes, bson::max_message_depth));
  CollectionEntry collection{.name = std::move(name), .id = range(entry, "id"), .temporary = entry.flag("temporary")};
  collection.columns = RangeId{entry.count("columns").value_or(0)};
  bson::Options options("a catalog entry", entry.document("options"));
  collection.options = CollectionOptions::read(options, CollectionOptions::Origin::Store);
  if (const std::optional<std::string_view> source = entry.string("source")) {
    collection.view = {{collection.name.database, *source},
                       bson::OwnedDocument(entry.document("definition")),
                       range(entry, "emitted"),
                       range(entry, "values"),
                       entry.flag("arrayKeys")};
  }
  for (const bson::Element& element : entry.array("indexes")) {
    bson::Options item("a catalog entry", element.value.is_container() ? element.value.as_document() : bson::View());
    Index& index = collection.indexes.emplace_back(item.document("specification"), locale::Collation(),
                                                   CollectionOptions::Origin::Store);
    index.collation_version = item.string("collationVersion").value_or("");
    index.id = range(item, "id");
    index.multikey = item.flag("multikey");
  }
  return collection;
}

std::size_t Catalog::page_for(const Namespace& name) const {
  const auto first_name = [](const std::shared_ptr<const Page>& page) -> const Namespace& {
    return page->front()->name;
  };
  const auto after = std::ranges::upper_bound(pages_, name, {}, first_name);
  return after == pages_.begin() ? 0 : static_cast<std::size_t>(after - pages_.begin()) - 1;
}

CollectionPointer Catalog::find(const Namespace& name) const {
  if (pages_.empty()) return nullptr;
  const Page& page = *pages_[page_for(name)];
  const auto found = std::ranges::lower_bound(page, name, {}, &CollectionEntry::name);
  return found != page.end() && (*found)->name == name ? *found : nullptr;
}

CollectionPointer Catalog::find_by_id(RangeId documents) const {
  for (const auto& page : pages_) {
    if (const auto found = std::ranges::find(*page, documents, &CollectionEntry::id); found != page->end())
      return *found;
  }
  return nullptr;
}

std::vector<CollectionPointer> Catalog::list() const {
  std::vector<CollectionPointer> all;
  for (const std::shared_ptr<const Page>& page : pages_) all.append_range(*page);
  return all;
}

void Catalog::set(const Namespace& name, const CollectionPointer& collection) {
  auto place = pages_.begin() + static_cast<std::ptrdiff_t>(page_for(name));
  Page page;
  if (place != pages_.end()) {
    page = **place;
    place = pages_.erase(place);
  }
  auto entry = std::ranges::lower_bound(page, name, {}, &CollectionEntry::name);
  if (entry != page.end() && (*entry)->name == name) {
    if (const std::optional<ViewDefinition>& view = (*entry)->view)
      view_sources_.erase(view_sources_.find(view->source));
    entry = page.erase(entry);
  }
  if (collection) {
    page.insert(entry, collection);
    if (collection->view) view_sources_.insert(collection->view->source);
  }
  if (page.size() > largest_page) {
    place = pages_.insert(place, std::make_shared<const Page>(page.begin() + largest_page / 2, page.end()));
    page.resize(largest_page / 2);
  }
  if (!page.empty()) pages_.insert(place, std::make_shared<const Page>(std::move(page)));
}

}  // namespace docfold::storage
