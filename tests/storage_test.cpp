#include <fmt/format.h>
#include <rocksdb/db.h>

#include <algorithm>

#include "api/commands/commands.h"
#include "storage/document_writer.h"
#include "storage/layout.h"
#include "storage/repair.h"
#include "storage/sort/sorter.h"
#include "tests/support/inspection.h"

namespace docfold::testing {
namespace {

namespace layout = storage::layout;

/// The id of a new cursor on "input".
std::string open_cursor(TestStore& store, const std::string& options) {
  const bson::OwnedDocument reply = store.run("{'find': 'input', 'batchSize': 1" + options + "}");
  return std::to_string(reply["cursor"].as_document()["id"].as_integer());
}

}  // namespace

TEST_CASE("the sorter gives a stable sort's order at any memory limit") {
  const TemporaryFolder folder;
  for (const std::size_t memory_limit : {2'000UL, 100'000UL, 100'000'000UL}) {
    Dice dice(memory_limit);
    storage::SpillFile spill(folder.path());
    storage::Sorter sorter(spill, memory_limit);
    std::vector<std::pair<std::string, std::string>> expected;
    for (std::uint64_t order = 0; order < 10'000; ++order) {
      expected.emplace_back(std::string(dice.below(20), 'k') + std::to_string(dice.below(50)), std::to_string(order));
      sorter.add({expected.back().first, expected.back().second, order});
    }
    std::ranges::stable_sort(expected, {}, [](const auto& record) { return record.first; });

    const storage::Resources resources{2, memory_limit};
    const storage::RunSet runs(std::span(&sorter, 1), spill, resources);
    decltype(expected) actual;
    for (const bson::KeyRange& range : runs.partition(resources)) {
      for (const storage::CursorPointer cursor = runs.open(range); cursor->next();)
        actual.emplace_back(cursor->record().key, cursor->record().value);
    }
    CHECK((actual == expected));
    CHECK((spill.runs_written() > 0) == (memory_limit < 1'000'000));
  }
}

TEST_CASE("a store on disk") {
  const TemporaryFolder folder;
  const auto open = [&] { return TestStore({.folder = folder.path()}); };
  {
    TestStore store = open();
    store.insert("input", "{'_id': 2, 'n': 1}, {'_id': 1, 'n': 2}");
    store.run("{'createIndexes': 'input', 'indexes': [{'key': {'n': 1}, 'unique': true}]}");
    store.run(job("doc => emit(0, doc.n)", "(key, values) => Array.sum(values)", "{'out': 'total'}"));
    store.run(job("doc => emit(0, doc.n)", "(key, values) => Array.sum(values)", "{'out': null}"));
    CHECK(contains(error_of([&] { open(); }), "already open"));
  }

  SUBCASE("keeps documents, indexes and output, but not temporary output") {
    TestStore store = open();
    CHECK(store.contents("input") == "{_id: 1, n: 2} {_id: 2, n: 1}");
    CHECK(store.contents("total") == "{_id: 0, value: 3}");
    CHECK(error_of([&] { store.insert("input", "{'n': 1}"); }).starts_with("11000"));
    CHECK(store.fetch(json("{'listCollections': 1}")).size() == 2);
  }

  SUBCASE("is swept of a range that no catalog entry names") {
    const std::string orphan = layout::key(storage::RangeId{1000}, "left by a crash");
    with_rocksdb(folder.path(), [&](rocksdb::DB& db, auto*) { REQUIRE(db.Put({}, orphan, "").ok()); });
    CHECK(open().contents("total") == "{_id: 0, value: 3}");
    with_rocksdb(folder.path(), [&](rocksdb::DB& db, auto*) {
      std::string value;
      CHECK(db.Get({}, orphan, &value).IsNotFound());
    });
  }

  SUBCASE("is refused if its format is newer") {
    with_rocksdb(folder.path(), [](rocksdb::DB& db, rocksdb::ColumnFamilyHandle* catalog) {
      REQUIRE(db.Put({}, catalog, layout::key(layout::system_range, layout::version_key), layout::number(99)).ok());
    });
    CHECK(contains(error_of([&] { open(); }), "version 99"));
    CHECK(contains(error_of([&] { storage::repair(folder.path(), {}); }), "version 99"));
  }

  SUBCASE("is shared by readers and one writer") {
    TestStore first({.folder = folder.path(), .read_only = true});
    TestStore writer = open();
    writer.run("{'drop': 'total'}");
    TestStore second({.folder = folder.path(), .read_only = true});
    CHECK(first.contents("total") == "{_id: 0, value: 3}");
    CHECK(second.contents("total").empty());
    CHECK(contains(error_of([&] { first.insert("input", "{}"); }), "only for reading"));
    CHECK(contains(error_of([&] { open(); }), "already open, in this process."));
  }

  SUBCASE("without its lock file is shared by readers, who keep out writers") {
    std::filesystem::remove(folder.path("docfold.lock"));
    TestStore first({.folder = folder.path(), .read_only = true});
    TestStore second({.folder = folder.path(), .read_only = true});
    CHECK(second.contents("total") == "{_id: 0, value: 3}");
    CHECK(contains(error_of([&] { open(); }), "already open"));
  }
}

TEST_CASE("the catalog agrees with a map, and its copies stay as they were") {
  Dice dice(7);
  storage::Catalog catalog;
  std::map<storage::Namespace, storage::CollectionPointer> model;
  for (int step = 0; step < 3000; ++step) {
    const storage::Namespace name("test", fmt::format("c{}", dice.below(600)));
    const storage::Catalog before = catalog;
    const storage::CollectionPointer old = model[name];
    model[name] = dice.one_in(step < 2000 ? 4 : 1)
                      ? nullptr
                      : std::make_shared<storage::CollectionEntry>(storage::CollectionEntry{name});
    catalog.set(name, model[name]);
    REQUIRE(before.find(name) == old);
    REQUIRE(catalog.find(name) == model[name]);
  }
  std::vector<storage::CollectionPointer> expected;
  for (const auto& [name, collection] : model) {
    if (collection) expected.push_back(collection);
  }
  CHECK(catalog.list() == expected);
}

TEST_CASE("a folder that holds something else is left alone") {
  const TemporaryFolder folder;
  folder.write("notes.txt", "mine");
  CHECK_THROWS_AS(TestStore({.folder = folder.path()}), Error);
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(folder.path())) == 1);
}

