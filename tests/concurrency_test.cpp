// Threads that use one store at once, through the public API. Each test has a model that only serializable writes and
// snapshot reads can satisfy.
#include <docfold/docfold.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "lib/base/parallel.h"
#include "tests/support/testing.h"

namespace docfold::testing {
namespace {

constexpr const char* sum = "(key, values) => Array.sum(values)";

/// Runs each writer once, and the readers again and again until the writers are done.
void race(const std::vector<std::function<void()>>& writers, const std::vector<std::function<void()>>& readers) {
  std::atomic<std::size_t> writing = writers.size();
  run_workers(static_cast<unsigned>(writers.size() + readers.size()), [&](unsigned worker) {
    if (worker < writers.size()) {
      const std::shared_ptr<void> done(nullptr, [&](void*) { --writing; });
      return writers[worker]();
    }
    do {
      readers[worker - writers.size()]();
    } while (writing > 0);
  });
}

}  // namespace

TEST_SUITE_BEGIN("concurrency");

TEST_CASE("transfers, queries, index builds and jobs agree with a ledger") {
  const TemporaryFolder folder;
  const Database db = Database::open(folder.path());
  const Collection accounts = db.collection("accounts");
  constexpr int count = 40;
  for (int id = 0; id < count; ++id) accounts.insert_one({{"_id", id}, {"cents", 0}});
  std::array<std::atomic<int>, count> model{};

  const auto transferrer = [&](std::uint64_t seed) {
    return [&, seed] {
      Dice dice(seed);
      for (std::uint64_t round = 0; round < rounds(150); ++round) {
        const std::size_t from = dice.below(count), to = dice.below(count);
        const int cents = static_cast<int>(dice.below(100));
        Transaction transfer = db.begin();
        const Collection within = transfer.collection("accounts");
        // Reading and then setting loses an update unless transactions are serializable.
        const std::int64_t balance = within.find_one({{"_id", from}}).value()["cents"].as_int64();
        within.update_one({{"_id", from}}, {{"$set", {{"cents", balance - cents}}}});
        within.update_one({{"_id", to}}, {{"$inc", {{"cents", cents}}}});
        if (dice.one_in(5)) continue;
        transfer.commit();
        model[from] -= cents;
        model[to] += cents;
      }
    };
  };
  const auto through_index = [&] {
    std::int64_t total = 0, seen = 0;
    for (const Document& account : accounts.find({{"cents", {{"$gt", -1e9}}}})) {
      total += account["cents"].as_int64();
      ++seen;
    }
    CHECK((total == 0 && seen == count));
  };
  const auto by_job = [&](const char* engine) {
    return [&, engine] {
      const Document options{{"out", {{"inline", 1}}}, {"threads", 3}, {"engine", engine}};
      CHECK(accounts.map_reduce("doc => emit(0, doc.cents)", sum, options)["results.0.value"].as_int64() == 0);
    };
  };
  race({transferrer(1), transferrer(2)}, {through_index, by_job("auto"), by_job("duktape"),
                                          [&] { accounts.drop_index(accounts.create_index({{"cents", 1}})); }});
  for (const Document& account : accounts.find())
    CHECK(account["cents"].as_int64() == model.at(static_cast<std::size_t>(account["_id"].as_int64())));
}

TEST_CASE("a reader sees a whole output, and a write to the target of a job is not lost") {
  const TemporaryFolder folder;
  const Database db = Database::open(folder.path());
  const Collection input = db.collection("input");
  const Collection output = db.collection("output");
  const char* mode = "merge";
  int keys = 1500;
  SUBCASE("replace") { mode = "replace"; }
  SUBCASE("merge in one batch") { keys = 50; }
  SUBCASE("merge by copying") { keys = 5000; }
  SUBCASE("reduce") { mode = "reduce"; }
  std::vector<Document> documents;
  for (int id = 0; id < keys; ++id) documents.push_back({{"_id", id}});
  input.insert_many(documents);

  const auto run_jobs = [&] {
    for (std::uint64_t round = 0; round < rounds(12); ++round) {
      input.map_reduce("doc => emit(doc._id, round + '.'.repeat(60))", "(key, values) => values[0]",
                       {{"out", {{mode, "output"}}}, {"scope", {{"round", round}}}, {"threads", 2}});
    }
  };
  const auto read_whole = [&] {
    const std::vector<Document> found = output.find({{"_id", {{"$gte", 0}}}}).to_vector();
    CHECK((found.empty() || std::ssize(found) == keys));
    CHECK(std::ranges::all_of(found, [&](const Document& each) { return each["value"] == found[0]["value"]; }));
  };
  int written = 0;
  race({run_jobs}, {read_whole, [&] { output.insert_one({{"_id", -++written}}); }});
  if (std::string_view(mode) != "replace") CHECK(output.count({{"_id", {{"$lt", 0}}}}) == written);
}

TEST_CASE("a commit that is sent again while the first is under way succeeds too, and is applied once") {
  const TemporaryFolder folder;
  const Database db = Database::open(folder.path());
  const int transactions = static_cast<int>(rounds(30));
  for (int number = 0; number < transactions; ++number) {
    const auto within = [&](Document command) {
      db.run_command(command.set("lsid.id", 1).set("txnNumber", number).set("autocommit", false));
    };
    within({{"insert", "log"}, {"documents", Array{Document()}}, {"startTransaction", true}});
    run_workers(3, [&](unsigned /*worker*/) { within({{"commitTransaction", 1}}); });
  }
  CHECK(db.collection("log").count() == transactions);
}

TEST_CASE("a view that is defined on a view, while that is being refreshed, never falls behind") {
  const Database db = Database::in_memory();
  const Collection input = db.collection("input");
  const Collection lower = db.create_map_reduce_view("lower", "input", "doc => emit(doc._id % 4, 1)", sum);
  const auto define_write_and_read = [&] {
    for (std::int64_t written = 0; written < static_cast<std::int64_t>(rounds(100)); written += 2) {
      input.insert_one({{"_id", written}});
      lower.count();  // so that a reader who also found it stale begins an upkeep with nothing to do yet
      const Collection upper = db.create_map_reduce_view("upper", "lower", "row => emit(0, row.value)", sum);
      input.insert_one({{"_id", written + 1}});
      CHECK(upper.find_one().value()["value"] == written + 2);
      upper.drop();
    }
  };
  const auto refresh_lower = [&] { lower.count(); };
  race({define_write_and_read}, {refresh_lower, refresh_lower});
}

TEST_CASE("a second opener is told so, under any spelling, and the first keeps its lock") {
  const TemporaryFolder folder;
  const Database first = Database::open(folder.path("store"));
  std::filesystem::create_directory_symlink("store", folder.path("link"));
  for (const char* spelling : {"store", "./store/", "link", "store"})
    CHECK(contains(error_of([&] { Database::open(folder.path(spelling)); }), "already open"));
}

TEST_CASE("a cancel that comes in the middle of a check is not taken for a time limit") {
  for (int round = 0; round < 200; ++round) {
    std::stop_source stop;
    const Interrupt interrupt(stop.get_token());
    const std::jthread canceller([&] { stop.request_stop(); });
    const auto poll = [&] {
      for (;;) interrupt.check();
    };
    REQUIRE(contains(error_of(poll), "11601"));
  }
}

TEST_CASE("a cancel from another thread ends a runaway job on both tiers") {
  const Collection input = Database::in_memory().collection("input");
  input.insert_many({{}, {}});
  for (const char* engine : {"auto", "duktape"}) {
    for (const char* map : {"doc => { for (;;); }", "doc => { for (;;) /(a+)+$/.test('a'.repeat(60) + 'b'); }"}) {
      std::stop_source stop;
      const std::jthread canceller([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        stop.request_stop();
      });
      const auto run = [&] {
        input.map_reduce(map, sum, {{"engine", engine}, {"threads", 2}}, {.stop = stop.get_token()});
      };
      CHECK(contains(error_of(run), "11601"));
    }
  }
}

TEST_SUITE_END();

}  // namespace docfold::testing
