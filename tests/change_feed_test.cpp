// The change feed, and other openers of a store that is in use. tests/scripts/watch.js has the events themselves.
#include <docfold/docfold.h>
#include <fmt/format.h>

#include <atomic>

#include "api/commands/commands.h"
#include "api/wire/client.h"
#include "lib/base/parallel.h"
#include "tests/support/faulty_disk.h"
#include "tests/support/testing.h"

namespace docfold::testing {
namespace {

/// The `cursor` of a reply.
bson::OwnedDocument watch(TestStore& store, const std::string& options) {
  const bson::OwnedDocument reply = store.run("{'aggregate': 'input', 'pipeline': [{'$changeStream': {" + options +
                                              "}}], 'cursor': {'batchSize': 100000}}");
  return bson::OwnedDocument(reply["cursor"].as_document());
}

std::string after(const bson::OwnedDocument& cursor) {
  return fmt::format("'resumeAfter': {{'_data': '{}'}}",
                     cursor["postBatchResumeToken"].as_document()["_data"].as_string());
}

}  // namespace

TEST_CASE("a token resumes after the store is opened again, but not in a copy") {
  const TemporaryFolder folder;
  Document token;
  {
    const Collection notes = Database::open(folder.path("store")).collection("notes");
    ChangeStream changes = notes.watch();
    notes.insert_many({{{"_id", 1}}, {{"_id", 2}}});
    CHECK(changes.next().value_or(Document())["documentKey._id"] == 1);
    token = changes.resume_token();
  }
  const Database db = Database::open(folder.path("store"));
  db.collection("notes").delete_one({{"_id", 1}});
  ChangeStream changes = db.watch({}, {.start_after = token});
  CHECK(changes.next().value_or(Document())["fullDocument._id"] == 2);
  CHECK(changes.next().value_or(Document())["operationType"] == "delete");
  CHECK(!changes.next());
  db.backup(folder.path("copy"));
  CHECK(error_of([&] { Database::open(folder.path("copy")).watch({}, {.start_after = token}); }).starts_with("286"));
}

TEST_CASE("the feed is bounded, has no gaps, and stops when nobody follows it") {
  TestStore store({.feed_size = 20'000});
  CHECK(!store.instance.store.feed().is_kept());
  const bson::OwnedDocument first = watch(store, "");
  bson::OwnedDocument latest = first;
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 30; ++i) store.insert("input", "{}");
    latest = watch(store, after(latest));
    REQUIRE(latest["firstBatch"].as_document().count() == 30);
  }
  CHECK(error_of([&] { watch(store, after(first)); }).starts_with("286"));
  for (int i = 0; i < 300; ++i) store.insert("input", "{}");
  CHECK(!store.instance.store.feed().is_kept());
  watch(store, "");
  CHECK(error_of([&] { watch(store, after(latest)); }).starts_with("286"));
}

TEST_CASE("after a power cut at any moment, the feed has just the commits that lasted, and all that were seen") {
  struct PowerCut {
    FaultyDisk::Image image;
    std::size_t events_seen;
  };
  const TemporaryFolder folder;
  FaultyDisk disk(folder.path());
  storage::StoreOptions options = disk.store_options();
  options.defer_sync = true;  // so that only the watcher syncs
  TestStore store(options);
  const std::string from_start = after(watch(store, ""));
  std::vector<PowerCut> cuts;
  std::size_t seen = 0;
  Dice dice(1);
  disk.on_operation([&](FaultyDisk::Operation /*operation*/) {
    cuts.push_back({disk.synced_image(), seen});
    cuts.push_back({disk.torn_image(dice), seen});
    return FaultyDisk::Fault::None;
  });
  for (int round = 0; round < 8; ++round) {
    store.insert("input", "{}, {}");
    if (round % 3 == 0) seen = watch(store, from_start)["firstBatch"].as_document().count();
  }
  disk.on_operation({});
  REQUIRE(cuts.back().events_seen == 14);
  for (const PowerCut& cut : cuts) {
    const TemporaryFolder copy;
    FaultyDisk::restore(cut.image, copy.path());
    TestStore recovered({.folder = copy.path()});
    const std::size_t events = watch(recovered, from_start)["firstBatch"].as_document().count();
    REQUIRE(events >= cut.events_seen);
    REQUIRE(events == recovered.fetch(json("{'find': 'input'}")).size());
  }
}

TEST_SUITE("concurrency") {
  TEST_CASE("a watcher sees each of many writers' commits once, and in order") {
    const Database db = Database::in_memory();
    ChangeStream changes = db.watch({{{"$match", {{"operationType", "insert"}}}}});
    const auto each = static_cast<std::int64_t>(rounds(200));
    std::int64_t seen[] = {0, 0};
    run_workers(3, [&](unsigned worker) {
      for (std::int64_t n = 0; worker < 2 && n < each; ++n)
        db.collection(fmt::format("c{}", worker)).insert_one({{"writer", worker}, {"n", n}});
      while (worker == 2 && seen[0] + seen[1] < 2 * each) {
        const Document event = changes.next(std::chrono::minutes(1)).value_or(Document());
        REQUIRE(event["fullDocument.n"] == seen[event["fullDocument.writer"].as_int64()]++);
      }
    });
    CHECK(!changes.next());
  }

  TEST_CASE("readers and clients beside the owner see whole states, while it replaces its files") {
    const TemporaryFolder folder;
    const Database db = Database::open(folder.path());
    CHECK(db.serve() == db.serve());
    constexpr int size = 300;
    for (int id = 0; id < size; id += 100)
      db.collection("input").insert_many(std::vector(100, Document{{"text", std::string(1000, 'x')}}));
    const auto replace = [&](std::uint64_t round) {
      db.collection("input").aggregate({{{"$set", {{"round", round}}}}, {{"$out", "output"}}});
    };
    replace(0);
    std::atomic<bool> is_done = false;
    run_workers(3, [&](unsigned worker) {
      for (std::uint64_t round = 1; worker == 0 && round <= rounds(30); ++round) replace(round);
      if (worker == 0) is_done = true;
      while (worker == 1 && !is_done) {
        const Collection output = Database::open_read_only(folder.path()).collection("output");
        REQUIRE(output.distinct("round").size() == 1);
        REQUIRE(output.find().to_vector().size() == size);
      }
      api::Instance empty({});
      while (worker == 2 && !is_done) {
        const std::unique_ptr<api::wire::Client> owner = api::wire::Client::attach(folder.path());
        REQUIRE(owner);
        const bson::OwnedDocument reply =
            api::run_or_throw({.instance = empty, .owner = owner.get()}, "test", json("{'count': 'output'}"));
        REQUIRE(reply["n"].as_integer() == size);
      }
    });
  }
}

}  // namespace docfold::testing