TEST_CASE("a store whose creation was cut short reads as empty, and stays as it is") {
  const TemporaryFolder folder;
  folder.write("docfold.lock", "");
  CHECK(TestStore({.folder = folder.path(), .read_only = true}).contents("input").empty());
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(folder.path())) == 1);
}

TEST_CASE("a store that cannot be read never reads as empty") {
  const TemporaryFolder folder;
  TestStore({.folder = folder.path()}).insert("input", "{}");
  for (const char* name : {"docfold.lock", "CURRENT"}) std::filesystem::remove(folder.path(name));
  folder.write("docfold.lock", "");
  CHECK(contains(error_of([&] { TestStore({.folder = folder.path(), .read_only = true}); }), "CURRENT is missing"));
}

TEST_CASE("a cursor answers only for its own store and collection") {
  TestStore earlier;
  TestStore store;
  for (TestStore* each : {&earlier, &store}) each->insert("input", sample_documents(0, 9));
  const std::string stale = open_cursor(earlier, "");
  const std::string id = open_cursor(store, "");
  const auto get_more = [](const std::string& cursor, const std::string& collection) {
    return json("{'getMore': " + cursor + ", 'collection': '" + collection + "'}");
  };
  CHECK(store.try_run(get_more(stale, "input"))["code"].as_integer() == 43);
  CHECK(store.try_run(get_more(id, "other"))["code"].as_integer() == 13);
  Buffer reply;
  api::run_command(store.context, "elsewhere", get_more(id, "input"), reply);
  CHECK(bson::View(reply.data())["code"].as_integer() == 13);
  CHECK(store.fetch(get_more(id, "input")).size() == 8);
}

// The codes are those of MongoDB 4.2.
TEST_CASE("a session remembers how its transaction ended, and calls an error transient only if it knows") {
  TestStore store;
  const auto outcome = [&](const std::string& fields, int number) {
    const bson::OwnedDocument reply = store.try_run(json(
        fmt::format("{{{}, 'lsid': {{'id': 1}}, 'txnNumber': {}, 'autocommit': false, 'stmtId': 0}}", fields, number)));
    return reply["code"] ? show(reply["code"]) + (reply["errorLabels"] ? " transient" : "") : "ok";
  };
  const std::string insert = "'insert': 'input', 'documents': [{}]";
  const std::string start = insert + ", 'startTransaction': true";
  const std::string commit = "'commitTransaction': 1";
  const std::string abort = "'abortTransaction': 1";

  CHECK(outcome(commit, 5) == "251");
  CHECK(outcome(insert, 5) == "251 transient");
  CHECK(outcome(start, 5) == "ok");
  for (int attempt = 0; attempt < 2; ++attempt) CHECK(outcome(commit, 5) == "ok");
  for (const std::string& late : {abort, insert, start}) CHECK(outcome(late, 5) == "256");
  store.instance.sessions.expire(std::chrono::steady_clock::now() + std::chrono::minutes(5));
  CHECK(outcome(commit, 5) == "ok");
  CHECK(outcome(commit, 6) == "251 transient");

  CHECK(outcome(start, 7) == "ok");
  for (const std::string& late : {commit, start}) CHECK(outcome(late, 5) == "225");
  CHECK(outcome(abort, 7) == "ok");
  CHECK(outcome(commit, 7) == "251 transient");

  CHECK(outcome(start, 8) == "ok");
  CHECK(outcome(commit, 8) == "ok");
  store.instance.sessions.expire(std::chrono::steady_clock::now() + std::chrono::minutes(31));
  CHECK(outcome(commit, 8) == "251");
  CHECK(store.run("{'count': 'input'}")["n"].as_integer() == 2);
}

