#include <docfold/docfold.h>
#include <fmt/format.h>
#include <rocksdb/db.h>

#include "lib/base/parallel.h"
#include "lib/bson/builder.h"
#include "storage/layout.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/inspection.h"

namespace docfold::testing {
namespace {

struct Definition {
  const char* name;
  const char* map;
  const char* reduce;
  const char* options = "{}";
  const char* source = "input";
};

// The padding fills blocks quickly, so that a few thousand documents give hot keys many of them.
constexpr Definition definitions[] = {
    {"sums", "d => emit(d.key, {n: d.n, pad: d.pad})",
     "(k, vs) => { let n = 0; for (const v of vs) n += v.n; return {n}; }"},
    {"means", "d => emit(d.key, d.n / 7)", "(k, vs) => Array.sum(vs) / vs.length",
     "{'query': {'n': {'$gt': 100}}, 'finalize': '(k, v) => [k, v, unit]', 'scope': {'unit': 'm'}}"},
    {"minima", "d => emit(d.key, {n: d.n, pad: d.pad})",
     "(k, vs) => { let least = vs[0].n; vs.forEach(v => { least = Math.min(least, v.n); }); return least; }"},
    {"appends", "d => { emit(d.key, d._id); emit(d.key, d.pad[0]); if (d.n % 3) emit({odd: d.n % 2}, d.n); }",
     "(k, vs) => { const all = []; vs.forEach(v => all.push(v)); return all; }"},
    {"tallies", "d => emit(0, {name: d.key, pad: d.pad})",
     "(k, vs) => { const t = {}; for (const v of vs) t[v.name] = (t[v.name] || 0) + 1; return t; }"},
    {"medians", "d => emit(d.key, d.n)", "(k, vs) => vs.sort((a, b) => a - b)[vs.length >> 1]",
     "{'engine': 'duktape', 'reduceSingles': true, 'threads': 3, 'memoryLimitMB': 0.2}"},
    {"stacked", "d => emit(typeof d._id, d.value.n)", "(k, vs) => Array.sum(vs)", "{}", "sums"},
};

bson::OwnedDocument command_for(const Definition& view) {
  return with(bson::make_document([&](bson::Builder& out) {
                out.add("createMapReduceView", view.name).add("source", view.source);
                out.add("map", view.map).add("reduce", view.reduce);
              }),
              json(view.options));
}

void require_fresh(TestStore& store, const Definition& view) {
  INFO(std::string(view.name));
  const auto text_and_bytes = [](bson::View document) { return show(document) + std::string(document.bytes()); };
  std::string actual;
  for (const bson::OwnedDocument& document : store.fetch(json(fmt::format("{{'find': '{}'}}", view.name))))
    actual += text_and_bytes(document);
  const bson::OwnedDocument reply = store.try_run(
      with(json(fmt::format("{{'mapReduce': '{}'}}", view.source)), job_options(view.map, view.reduce, view.options)));
  REQUIRE((reply["ok"].is_truthy() || reply["code"].as_integer() == 26));
  std::string expected;
  for (const bson::Element& result : reply["results"] ? reply["results"].as_document() : bson::View())
    expected += text_and_bytes(result.value.as_document());
  require_same_text(actual, expected);
}

class RandomWriter {
 public:
  explicit RandomWriter(Dice& dice) : dice_(dice) {}

  void load(TestStore& store) { insert(store, 2500); }

  void write(TestStore& store) {
    const std::size_t start = dice_.below(ids);
    const std::string near = fmt::format("{{'_id': {{'$gte': {}, '$lt': {}}}}}", start, start + 80);
    const auto update = [&](const std::string& filter, const std::string& change, bool many) {
      store.run(
          fmt::format("{{'update': 'input', 'updates': [{{'q': {}, 'u': {}, 'multi': {}}}]}}", filter, change, many));
    };
    switch (dice_.below(24)) {
      case 0: return update("{}", "{'$set': {'pad': 'short'}}", true);
      case 1: return replace_source(store);
      case 2: return rename_and_back(store);
      case 3: return update(near, dice_.one_in(2) ? "{'$set': {'n': 0.1}}" : "{'$set': {'n': 4e15}}", false);
      case 4: return update("{'n': {'$in': [0.1, 4e15]}}", "{'$set': {'n': 1}}", true);
      case 5:
      case 6: return void(store.run("{'findAndModify': 'input', 'sort': {'n': 1}, 'remove': true}"));
      case 7: return void(store.run("{'findAndModify': 'input', 'sort': {'_id': 1}, 'remove': true}"));
      case 8:
      case 9: return void(store.run(fmt::format("{{'delete': 'input', 'deletes': [{{'q': {}, 'limit': 0}}]}}", near)));
      default:
        return dice_.one_in(2) ? insert(store, 1 + dice_.below(120))
                               : update(near, "{'$set': {" + fields() + "}}", dice_.one_in(2));
    }
  }

