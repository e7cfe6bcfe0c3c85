#include "api/files/dump.h"

#include <fcntl.h>

#include <algorithm>

#include "api/files/import.h"
#include "api/operations/collections.h"
#include "api/operations/views.h"
#include "lib/base/fail.h"
#include "lib/base/text.h"
#include "lib/bson/json_reader.h"
#include "lib/bson/json_writer.h"

namespace docfold::api {
namespace {

constexpr std::size_t write_size = 1 << 20;

namespace fs = std::filesystem;

constexpr std::string_view data_suffix = ".bson";
constexpr std::string_view metadata_suffix = ".metadata.json";

bool is_chosen(const storage::Namespace& name, const DumpOptions& options) {
  return (options.database.empty() || name.database == options.database) &&
         (options.collection.empty() || name.collection == options.collection);
}

/// mongodump escapes the name of a file as the query of a URL.

std::string unescaped(std::string_view text) {
  std::string name;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string byte = text[at] == '%' ? from_hex(text.substr(at + 1, 2)).value_or("") : "";
    if (byte.empty()) {
      name += text[at] == '+' ? ' ' : text[at];
    } else {
      name += byte;
      at += 2;
    }
  }
  return name;
}

void dump_documents(const Context& context, const storage::Reader& reader, const storage::CollectionEntry& collection,
                    const std::string& stem) {
  replace_file(stem + std::string(data_suffix), [&](File& file) {
    Buffer pending;
    for (const storage::CursorPointer cursor = reader.scan(collection.id); cursor->next();) {
      pending.append(cursor->record().value);
      if (pending.size() < write_size) continue;
      context.interrupt.check();
      file.write(pending.view());
      pending.clear();
    }
    file.write(pending.view());
  });
}

void dump_metadata(const storage::CollectionEntry& collection, const std::string& stem) {
  const bson::OwnedDocument metadata = bson::make_document([&](bson::Builder& out) {
    out.add("options", collection_options(collection).view()).add("indexes", bson::array([&](bson::Builder& list) {
                                                                    for (const bson::OwnedDocument& index :
                                                                         list_indexes(collection))
                                                                      list.push(index.view());
                                                                  }));
    out.add("collectionName", collection.name.collection).add("type", collection.view ? "view" : "collection");
  });
  replace_file(stem + std::string(metadata_suffix),
               [&](File& file) { file.write(bson::to_json(metadata.view().value(), bson::JsonStyle::Canonical)); });
}

struct Dumped {
  storage::Namespace name;
  std::string stem;
  std::vector<storage::Index> indexes = {};
  std::optional<storage::ViewDefinition> view = {};
};

void read_metadata(Dumped& dumped) {
  const std::string path = dumped.stem + std::string(metadata_suffix);
  if (!fs::exists(path)) return;
  try {
    const bson::OwnedDocument metadata = bson::from_json(read_file(File(path, O_RDONLY), bson::max_document_size));
    bson::Options fields("the metadata", metadata);
    bson::Options options("a collection", fields.document("options"));
    dumped.view = view_in_options(dumped.name, options);
    options.finish();
    for (const bson::Element& entry : fields.array("indexes")) {
      if (!entry.value.is(bson::Type::Document)) fail(ErrorCode::FailedToParse, "an index is not an object");
      if (storage::Index index(entry.value.as_document()); index.name != "_id_")
        dumped.indexes.push_back(std::move(index));
    }
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path, error.what());
  }
}

void find_collections(const fs::path& folder, const std::string& database, const DumpOptions& options,
                      std::map<storage::Namespace, Dumped>& found) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string file = entry.path().filename();
    if (file.ends_with(".bson.gz"))
      fail(ErrorCode::UnsupportedFormat, "{} is compressed; gunzip the dump first", entry.path().string());
    const std::string_view suffix = file.ends_with(data_suffix) ? data_suffix : metadata_suffix;
    if (!file.ends_with(suffix)) continue;
    const std::string stem = file.substr(0, file.size() - suffix.size());
    const storage::Namespace name(database, unescaped(stem));
    // A server's own bookkeeping, such as admin.system.version, is not the user's data.
    const bool is_internal = name.collection.starts_with("system.") && name.collection != "system.js";
    if (!is_internal && is_chosen(name, options)) found.emplace(name, Dumped{name, folder / stem});
  }
}

}  // namespace

void dump(const Context& context, const fs::path& folder, const DumpOptions& options) {
  translating_file_errors([&] {
    const auto reader = context.reader();
    if (!options.collection.empty()) reader->require({options.database, options.collection});
    create_private_folder(folder);
    for (const auto& [name, collection] : reader->catalog()) {
      if (!is_chosen(name, options) || collection->temporary) continue;
      create_private_folder(folder / name.database);
      const std::string stem = folder / name.database / percent_encode(name.collection);
      if (!collection->view) dump_documents(context, *reader, *collection, stem);
      dump_metadata(*collection, stem);
      if (options.report)
        options.report(name, collection->view ? std::nullopt : std::optional(reader->count(*collection)));
    }
  });
}

void restore(const Context& context, const fs::path& folder, const DumpOptions& options, bool drop) {
  std::map<storage::Namespace, Dumped> found;
  translating_file_errors([&] {
    if (!options.database.empty())
      find_collections(folder, options.database, options, found);  // the folder of one database
    for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
      if (entry.is_directory()) find_collections(entry.path(), entry.path().filename(), options, found);
    }
    for (auto& [name, dumped] : found) read_metadata(dumped);
  });
  if (found.empty())
    fail(ErrorCode::FileNotOpen, "{} has no DATABASE/COLLECTION.bson to restore; for one database's folder, give --db",
         folder.string());
  for (const auto& [name, dumped] : found) {
    if (dumped.view) continue;
    if (const storage::CollectionPointer old = context.store().find(name); drop && old && old->view)
      drop_collection(context, name);
    File file(dumped.stem + std::string(data_suffix), O_RDONLY);
    const std::uint64_t count =
        import_file(context, name, file, *bson_format(), {.drop = drop, .indexes = dumped.indexes});
    if (options.report) options.report(name, count);
  }
  // Views come last, since their functions may call those in system.js.
  for (const auto& [name, dumped] : found) {
    if (!dumped.view) continue;
    if (drop) drop_collection(context, name);
    define_view(context, name, *dumped.view);
    if (options.report) options.report(name, std::nullopt);
  }
}

}  // namespace docfold::api