TEST_CASE("the upkeep of a view keeps a journal for a view that was defined on it while it began") {
  TestStore store;
  const std::string functions = "'map': 'emit(0, 1)', 'reduce': '(k, v) => v.length'}";
  store.run("{'createMapReduceView': 'lower', 'source': 'input', " + functions);
  const storage::Namespace lower("test", "lower");
  storage::WriteTransaction upkeep(store.instance.store, storage::Upkeep(), lower, {});
  store.run("{'createMapReduceView': 'upper', 'source': 'lower', " + functions);
  upkeep.adopt_catalog(storage::Snapshot(store.instance.store));
  storage::DocumentWriter(upkeep, lower).insert(json("{'_id': 0}"));
  CHECK(upkeep.has_changed(lower));
}

TEST_CASE("a client's idle cursors and transactions expire") {
  TestStore store;
  store.context.client = 1;
  store.insert("input", sample_documents(0, 9));
  const std::string cursors[] = {open_cursor(store, ""), open_cursor(store, ", 'noCursorTimeout': true")};
  const std::string in_transaction = ", 'lsid': {'id': 1}, 'txnNumber': 1, 'autocommit': false}";
  store.run("{'count': 'input', 'startTransaction': true" + in_transaction);
  const auto errors_after = [&](std::chrono::seconds idle) {
    store.instance.cursors.expire(std::chrono::steady_clock::now() + idle);
    store.instance.sessions.expire(std::chrono::steady_clock::now() + idle);
    std::string codes;
    for (const std::string& id : cursors)
      codes += error_of([&] { store.run("{'getMore': " + id + ", 'batchSize': 1}"); }).substr(0, 2) + " ";
    return codes + error_of([&] { store.run("{'count': 'input'" + in_transaction); }).substr(0, 3);
  };
  CHECK(errors_after(std::chrono::seconds(30)) == "no no no ");
  CHECK(errors_after(std::chrono::minutes(11)) == "43 no 251");
}

TEST_CASE("an index whose keys are of another version of its collation is built again") {
  const TemporaryFolder folder;
  const storage::StoreOptions options{.folder = folder.path()};
  const storage::Namespace name("test", "input");
  const std::string find = "{'find': 'input', 'filter': {'a': 'X'}, 'collation': {'locale': 'en', 'strength': 2}}";
  {
    TestStore store(options);
    store.insert("input", "{'_id': 1, 'a': 'x'}");
    store.run(
        "{'createIndexes': 'input', 'indexes': [{'key': {'a': 1}, 'unique': true, "
        "'collation': {'locale': 'en', 'strength': 2}}]}");
  }
  with_rocksdb(folder.path(), [&](rocksdb::DB& db, rocksdb::ColumnFamilyHandle* catalog) {
    const std::string key = layout::key(layout::system_range, std::string(layout::catalog_prefix) + name.to_string());
    std::string bytes;
    REQUIRE(db.Get({}, catalog, key, &bytes).ok());
    storage::CollectionEntry entry = storage::CollectionEntry::decode(name, bytes);
    storage::Index& index = entry.indexes.at(0);
    index.collation_version = "older";
    REQUIRE(db.Put({}, catalog, key, entry.encode().view().bytes()).ok());
    // Such keys would be of no use, so the index may as well be empty.
    REQUIRE(db.DeleteRange({}, db.DefaultColumnFamily(), layout::key(index.id), layout::key_after(index.id)).ok());
  });
  CHECK(contains(TestStore({.folder = folder.path(), .read_only = true}).list(find), "\"x\""));
  TestStore store(options);
  CHECK(!store.instance.store.find(name)->indexes.at(0).is_stale());
  CHECK(contains(store.list(find), "\"x\""));
  CHECK(contains(error_of([&] { store.insert("input", "{'a': 'X'}"); }), "E11000"));
  require_sound(store);
}

TEST_CASE("a TTL index expires what is old, and only that") {
  const TemporaryFolder folder;
  {
    TestStore store({.folder = folder.path()});
    store.run("{'createIndexes': 'log', 'indexes': [{'key': {'at': 1}, 'expireAfterSeconds': 60}]}");
    store.run("{'createMapReduceView': 'total', 'source': 'log', 'map': 'emit(0, 1)', 'reduce': '(k, v) => v.length'}");
    store.insert(
        "log",
        "{'_id': 1, 'at': {'$date': 0}}, {'_id': 2, 'at': {'$date': '2999-01-01T00:00:00Z'}}, {'_id': 3, 'at': 0}");
    CHECK(store.contents("total") == "{_id: 0, value: 3}");
  }
  CHECK(TestStore({.folder = folder.path()}).contents("total") == "{_id: 0, value: 2}");
  CHECK(TestStore({.folder = folder.path()}).list("{'find': 'log', 'projection': {'at': 0}}") == "{_id: 2} {_id: 3}");
}

}  // namespace docfold::testing