 private:
  static constexpr std::size_t ids = 4000;

  std::string fields() {
    constexpr const char* keys[] = {"1", "1", "1", "{'$numberLong': '1'}", "'a'", "'a'", "null"};
    return fmt::format("'key': {}, 'n': {}, 'pad': '{}'",
                       dice_.one_in(9) ? std::to_string(dice_.below(200)) : dice_.pick(keys), dice_.below(1000),
                       std::string(1 + dice_.below(400), 'p'));
  }

  /// Some `_id`s are taken, and those inserts fail. Others come after all that there are.
  void insert(TestStore& store, std::size_t count) {
    const bool appends = count < 200 && dice_.one_in(2);
    std::string list;
    for (std::size_t i = 0; i < count; ++i)
      list += fmt::format("{}{{'_id': {}, {}}}", i > 0 ? "," : "", appends ? ++last_id_ : dice_.below(ids), fields());
    store.try_run(json(fmt::format("{{'insert': 'input', 'ordered': false, 'documents': [{}]}}", list)));
  }

  void replace_source(TestStore& store) {
    if (dice_.one_in(2))
      return void(store.run("{'aggregate': 'input', 'pipeline': [{'$skip': 9}, {'$out': 'input'}]}"));
    store.run("{'drop': 'input'}");
    require_fresh(store, definitions[0]);
    load(store);
  }

  static void rename_and_back(TestStore& store) {
    store.run("{'renameCollection': 'test.input', 'to': 'test.away'}");
    store.run("{'findAndModify': 'away', 'remove': true}");
    store.run("{'renameCollection': 'test.away', 'to': 'test.input'}");
  }

  Dice& dice_;

