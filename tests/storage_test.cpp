#include <rocksdb/db.h>

#include <algorithm>

#include "storage/layout.h"
#include "storage/sort/sorter.h"
#include "tests/support/inspection.h"

namespace docfold::testing {
namespace {

namespace layout = storage::layout;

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
  }
}

TEST_CASE("a folder that holds something else is left alone") {
  const TemporaryFolder folder;
  folder.write("notes.txt", "mine");
  CHECK_THROWS_AS(TestStore({.folder = folder.path()}), Error);
  CHECK(std::ranges::distance(std::filesystem::directory_iterator(folder.path())) == 1);
}

TEST_CASE("idle cursors and transactions expire") {
  TestStore store;
  store.insert("input", sample_documents(0, 9));
  store.run("{'find': 'input', 'batchSize': 1}");
  store.run("{'find': 'input', 'batchSize': 1, 'noCursorTimeout': true}");
  const std::string in_transaction = ", 'lsid': {'id': 1}, 'txnNumber': 1, 'autocommit': false}";
  store.run("{'count': 'input', 'startTransaction': true" + in_transaction);
  const auto errors_after = [&](std::chrono::seconds idle) {
    store.instance.cursors.expire(std::chrono::steady_clock::now() + idle);
    store.instance.transactions.expire(std::chrono::steady_clock::now() + idle);
    std::string codes;
    for (const char* id : {"1", "2"})
      codes += error_of([&] { store.run(std::string("{'getMore': ") + id + ", 'batchSize': 1}"); }).substr(0, 2) + " ";
    return codes + error_of([&] { store.run("{'count': 'input'" + in_transaction); }).substr(0, 3);
  };
  CHECK(errors_after(std::chrono::seconds(30)) == "no no no ");
  CHECK(errors_after(std::chrono::minutes(11)) == "43 no 251");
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
