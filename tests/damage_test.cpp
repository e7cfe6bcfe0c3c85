#include <fcntl.h>
#include <rocksdb/db.h>

#include "storage/check.h"
#include "storage/columns/column_upkeep.h"
#include "storage/layout.h"
#include "storage/repair.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/inspection.h"

namespace docfold::testing {
namespace {

namespace fs = std::filesystem;
namespace layout = storage::layout;

/// A closed store, with 3,000 documents in table files and 40 in the log.
struct Victim {
  enum class Holds { OnlyRows, ColumnsToo };

  explicit Victim(Holds holds = Holds::OnlyRows) {
    FaultyDisk disk(folder);
    {
      TestStore store(disk.store_options());
      store.run("{'createIndexes': 'input', 'indexes': [{'key': {'tags': 1}}]}");
      if (holds == Holds::ColumnsToo) {
        // With less text, the columns would go through the log, and not get a table of their own.
        import_documents(store, sample_documents(0, 3000, 200), false);
      } else {
        store.insert("input", sample_documents(0, 3000));
      }
    }
    {
      TestStore store(disk.store_options());
      for (int id = 3000; id < 3040; id += 4) store.insert("input", sample_documents(id, 4));
      whole = summary(store);
    }
    // Only now, since a compaction that is under way keeps two copies of a table.
    image = FaultyDisk(folder).synced_image();
  }

  std::string largest(std::string_view suffix) const {
    const auto size = [&](const auto& file) { return file.first.ends_with(suffix) ? file.second.size() + 1 : 0; };
    return std::ranges::max_element(image, {}, size)->first;
  }

  std::string manifest() const { return image.at("CURRENT").substr(0, image.at("CURRENT").find('\n')); }

  /// A file that holds nothing else.
  std::string table_of_columns() const {
    const std::string prefix = layout::key(input().columns, "v");
    const auto is_it = [&](const auto& file) { return file.first.ends_with(".sst") && file.second.contains(prefix); };
    return std::ranges::find_if(image, is_it)->first;
  }

  storage::CollectionEntry input() const {
    return *TestStore({.folder = folder, .read_only = true}).context.reader()->require({"test", "input"});
  }

  void flip(const std::string& file, std::size_t offset) const {
    FaultyDisk::Image damaged = image;
    damaged.at(file).at(offset) ^= 0x10;
    FaultyDisk::restore(damaged, folder);
  }

  std::vector<std::string> faults() const {
    try {
      storage::Store store({.folder = folder, .read_only = true, .columns = tiny_columns});
      return storage::check(storage::Snapshot(store), {});
    } catch (const Error& error) {
      return {error.what()};
    }
  }

  /// Repairs the store, and returns how many of the documents are left, in any collection.
  std::size_t repaired(std::string& losses) const {
    const storage::Repair repair = storage::repair(folder, {});
    for (const std::string& loss : repair.losses) losses += loss + "\n";
    CHECK(fs::exists(repair.original + "/docfold.lock"));
    TestStore store({.folder = folder});
    require_sound(store);
    const storage::Snapshot snapshot(store.instance.store);
    std::size_t count = 0;
    for (const storage::CollectionPointer& collection : snapshot.catalog().list()) count += snapshot.count(*collection);
    return count;
  }