  std::size_t last_id_ = ids;
};

storage::RangeId documents_of(TestStore& store, const char* view) {
  return store.instance.store.find({"test", view})->id;
}

}  // namespace

TEST_CASE("a view equals a fresh job through writes, reads, reopenings and power cuts") {
  for (std::uint64_t seed = 0; seed < rounds(2); ++seed) {
    const TemporaryFolder folder;
    Dice dice(seed);
    RandomWriter writer(dice);
    std::optional<FaultyDisk> disk(folder.path());
    std::optional<TestStore> store(std::in_place, disk->store_options());
    writer.load(*store);
    for (const Definition& view : definitions) store->run(command_for(view));
    for (std::uint64_t step = 0; step < 150 / stride(); ++step) {
      INFO("seed ", seed, " step ", step);
      // A cut comes at any operation of a write, or of the reads after it.
      std::optional<FaultyDisk::Image> cut;
      if (dice.one_in(6)) {
        disk->on_operation([&, left = dice.below(8), tearing = Dice(step)](FaultyDisk::Operation operation) mutable {
          if (operation != FaultyDisk::Operation::Read && left-- == 0) cut = disk->torn_image(tearing);
          return FaultyDisk::Fault::None;
        });
      }
      writer.write(*store);
      for (const Definition& view : definitions) {
        if (dice.one_in(2)) require_fresh(*store, view);
      }
      disk->on_operation({});
      if (!cut && !dice.one_in(12)) continue;
      store.reset();
      if (cut) FaultyDisk::restore(*cut, folder.path());
      store.emplace(disk.emplace(folder.path()).store_options());
      require_sound(*store);
      store->try_run(json("{'renameCollection': 'test.away', 'to': 'test.input'}"));
      if (!store->instance.store.find({"test", "input"})) writer.load(*store);
    }
    store.reset();
    require_no_leftovers(folder.path());
  }
}

TEST_CASE("a hot key's summaries of summaries follow its changes") {
  // Under so long a key, eight entries fill a block at any level, so these documents make four.
  const char* map = "d => emit('k'.repeat(2100), {n: d.n, name: 'name' + d.n % 7, rare: 'r'.repeat(40) + d.n})";
  const Definition views[] = {
      {"sum", map, "(k, vs) => { let n = 0; for (const v of vs) n += v.n; return n; }"},
      {"most", map, "(k, vs) => { let most = vs[0].n; for (const v of vs) most = Math.max(most, v.n); return most; }"},
      {"tally", map, "(k, vs) => { const t = {}; for (const v of vs) t[v.name] = (t[v.name] || 0) + 1; return t; }"},
      {"set", map, "(k, vs) => { const seen = new Set(); for (const v of vs) seen.add(v.rare); return [...seen]; }"},
      {"list", map, "(k, vs) => vs.map(v => v.n).join()"},
  };
  constexpr const char* inexact[] = {"0.1", "4e15", "-4e15"};
  Dice dice(1);
  TestStore store;
  const auto put = [&](std::size_t first, std::size_t count) {
    std::string updates;
    for (std::size_t id = first; id < first + count; ++id) {
      const std::string n = dice.one_in(900) ? dice.pick(inexact) : std::to_string(dice.below(1000));
      updates += fmt::format("{{'q': {{'_id': {}}}, 'u': {{'n': {}}}, 'upsert': true}},", id, n);
    }
    updates.pop_back();
    store.run(fmt::format("{{'update': 'input', 'updates': [{}]}}", updates));
  };
  put(500, 700);
  for (const Definition& view : views) store.run(command_for(view));
  const storage::RangeId built = documents_of(store, "sum");
  for (std::uint64_t step = 0; step < rounds(60) / stride(); ++step) {
    INFO("step ", step);
    const std::size_t first = dice.below(1600);
    if (dice.one_in(3)) {
      store.run(fmt::format("{{'delete': 'input', 'deletes': [{{'q': {}, 'limit': 0}}]}}",
                            fmt::format("{{'_id': {{'$gte': {}, '$lt': {}}}}}", first, first + 150)));
    } else {
      put(first, 1 + dice.below(150));
    }
    for (const Definition& view : views) require_fresh(store, view);
  }
  CHECK(documents_of(store, "sum") == built);
}

TEST_CASE("a view follows a few changes in place, and is built again after many") {
  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  std::optional<TestStore> store(std::in_place, disk.store_options());
  store->insert("input", sample_documents(0, 1000));
  const Definition view{"view", "d => emit(d.n, 1)", "(key, ones) => ones.length"};
  store->run(command_for(view));
  const storage::RangeId built = documents_of(*store, "view");
  for (int id = 1000; id < 2000; id += 200) {
    store->insert("input", sample_documents(id, 200));
    require_fresh(*store, view);
  }
  CHECK(documents_of(*store, "view") == built);

  for (int id = 2000; id < 5000; ++id) store->insert("input", sample_documents(id, 1));
  require_fresh(*store, view);
  CHECK(documents_of(*store, "view") != built);
  store.reset();
  with_rocksdb(folder.path(), [](rocksdb::DB& db, rocksdb::ColumnFamilyHandle* catalog) {
    const std::unique_ptr<rocksdb::Iterator> records(db.NewIterator({}, catalog));
    int backlog = 0;
    for (records->Seek(storage::layout::key(storage::layout::journal_of({}))); records->Valid(); records->Next())
      ++backlog;
    CHECK((backlog > 0 && backlog < 600));
  });
}

TEST_CASE("a view reflects its writer's commits while others write and read" * doctest::test_suite("concurrency")) {
  const Database db = Database::in_memory();
  const Collection totals =
      db.create_map_reduce_view("totals", "input", "d => emit(d.by, 1)", "(key, ones) => Array.sum(ones)");
  run_workers(4, [&](unsigned worker) {
    for (int count = 1; count <= 100; ++count) {
      if (count % 10 == 0) {
        Transaction transaction = db.begin();
        transaction.collection("input").insert_one({{"by", worker}});
        CHECK(totals.find_one({{"_id", worker}}).value()["value"].as_int64() == count - 1);
        transaction.commit();
      } else {
        db.collection("input").insert_one({{"by", worker}});
      }
      if (count % 25 == 0) db.collection("input").aggregate({{{"$limit", 0x7FFFFFFF}}, {{"$merge", "input"}}});
      CHECK(totals.find_one({{"_id", worker}}).value()["value"].as_int64() == count);
    }
  });
}

}  // namespace docfold::testing
