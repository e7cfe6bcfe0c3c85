// How columns come to be on disk, and stay true there. `require_sound` holds them against the rows.
#include "storage/columns/stored_columns.h"

#include <fmt/format.h>
#include <rocksdb/db.h>

#include "lib/base/parallel.h"
#include "storage/check.h"
#include "storage/columns/column_builder.h"
#include "storage/columns/column_upkeep.h"
#include "storage/layout.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/inspection.h"

namespace docfold::testing {
namespace {

namespace layout = storage::layout;

constexpr storage::ColumnOptions by_hand{.fewest_documents = 100, .segment_rows = 128, .background_upkeep = false};
constexpr storage::ColumnOptions unasked{.fewest_documents = 100, .segment_rows = 128};
constexpr std::string_view four_full = "100 100 100 100 rows";

storage::ColumnUpkeep& upkeep(TestStore& store) { return store.instance.store.column_upkeep(); }

/// What a scan would find: each segment's documents and changes, as in "100 100+2 rows", or why there are none.
std::string stretches(TestStore& store, std::string_view name = "input") {
  const storage::Snapshot snapshot(store.instance.store);
  std::string text;
  const auto columns = storage::StoredColumns::open(snapshot, *snapshot.require({"test", name}), text);
  for (std::size_t number = 0; columns && number < columns->stretches().size(); ++number) {
    const storage::ColumnStretch& stretch = columns->stretches()[number];
    if (number > 0) text += " ";
    text += stretch.has_segment ? std::to_string(columns->segment(number)->rows()) : "rows";
    if (!stretch.changed.empty()) text += fmt::format("+{}", stretch.changed.size());
  }
  return text;
}

storage::RangeId columns_of(TestStore& store) { return store.context.reader()->require({"test", "input"})->columns; }

void change(TestStore& store, int first_id, int count, std::string_view name = "input") {
  store.run(
      fmt::format("{{'update': '{}', 'updates': [{{'q': {{'_id': {{'$gte': {}, '$lt': {}}}}}, "
                  "'u': {{'$inc': {{'n': 1}}}}, 'multi': true}}]}}",
                  name, first_id, first_id + count));
}

}  // namespace

TEST_SUITE_BEGIN("stored columns");

TEST_CASE("an import cuts even segments, unless the collection is small") {
  TestStore store({.columns = by_hand});
  for (const auto& [count, expected] : {std::pair{99, "the collection is small"},
                                        {128, "128 rows"},
                                        {129, "64 65 rows"},
                                        {800, "100 100 100 100 100 100 100 100 rows"}}) {
    import_documents(store, sample_documents(0, count), true);
    CHECK(stretches(store) == expected);
    require_sound(store);
  }
}

TEST_CASE("segments are bounded in bytes, wherever the large documents lie") {
  storage::ColumnOptions options = by_hand;
  options.segment_bytes = 40'000;
  TestStore store({.columns = options});
  store.insert("input", sample_documents(0, 117));
  for (int id = 200; id < 203; ++id)
    store.insert("input", fmt::format("{{'_id': {}, 'text': '{}'}}", id, std::string(45'000, 'x')));
  upkeep(store).run_now();
  CHECK(stretches(store) == "30 30 30 29 1 rows");
  require_sound(store);
}

TEST_CASE("the cuts do not depend on the number of threads") {
  TestStore store({.columns = by_hand});
  import_documents(store, sample_documents(0, 5000), true);
  const storage::Snapshot snapshot(store.instance.store);
  const storage::RangeId documents = snapshot.require({"test", "input"})->id;
  const auto cuts = [&](unsigned threads) {
    const storage::Resources resources{.threads = threads};
    const storage::Census census = storage::Census::take(snapshot, documents, {}, resources);
    std::vector<std::string> ends;
    storage::ColumnBuilder(snapshot, documents, {}, census, resources).build(0, [&](storage::BuiltSegment& segment) {
      ends.push_back(segment.entry.keys.end);
    });
    return ends;
  };
  CHECK(cuts(1).size() == 40);
  CHECK((cuts(1) == cuts(7)));
}

TEST_CASE("writes are listed with their segment until it is rebuilt") {
  TestStore store({.columns = by_hand});
  import_documents(store, sample_documents(0, 400), true);
  const storage::RangeId range = columns_of(store);
  std::string_view rebuilt = four_full;
  SUBCASE("one, made twice, is not worth rebuilding for") {
    change(store, 150, 1);
    change(store, 150, 1);
    rebuilt = "100 100+1 100 100 rows";
    CHECK(stretches(store) == rebuilt);
  }
  SUBCASE("of each kind") {
    store.insert("input", "{'_id': -1}, {'_id': 0.5}, {'_id': 400}");
    store.run("{'delete': 'input', 'deletes': [{'q': {'_id': {'$in': [1, 2]}}, 'limit': 0}]}");
    change(store, 399, 2);
    CHECK(stretches(store) == "100+4 100 100 100+1 rows");
    rebuilt = "100 100 100 100+1 rows";
  }
  SUBCASE("too many are read as rows") {
    change(store, 100, 14);
    CHECK(stretches(store) == "100 rows 100 100 rows");
  }
  SUBCASE("a stretch is emptied") {
    store.run("{'delete': 'input', 'deletes': [{'q': {'_id': {'$lt': 100}}, 'limit': 0}]}");
    rebuilt = "rows 100 100 100 rows";
  }
  require_sound(store);
  upkeep(store).run_now();
  CHECK(stretches(store) == rebuilt);
  CHECK(columns_of(store) == range);
  require_sound(store);
}

TEST_CASE("columns that are mostly stale are all built again, in a new range") {
  TestStore store({.columns = by_hand});
  import_documents(store, sample_documents(0, 400), true);
  const storage::RangeId range = columns_of(store);
  change(store, 90, 120);
  CHECK(stretches(store) == "100+10 rows 100+10 100 rows");
  upkeep(store).run_now();
  CHECK(stretches(store) == four_full);
  CHECK(columns_of(store) != range);
}

TEST_CASE("a commit too large for the journal makes every segment unusable") {
  TestStore store({.columns = by_hand});
  import_documents(store, sample_documents(0, 400), true);
  // Outside a transaction, so large an update may copy the collection instead.
  store.context.write({}, [&](storage::WriteTransaction& transaction) {
    store.context.transaction = &transaction;
    change(store, 0, 300);
    store.context.transaction = nullptr;
  });
  CHECK(contains(stretches(store), "too many documents have changed"));
  upkeep(store).run_now();
  CHECK(stretches(store) == four_full);
  require_sound(store);
}

TEST_CASE("writers alone keep the columns in step with a journal that forgets") {
  TestStore store({.columns = unasked});
  import_documents(store, sample_documents(0, 400), true);
  change(store, 7, 1);
  for (int id = 400; id < 1400; id += 20) {
    store.insert("input", sample_documents(id, 20));
    upkeep(store).wait();
  }
  CHECK(stretches(store) == "100+1 100 100 100 rows");
  require_sound(store);
}

TEST_CASE("steady appends leave no slivers, and leave the old segments alone") {
  TestStore store({.columns = by_hand});
  import_documents(store, sample_documents(0, 400), true);
  const storage::RangeId range = columns_of(store);
  change(store, 7, 1);
  for (int id = 400; id < 700; id += 10) {
    store.insert("input", sample_documents(id, 10));
    upkeep(store).run_now();
  }
  CHECK(stretches(store) == "100+1 100 100 100 70 70 70 70 20 rows");
  CHECK(columns_of(store) == range);
  require_sound(store);
}

TEST_CASE("documents whose keys are data are not split again and again") {
  TestStore store({.columns = {.fewest_documents = 100, .background_upkeep = false}});
  for (int id = 0; id < 600; ++id) store.insert("input", fmt::format("{{'_id': {0}, 'name{0}': 1}}", id));
  upkeep(store).run_now();
  const storage::RangeId range = columns_of(store);
  CHECK(contains(stretches(store), "too many different field names"));
  upkeep(store).run_now();
  CHECK(columns_of(store) == range);
}

TEST_CASE("ordinary writes, a job's output and a view gain columns only once they are scanned") {
  TestStore store({.columns = unasked});
  store.insert("input", sample_documents(0, 400));
  std::string_view name = "input";
  SUBCASE("writes") {}
  SUBCASE("an output") {
    store.run(job("doc => emit(doc._id, doc.n)", "() => 0", "{'out': 'output'}"));
    name = "output";
  }
  SUBCASE("a view") {
    store.run(
        "{'createMapReduceView': 'output', 'source': 'input', 'map': 'doc => emit(doc._id, doc.n)', "
        "'reduce': '() => 0'}");
    name = "output";
  }
  upkeep(store).wait();
  CHECK(stretches(store, name) == "they have yet to be built");
  upkeep(store).wait();
  CHECK(stretches(store, name) == four_full);
  change(store, 0, 1);
  store.list(fmt::format("{{'find': '{}', 'limit': 1}}", name));
  require_sound(store);
}

TEST_CASE("columns that a scan wanted are there after closing, unless that is cancelled or the store is read-only") {
  const TemporaryFolder folder;
  TestStore({.folder = folder.path(), .columns = unasked}).insert("input", sample_documents(0, 400));
  const auto scan = [&](bool read_only, bool cancels) {
    TestStore store({.folder = folder.path(), .read_only = read_only, .columns = unasked});
    if (cancels) upkeep(store).cancel();
    return stretches(store);
  };
  const FaultyDisk::Image before = FaultyDisk(folder.path()).synced_image();
  CHECK(contains(scan(true, false), "read-only"));
  CHECK((FaultyDisk(folder.path()).synced_image() == before));
  CHECK(scan(false, true) == "they have yet to be built");
  CHECK(scan(false, false) == "they have yet to be built");
  CHECK(scan(true, false) == four_full);
}

TEST_CASE("a full disk leaves the columns missing, and nothing else") {
  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  storage::StoreOptions options = disk.store_options();
  options.columns = unasked;
  TestStore store(options);
  store.insert("input", sample_documents(0, 400));
  disk.on_operation([](FaultyDisk::Operation operation) {
    return operation == FaultyDisk::Operation::Write ? FaultyDisk::Fault::NoSpace : FaultyDisk::Fault::None;
  });
  stretches(store);
  upkeep(store).wait();
  disk.on_operation({});
  CHECK(stretches(store) == "they have yet to be built");
  change(store, 0, 1);
  upkeep(store).run_now();
  CHECK(stretches(store) == four_full);
  require_sound(store);
}

TEST_CASE("a transaction that began before the columns did leaves no hole in their journal") {
  TestStore store({.columns = unasked});
  store.insert("input", sample_documents(0, 400));
  const std::string session = ", 'lsid': {'id': 1}, 'txnNumber': 1, 'autocommit': false}";
  store.run("{'delete': 'input', 'deletes': [{'q': {'_id': 5}, 'limit': 1}], 'startTransaction': true" + session);
  stretches(store);
  upkeep(store).wait();
  REQUIRE(stretches(store) == four_full);
  store.run("{'insert': 'input', 'documents': [{'_id': 6.5}]" + session);
  store.run("{'commitTransaction': 1" + session);
  CHECK(stretches(store) == "100+2 100 100 100 rows");
  require_sound(store);
}

TEST_CASE("closing finishes columns beside an abandoned transaction") {
  const TemporaryFolder folder;
  const storage::StoreOptions options{.folder = folder.path(), .columns = unasked};
  {
    TestStore store(options);
    store.insert("input", sample_documents(0, 400));
    store.run(
        "{'insert': 'input', 'documents': [{}], 'startTransaction': true, 'lsid': {'id': 1}, 'txnNumber': 1, "
        "'autocommit': false}");
    stretches(store);
  }
  TestStore store(options);
  CHECK(stretches(store) == four_full);
}

TEST_CASE("columns outlast a rename and an index build, but not a new copy of the documents") {
  TestStore store({.columns = by_hand});
  import_documents(store, sample_documents(0, 400), true);
  store.run("{'createIndexes': 'input', 'indexes': [{'key': {'n': 1}}]}");
  store.run("{'renameCollection': 'test.input', 'to': 'test.output'}");
  change(store, 0, 1, "output");
  CHECK(stretches(store, "output") == "100+1 100 100 100 rows");
  store.insert("input", sample_documents(0, 400));
  store.run(job("doc => emit(doc._id, 1)", "() => 0", "{'out': 'output'}"));
  CHECK(stretches(store, "output") == "they have yet to be built");
  require_sound(store);
}

TEST_CASE("upkeep races with writes, index builds, renames, drops and closing") {
  const TemporaryFolder folder;
  {
    TestStore store({.folder = folder.path(), .defer_sync = true, .columns = unasked});
    std::atomic<bool> is_writing = true;
    const auto write = [&] {
      Dice dice(1);
      for (std::uint64_t round = 0; round < rounds(12); ++round) {
        store.insert("input", sample_documents(0, 600));
        for (int id = 600; id < 900; id += 10) {
          change(store, static_cast<int>(dice.below(id)), 2);
          store.insert("input", sample_documents(id, 10));
          if (id == 700) store.run("{'createIndexes': 'input', 'indexes': [{'key': {'tags': 1}}]}");
        }
        store.run(dice.one_in(2) ? "{'drop': 'input'}"
                                 : "{'renameCollection': 'test.input', 'to': 'test.output', 'dropTarget': true}");
      }
    };
    std::vector<std::string> faults;
    run_workers(2, [&](unsigned worker) {
      if (worker == 0) {
        const std::shared_ptr<void> done(nullptr, [&](void*) { is_writing = false; });
        return write();
      }
      while (is_writing && faults.empty()) {
        const storage::Snapshot snapshot(store.instance.store);
        std::string why_not;
        for (const storage::CollectionPointer& collection : snapshot.catalog().list())
          storage::StoredColumns::open(snapshot, *collection, why_not);
        faults = storage::check(snapshot, {});
      }
    });
    REQUIRE_MESSAGE(faults.empty(), faults.front());
  }
  {
    TestStore store({.folder = folder.path(), .columns = by_hand});
    require_sound(store);
  }
  require_no_leftovers(folder.path());
}

TEST_CASE("a format 1 store keeps its version until it gains what that format lacks") {
  const TemporaryFolder folder;
  const std::string key = layout::key(layout::system_range, layout::version_key);
  const auto version = [&] {
    std::string stored;
    const auto read = [&](rocksdb::DB& db, rocksdb::ColumnFamilyHandle* catalog) {
      REQUIRE(db.Get({}, catalog, key, &stored).ok());
    };
    with_rocksdb(folder.path(), read, true);
    return layout::read_number(stored);
  };
  const storage::StoreOptions options{.folder = folder.path(), .columns = by_hand};
  TestStore(options).insert("input", sample_documents(0, 400));
  CHECK(version() == 2);
  const auto make_format_1 = [&] {
    with_rocksdb(folder.path(), [&](rocksdb::DB& db, rocksdb::ColumnFamilyHandle* catalog) {
      REQUIRE(db.Put({}, catalog, key, layout::number(1)).ok());
    });
  };
  for (const std::string_view command : {
           "{'create': 'new', 'validator': {'a': 1}}",
           "{'create': 'new', 'collation': {'locale': 'fr'}}",
           "{'create': 'new', 'viewOn': 'input', 'pipeline': []}",
           "{'createMapReduceView': 'new', 'source': 'input', 'map': 'emit(1)'}",
           "{'createMapReduceView': 'new', 'source': 'input', 'map': 'emit([1], 1)', 'reduce': '() => 1'}",
           "{'createIndexes': 'new', 'indexes': [{'key': {'a': 'text'}}]}",
           "{'createIndexes': 'new', 'indexes': [{'key': {'a': 1}, 'collation': {'locale': 'fr'}}]}",
       }) {
    INFO(command);
    make_format_1();
    TestStore(options).run(command);
    CHECK(version() == 2);
    TestStore(options).run("{'drop': 'new'}");
  }
  make_format_1();
  TestStore(options).insert("large", "{'text': '" + std::string(2 << 20, 'x') + "'}");
  CHECK(version() == 1);
  TestStore(options).instance.store.column_upkeep().run_now();
  CHECK(version() == 2);
}

TEST_SUITE_END();

}  // namespace docfold::testing