  TemporaryFolder parent;
  std::string folder = parent.path("store");
  std::string whole;
  FaultyDisk::Image image;
};

}  // namespace

TEST_SUITE_BEGIN("faults");

TEST_CASE("damage: a flipped byte in any file is reported, or changes nothing") {
  const Victim victim(Victim::Holds::ColumnsToo);
  Dice dice(1);
  std::size_t reported = 0;
  for (const auto& [name, bytes] : victim.image) {
    for (std::uint64_t round = 0; round < rounds(45) / stride() && !bytes.empty(); ++round) {
      // A file keeps the records that are hardest to verify at its end.
      const std::size_t span = std::min<std::size_t>(bytes.size(), round % 3 == 0   ? SIZE_MAX
                                                                   : round % 3 == 1 ? 1500
                                                                                    : 60);
      const std::size_t offset = bytes.size() - 1 - dice.below(span);
      INFO(std::string(name), " at ", offset);
      victim.flip(name, offset);
      const bool passes_check = victim.faults().empty();
      const std::string error = error_of([&] {
        FaultyDisk disk(victim.folder);
        TestStore store(disk.store_options());
        REQUIRE(summary(store) == victim.whole);
        REQUIRE(store.run("{'count': 'input', 'query': {'tags': {'$gte': 0}}}")["n"].as_integer() == 3040);
        REQUIRE(store.run("{'count': 'input', 'query': {'n': 0, 'text': {'$ne': ''}}}")["n"].as_integer() == 435);
      });
      REQUIRE_MESSAGE((error == "no error" || (!passes_check && contains(error, "damaged"))), error);
      reported += passes_check ? 0 : 1;
    }
  }
  CHECK(reported > 100 / stride());
}

TEST_CASE("damage: it is reported, the evidence stays, and a repair says what was lost") {
  const Victim victim;
  const std::string log = victim.largest(".log");
  const std::string table = victim.largest(".sst");
  FaultyDisk::restore(victim.image, victim.folder);
  REQUIRE(victim.faults().empty());
  std::string expected_loss;
  std::size_t fewest_left = 3040;

  SUBCASE("a block of a table") {
    victim.flip(table, victim.image.at(table).size() / 3);
    expected_loss = "test.input: any documents between _id ";
    fewest_left = 2700;
  }
  SUBCASE("the middle of the log") {
    victim.flip(log, victim.image.at(log).size() / 2);
    expected_loss = "damaged stretch of the log";
    fewest_left = 3016;
  }
  SUBCASE("a log that is cut short") {
    fs::resize_file(fs::path(victim.folder) / log, victim.image.at(log).size() - 100);
    expected_loss = "the last 1 synced commits";
    fewest_left = 3036;
  }
  SUBCASE("a deleted log") {
    fs::remove(fs::path(victim.folder) / log);
    expected_loss = "the last 10 synced commits";
    fewest_left = 3000;
  }
  SUBCASE("a deleted table") {
    fs::remove(fs::path(victim.folder) / table);
    expected_loss = "3000 of 3040 documents";
    fewest_left = 40;
  }
  SUBCASE("the catalog's table") {
    const auto is_it = [](const auto& file) {
      return file.first.ends_with(".sst") && file.second.contains("test.input");
    };
    victim.flip(std::ranges::find_if(victim.image, is_it)->first, 20);
    expected_loss = "now lost+found.range";
  }
  SUBCASE("a manifest that is cut short") {
    const std::string manifest = victim.manifest();
    fs::resize_file(fs::path(victim.folder) / manifest, victim.image.at(manifest).size() / 2);
    expected_loss = "the list of the store's files";
  }
  SUBCASE("a deleted CURRENT") {
    fs::remove(fs::path(victim.folder) / "CURRENT");
    expected_loss = "the list of the store's files";
  }

  const FaultyDisk::Image damaged = FaultyDisk(victim.folder).synced_image();
  REQUIRE(!victim.faults().empty());
  CHECK(contains(victim.faults().front(), "damaged"));
  CHECK((FaultyDisk(victim.folder).synced_image() == damaged));
  std::string losses;
  CHECK(victim.repaired(losses) >= fewest_left);
  CHECK(contains(losses, expected_loss));
  for (const fs::path& folder : fs::directory_iterator(victim.parent.path())) {
    if (folder != victim.folder) CHECK((FaultyDisk(folder).synced_image() == damaged));
  }
}

TEST_CASE("damage: a manifest that loses its end never takes the store back in time") {
  Victim victim;
  SUBCASE("as opening wrote it") {}
  SUBCASE("after a job has added tables") {
    {
      TestStore store({.folder = victim.folder});
      store.run(job("doc => emit(doc._id, doc)", "() => 0", "{'out': 'output'}"));
      victim.whole = summary(store);
    }
    victim.image = FaultyDisk(victim.folder).synced_image();
  }
  // RocksDB also takes a record whose length has been flipped for the end.
  for (std::string& manifest = victim.image.at(victim.manifest()); !manifest.empty();) {
    manifest.resize(manifest.size() - std::min<std::size_t>(manifest.size(), 5 * stride()));
    INFO(manifest.size());
    FaultyDisk::restore(victim.image, victim.folder);
    const std::string error = error_of([&] {
      TestStore store({.folder = victim.folder, .read_only = true});
      REQUIRE(summary(store) == victim.whole);
    });
    REQUIRE_MESSAGE((error == "no error" || contains(error, "damaged")), error);
  }
}

TEST_CASE("damage: a full log is missed for as long as it is needed, and no longer") {
  Victim victim;
  FaultyDisk disk(victim.folder);
  std::optional<TestStore> store(std::in_place, disk.store_options());
  const std::string insert = "{'insert': 'large', 'documents': [{'text': '" + std::string(1 << 20, 'x') + "'}]}";
  for (int megabytes = 0; megabytes < 36; ++megabytes) store->run(insert);
  victim.image = disk.synced_image();
  store.reset();
  CHECK(victim.faults().empty());
  FaultyDisk::restore(victim.image, victim.folder);
  CHECK(victim.faults().empty());

  fs::remove(fs::path(victim.folder) / victim.largest(".log"));
  CHECK(contains(victim.faults().at(0), "an earlier part of the log"));
  std::string losses;
  CHECK(victim.repaired(losses) > 3040);
  CHECK(contains(losses, "an earlier part of the log"));
}

TEST_CASE("damage: check finds what checksums cannot") {
  const Victim victim;
  const storage::CollectionEntry input = victim.input();
  const std::string first = layout::key(input.id, bson::key_of(json_value("0").get()));
  const auto after_writing = [&](const std::string& key, std::string_view value) {
    with_rocksdb(victim.folder, [&](rocksdb::DB& db, rocksdb::ColumnFamilyHandle* catalog) {
      REQUIRE(db.Put({}, load_ordered(key.data()) == 0 ? catalog : db.DefaultColumnFamily(), key, value).ok());
    });
    return victim.faults().at(0);
  };
  SUBCASE("a document that is not BSON") { CHECK(contains(after_writing(first, "junk"), "test.input: ")); }
  SUBCASE("a misplaced document") {
    CHECK(contains(after_writing(first, json("{'_id': 1}").view().bytes()), "not stored under its _id"));
  }
  SUBCASE("an index that disagrees") {
    CHECK(contains(after_writing(first, json("{'_id': 0, 'tags': 9}").view().bytes()), "index tags_1"));
  }
  SUBCASE("a wrong count") {
    CHECK(contains(after_writing(layout::key({}, layout::count_key(input.id)), layout::number(7)), "counts 7"));
  }
  SUBCASE("two names for one range") {
    CHECK(
        contains(after_writing(layout::key({}, "collection test.twin"), input.encode().view().bytes()), "not its own"));
  }
  std::string losses;
  CHECK(victim.repaired(losses) >= 3039);
}

TEST_CASE("damage: bad columns are found, change no answer, and are built again") {
  const Victim victim(Victim::Holds::ColumnsToo);
  const storage::CollectionEntry input = victim.input();
  const auto chunk = [&](std::uint64_t segment) {
    return layout::key(input.columns, storage::segment_value_key(segment, 3));
  };
  const auto overwrite = [&](const std::string& key, std::string_view value) {
    with_rocksdb(victim.folder,
                 [&](rocksdb::DB& db, rocksdb::ColumnFamilyHandle*) { REQUIRE(db.Put({}, key, value).ok()); });
  };
  bool keeps_range = true;
  SUBCASE("a chunk of junk") { overwrite(chunk(0), "junk"); }
  SUBCASE("another segment's chunk") {
    std::string other;
    with_rocksdb(victim.folder,
                 [&](rocksdb::DB& db, rocksdb::ColumnFamilyHandle*) { REQUIRE(db.Get({}, chunk(250), &other).ok()); });
    overwrite(chunk(0), other);
  }
  SUBCASE("a missing chunk") {
    with_rocksdb(victim.folder,
                 [&](rocksdb::DB& db, rocksdb::ColumnFamilyHandle*) { REQUIRE(db.Delete({}, chunk(0)).ok()); });
  }
  SUBCASE("an entry of the directory") {
    overwrite(layout::key(input.columns, storage::SegmentEntry().key()), "junk, and long enough for a checksum");
    keeps_range = false;
  }
  SUBCASE("the first block of a table") {
    victim.flip(victim.table_of_columns(), 100);
    keeps_range = false;
  }
  const FaultyDisk::Image damaged = FaultyDisk(victim.folder).synced_image();
  CHECK(contains(victim.faults().back(), "test.input, columns: "));
  {
    TestStore store({.folder = victim.folder, .columns = tiny_columns});
    CHECK(store.run("{'count': 'input', 'query': {'n': 0}}")["n"].as_integer() == 435);
    CHECK(summary(store) == victim.whole);
    CHECK(!storage::check(storage::Snapshot(store.instance.store), {}).empty());
    store.instance.store.column_upkeep().run_now();
    require_sound(store);
  }
  CHECK((victim.input().columns == input.columns) == keeps_range);

  FaultyDisk::restore(damaged, victim.folder);
  std::string losses;
  CHECK(victim.repaired(losses) == 3040);
  CHECK(losses.empty());
}

TEST_CASE("damage: a repair needs no table of columns") {
  const Victim victim(Victim::Holds::ColumnsToo);
  const fs::path table = fs::path(victim.folder) / victim.table_of_columns();
  SUBCASE("deleted") { fs::remove(table); }
  SUBCASE("cut short") { fs::resize_file(table, 1000); }
  CHECK(contains(victim.faults().at(0), "damaged"));
  std::string losses;
  CHECK(victim.repaired(losses) == 3040);
  TestStore store({.folder = victim.folder});
  CHECK(summary(store) == victim.whole);
}

TEST_CASE("damage: check finds columns that are intact and wrong") {
  const Victim victim(Victim::Holds::ColumnsToo);
  const storage::RangeId documents = victim.input().id;
  std::string id = "7";
  std::string_view expected = "columns: they disagree with the documents at _id 7";
  SUBCASE("a change that the journal lacks") {}
  SUBCASE("an insert that it lacks") {
    id = "249.5";
    expected = "columns: they lack _id 249.5";
  }
  {
    TestStore store({.folder = victim.folder});
    storage::WriteTransaction transaction(store.instance.store, std::vector<storage::Namespace>());
    const std::string key = bson::key_of(json_value(id).get());
    if (std::string old; !transaction.get(documents, key, old)) transaction.add_to_count(documents, 1);
    transaction.put(documents, key, json("{'_id': " + id + "}").view().bytes());
    transaction.commit();
  }
  CHECK(contains(victim.faults().back(), expected));
}

TEST_CASE("damage: a flipped byte in a spilled run is reported") {
  const TemporaryFolder folder;
  storage::SpillFile spill(folder.path());
  storage::Sorter sorter(spill, 1);
  sorter.add({"key", "value"});
  for (const fs::path& descriptor : fs::directory_iterator("/proc/self/fd")) {
    if (std::error_code closed; fs::read_symlink(descriptor, closed).string().starts_with(folder.path()))
      File(descriptor, O_WRONLY).write_at(6, "!");
  }
  CHECK(contains(error_of([&] { storage::RunSet(sorter.finish()).open()->next(); }), "is damaged"));
}

TEST_CASE("damage: deleting the lock file loses nothing") {
  const Victim victim;
  fs::remove(victim.folder + "/docfold.lock");
  TestStore store({.folder = victim.folder});
  CHECK(summary(store) == victim.whole);
}

TEST_SUITE_END();

}  // namespace docfold::testing
