#include "tests/support/inspection.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <rocksdb/db.h>

#include <set>

#include "api/files/load.h"
#include "api/operations/collections.h"
#include "lib/base/hash.h"
#include "lib/bson/builder.h"
#include "storage/check.h"
#include "storage/layout.h"

namespace docfold::testing {

namespace layout = storage::layout;

std::string summary(TestStore& store) {
  std::string text;
  for (const auto& collection : api::list_collections(*store.context.reader(), "test")) {
    if (collection->temporary) continue;
    const std::string& name = collection->name.collection;
    std::string bytes;
    const std::vector<bson::OwnedDocument> documents = store.fetch(json(fmt::format("{{'find': '{}'}}", name)));
    for (const bson::OwnedDocument& document : documents) bytes += document.view().bytes();
    text += fmt::format("{}: {} documents, {} indexes, {:x}; ", name, documents.size(), collection->indexes.size(),
                        hash_bytes(bytes));
  }
  return text;
}

void require_sound(TestStore& store) {
  const std::vector<std::string> faults = storage::check(storage::Snapshot(store.instance.store), {});
  REQUIRE_MESSAGE(faults.empty(), faults.front());
}

void with_rocksdb(const std::string& folder, FunctionRef<void(rocksdb::DB&, rocksdb::ColumnFamilyHandle*)> action,
                  bool read_only) {
  rocksdb::DB* opened = nullptr;
  std::vector<rocksdb::ColumnFamilyHandle*> families;
  const std::vector<rocksdb::ColumnFamilyDescriptor> names = {{}, {std::string(layout::system_family), {}}};
  rocksdb::DBOptions options;
  options.max_file_opening_threads = 1;
  REQUIRE((read_only ? rocksdb::DB::OpenForReadOnly(options, folder, names, &families, &opened)
                     : rocksdb::DB::Open(options, folder, names, &families, &opened))
              .ToString() == "OK");
  const std::unique_ptr<rocksdb::DB> db(opened);
  const std::unique_ptr<rocksdb::ColumnFamilyHandle> data(families[0]);
  const std::unique_ptr<rocksdb::ColumnFamilyHandle> catalog(families[1]);
  action(*db, catalog.get());
}

void require_no_leftovers(const std::string& folder) {
  REQUIRE(std::filesystem::is_empty(folder + "/staging"));
  const auto look = [](rocksdb::DB& db, rocksdb::ColumnFamilyHandle* catalog) {
    std::set<storage::RangeId> named;
    const std::string prefix = layout::key(layout::system_range, layout::catalog_prefix);
    const std::unique_ptr<rocksdb::Iterator> entries(db.NewIterator({}, catalog));
    for (entries->Seek(prefix); entries->Valid() && entries->key().starts_with(prefix); entries->Next()) {
      const auto collection = storage::CollectionEntry::decode({"any", "name"}, entries->value().ToStringView());
      REQUIRE(!collection.temporary);
      for (const storage::RangeId range : collection.ranges()) named.insert(range);
    }
    const std::unique_ptr<rocksdb::Iterator> keys(db.NewIterator({}));
    for (keys->SeekToFirst(); keys->Valid();) {
      const storage::RangeId range{load_ordered(keys->key().data())};
      REQUIRE(named.contains(range));
      keys->Seek(layout::key_after(range));
    }
  };
  with_rocksdb(folder, look, true);
}

std::vector<bson::OwnedDocument> sample_documents(int first_id, int count, std::size_t text_size) {
  std::vector<bson::OwnedDocument> documents;
  for (int id = first_id; id < first_id + count; ++id) {
    std::string text = std::to_string(id);
    while (text.size() < text_size) text += fmt::format("{:x}", hash_bytes(text));
    documents.push_back(bson::make_document([&](bson::Builder& out) {
      out.add("_id", id).add("n", id % 7);
      out.add("tags", bson::array([&](bson::Builder& tags) { tags.push(id % 3).push(id % 5); })).add("text", text);
    }));
  }
  return documents;
}

void import_documents(TestStore& store, const std::vector<bson::OwnedDocument>& documents, bool drop) {
  std::string bytes;
  for (const bson::OwnedDocument& document : documents) bytes += document.view().bytes();
  const TemporaryFolder folder;
  const api::RecordSource source{api::InputFile(folder.write("input.bson", bytes)), api::bson_format()};
  api::load_records(store.context, {"test", "input"}, {&source, 1}, {{.drop = drop}});
}

}  // namespace docfold::testing
