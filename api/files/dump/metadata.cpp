#include "api/files/dump/metadata.h"

#include <algorithm>

#include "api/files/notation.h"
#include "api/operations/indexes.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"
#include "lib/bson/json_writer.h"

namespace docfold::api {
namespace {

using bson::Type;
using bson::ValueView;

/// Has what `collection_options` gives for a view. It is text, since mongorestore 4.2 cannot skip an unknown object.
constexpr std::string_view view_field = "docfoldView";

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, name);
}

/// Old tools wrote the shell's notation, and for a collection with nothing to say, nothing.
bson::OwnedDocument parse_metadata(const DumpedCollection& dumped) {
  return dumped.metadata.find_first_not_of(" \r\n") == std::string::npos ? bson::OwnedDocument()
                                                                         : parse_notation(dumped.metadata);
}

bool is_text(ValueView value, std::string_view text) { return value.is(Type::String) && value.as_string() == text; }

bool is_simple_collation(ValueView collation) {
  return collation.is(Type::Document) && is_text(collation.as_document()["locale"], "simple");
}

/// Old servers took any value for "ascending", but for a negative number or the name of a kind of index.
bson::OwnedDocument modern_keys(bson::View keys) {
  return bson::make_document([&](bson::Builder& out) {
    for (const auto& [name, value] : keys) {
      const bool is_modern =
          value.is_number() ? value.to_double() != 0 : value.is(Type::String) && !value.as_string().empty();
      is_modern ? out.add(name, value) : out.add(name, 1);
    }
  });
}

class MetadataReader {
 public:
  MetadataReader(const DumpedCollection& dumped, const Notice& notice) : dumped_(dumped), notice_(notice) {}

  Blueprint read(MetadataUse use) {
    const bson::OwnedDocument metadata = parse_metadata(dumped_);
    bson::Options fields("the metadata", metadata);
    const std::optional<std::string_view> view = fields.string(view_field);
    const bson::View options = fields.document("options");
    if (options["timeseries"]) {
      fail(ErrorCode::InvalidOptions,
           "time series are not supported; give --nsExclude {} to restore the rest, and bring it over with mongoexport",
           dumped_.full_name());
    }
    if (options["viewOn"]) return read_view(options);  // as mongodump writes one, from `docfold serve` too
    Blueprint blueprint = view ? read_view(parse_notation(*view)) : Blueprint();
    if (use.options && !view) blueprint.options = read_options(options);
    for (const bson::Element& entry : use.indexes ? fields.array("indexes") : bson::View()) {
      if (!entry.value.is(Type::Document)) fail(ErrorCode::FailedToParse, "an index is not an object");
      if (std::optional<storage::Index> index = read_index(entry.value.as_document()))
        blueprint.indexes.push_back(*std::move(index));
    }
    return blueprint;
  }

 private:
  void skip(std::string_view what) const { notice_(fmt::format("{}: skipped {}", dumped_.full_name(), what)); }

  Blueprint read_view(bson::View given) const {
    if (!given["mapReduce"]) return {.options = read_options(given)};
    bson::Options options("a view", given);
    return {.view = view_in_options({dumped_.database, dumped_.collection}, options)};
  }

  storage::CollectionOptions read_options(bson::View given) const try {
    bson::Options options("a collection", given);
    storage::CollectionOptions read =
        storage::CollectionOptions::read(options, storage::CollectionOptions::Origin::User);
    options.accept({"create", "flags", "autoIndexId"});
    for (const bson::OwnedDocument others = options.rest(); const auto& [name, value] : others.view()) {
      const bool asks_nothing = !value.is_truthy() || (value.is(Type::Document) && value.as_document().empty());
      if (!asks_nothing) skip(fmt::format("the option {}, which is not supported", name));
    }
    return read;
  } catch (const Error& error) {
    fail(error.code(), "{}; --noOptionsRestore goes on without its options", error.what());
  }

  /// Nothing for the index on `_id`, and for one that is skipped.
  std::optional<storage::Index> read_index(bson::View given) const {
    const bson::View keys = bson::Options("an index", given).document("key");
    if (is_text(given["name"], "_id_") || (keys.count() == 1 && keys["_id"].is_number())) return std::nullopt;
    const std::string name = bson::describe(given["name"] ? given["name"] : keys.value());
    std::vector<std::string_view> dropped;
    const bson::OwnedDocument supported = bson::make_document([&](bson::Builder& out) {
      out.add("key", modern_keys(keys).view());
      for (const auto& [option, value] : given) {
        if (is_one_of(option, {"unique", "sparse", "hidden"})) {
          out.add(option, value.is_truthy());
        } else if (is_one_of(option, {"name", "partialFilterExpression", "expireAfterSeconds", "weights",
                                      "default_language", "language_override", "textIndexVersion"}) ||
                   (option == "collation" && !is_simple_collation(value))) {
          out.add(option, value);
        } else if (value.is_truthy() &&
                   !is_one_of(option, {"key", "v", "ns", "background", "dropDups", "safe", "collation"})) {
          dropped.push_back(option);
        }
      }
    });
    try {
      storage::Index index(supported);
      for (const std::string_view option : dropped) skip(fmt::format("the option {} of the index {}", option, name));
      return index;
    } catch (const Error& error) {
      if (given["unique"].is_truthy()) {
        fail(error.code(),
             "its unique index {} guards its documents, and cannot be built: {}; --noIndexRestore goes on without "
             "indexes",
             name, error.what());
      }
      skip(fmt::format("the index {}: {}", name, error.what()));
      return std::nullopt;
    }
  }

  const DumpedCollection& dumped_;
  const Notice& notice_;
};

}  // namespace

std::string write_metadata(const storage::CollectionEntry& collection) {
  const bson::OwnedDocument metadata = bson::make_document([&](bson::Builder& out) {
    const auto push_indexes = [&](bson::Builder& list) {
      if (collection.options.pipeline_view) return;
      for (const bson::OwnedDocument& index : list_indexes(collection)) list.push(index.view());
    };
    const bool is_pipeline_view = collection.options.pipeline_view.has_value();
    out.add("options", collection.options.to_bson().view()).add("indexes", bson::array(push_indexes));
    out.add("collectionName", collection.name.collection).add("type", is_pipeline_view ? "view" : "collection");
    if (collection.view) out.add(view_field, bson::to_json(collection_options(collection).view().value()));
  });
  return bson::to_json(metadata.view().value(), bson::JsonStyle::Canonical);
}

std::optional<std::string> name_in_metadata(const DumpedCollection& dumped) {
  const bson::OwnedDocument metadata = parse_metadata(dumped);
  bson::Options fields("the metadata", metadata);
  if (const std::optional<std::string_view> name = fields.string("collectionName")) return std::string(*name);
  const ValueView index = fields.array("indexes").front().value;
  const ValueView owner = index.is(Type::Document) ? index.as_document()["ns"] : ValueView();
  if (!owner.is(Type::String)) return std::nullopt;
  return std::string(owner.as_string().substr(owner.as_string().find('.') + 1));
}

Blueprint read_metadata(const DumpedCollection& dumped, MetadataUse use, const Notice& notice) {
  try {
    return MetadataReader(dumped, notice).read(use);
  } catch (const Error& error) {
    fail(error.code(), "the metadata of {}: {}", dumped.full_name(), error.what());
  }
}

}  // namespace docfold::api
