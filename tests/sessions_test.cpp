// Sessions' transactions, side by side.
#include <fmt/format.h>

#include <atomic>

#include "lib/base/parallel.h"
#include "tests/support/testing.h"

namespace docfold::testing {
namespace {

class TestSession {
 public:
  TestSession(TestStore& store, std::size_t id) : store_(store), id_(id) {}

  /// The first command after a commit starts the next transaction.
  bson::OwnedDocument run(std::string_view fields) {
    const bool starts = !std::exchange(is_open_, true);
    if (starts) ++number_;
    return store_.run(
        fmt::format("{{{}, 'lsid': {{'id': {}}}, 'txnNumber': {}, 'autocommit': false, 'startTransaction': {}}}",
                    fields, id_, number_, starts));
  }

  std::int64_t count(std::string_view filter) {
    return run(fmt::format("'count': 'input', 'query': {}", filter))["n"].as_integer();
  }
  void update(std::size_t id, std::string_view change) {
    run(fmt::format("'update': 'input', 'updates': [{{'q': {{'_id': {}}}, 'u': {}}}]", id, change));
  }

  /// False after a conflict.
  bool commit() {
    const std::string error = error_of([&] { run("'commitTransaction': 1"); });
    is_open_ = false;
    REQUIRE((error == "no error" || error.starts_with("112")));
    return error == "no error";
  }

 private:
  TestStore& store_;
  std::size_t id_;
  int number_ = 0;
  bool is_open_ = false;
};

}  // namespace

TEST_CASE("a session's transaction") {
  TestStore store;
  store.insert("input", "{'_id': 1, 'n': 1}, {'_id': 2, 'n': 2}");
  store.run("{'createIndexes': 'input', 'indexes': [{'key': {'n': 1}, 'unique': true}]}");
  TestSession first(store, 1);
  TestSession second(store, 2);

  SUBCASE("holds up no writer, reads its snapshot, and never conflicts if it only reads") {
    CHECK(first.count("{}") == 2);
    store.insert("input", "{'_id': 3, 'n': 3}");
    store.run("{'drop': 'input'}");
    CHECK(first.count("{'n': {'$gt': 0}}") == 2);
    CHECK(first.commit());
  }
  SUBCASE("does not conflict over other documents, or over new ones") {
    for (TestSession* session : {&first, &second}) {
      const int id = session == &first ? 1 : 2;
      session->update(id, "{'$set': {'seen': true}}");
      std::string documents;
      for (int n = 10 * id; n < 10 * id + 6; ++n)
        documents += fmt::format("{}{{'n': {}}}", documents.empty() ? "" : ", ", n);
      session->run("'insert': 'input', 'documents': [" + documents + "]");
    }
    CHECK(first.commit());
    CHECK(second.commit());
    CHECK(store.run("{'count': 'input'}")["n"].as_integer() == 14);
  }
  SUBCASE("conflicts over a unique value") {
    first.run("'insert': 'input', 'documents': [{'n': 9}]");
    second.run("'insert': 'input', 'documents': [{'n': 9}]");
    CHECK(first.commit());
    CHECK(!second.commit());
  }
  SUBCASE("conflicts with whatever would have changed an answer") {
    for (const std::string filter : {"{}", "{'n': {'$gt': 2}}", "{'other': null}"}) {
      first.count(filter);
      first.run("'insert': 'log', 'documents': [{}]");
      store.insert("input", fmt::format("{{'n': {}}}", 10 + filter.size()));
      CHECK(!first.commit());
    }
    CHECK(store.contents("log").empty());
  }
  SUBCASE("conflicts with a new index, and with a change under a view that it read") {
    first.update(1, "{'$set': {'m': 1}}");
    store.run("{'createIndexes': 'input', 'indexes': [{'key': {'m': 1}}]}");
    CHECK(!first.commit());
    store.run(
        "{'createMapReduceView': 'total', 'source': 'input', 'map': 'emit(0, this.n)', 'reduce': '(k, v) => "
        "Array.sum(v)'}");
    store.insert("input", "{'_id': 3, 'n': 3}");
    CHECK(contains(show(second.run("'find': 'total'")), "value: 6"));
    second.run("'insert': 'log', 'documents': [{}]");
    store.insert("input", "{'_id': 4, 'n': 4}");
    CHECK(!second.commit());
  }
  SUBCASE("leaves no hole for a view that was defined meanwhile") {
    first.update(1, "{'$set': {'n': 5}}");
    store.run(
        "{'createMapReduceView': 'total', 'source': 'input', 'map': 'emit(0, this.n)', 'reduce': '(k, v) => "
        "Array.sum(v)'}");
    CHECK(first.commit());
    CHECK(store.contents("total") == "{_id: 0, value: 7}");
  }
  SUBCASE("that follows a conflict commits if its commands get the same replies") {
    for (const bool is_retry : {false, true}) {
      first.update(1, "{'$inc': {'hits': 1}}");
      store.run("{'update': 'input', 'updates': [{'q': {'_id': 1}, 'u': {'$inc': {'hits': 10}}}]}");
      CHECK(first.commit() == is_retry);
    }
    CHECK(contains(store.contents("input"), "hits: 21"));
  }
}

TEST_SUITE("concurrency") {
  // Each transaction takes a doctor off call if another is on, or else puts one on, and counts itself by reading and
  // setting. Write skew would leave nobody on call, and a lost update would show in the count.
  TEST_CASE("transactions have no lost update and no write skew") {
    constexpr std::size_t doctors = 3;
    TestStore store;
    store.insert("input",
                 "{'_id': 0, 'on': true}, {'_id': 1, 'on': true}, {'_id': 2, 'on': true}, {'_id': 9, 'turns': 0}");
    std::atomic<std::int64_t> counted = 0;
    std::atomic<int> conflicts = 0;
    const auto take_turn = [&](TestSession& session, Dice& dice) {
      const std::int64_t on_call = session.count("{'on': true, '_id': {'$lt': 9}}");
      REQUIRE(on_call >= 1);
      session.update(dice.below(doctors), on_call > 1 ? "{'$set': {'on': false}}" : "{'$set': {'on': true}}");
      if (!dice.one_in(3)) return false;
      const bson::OwnedDocument turns = session.run("'distinct': 'input', 'key': 'turns', 'query': {'_id': 9}");
      session.update(9,
                     fmt::format("{{'$set': {{'turns': {}}}}}", turns["values"].as_document()["0"].as_integer() + 1));
      return true;
    };
    // A thread interleaves two sessions, so that they overlap however threads are scheduled.
    run_workers(3, [&](unsigned worker) {
      Dice dice(worker);
      TestSession sessions[] = {{store, std::size_t{2} * worker}, {store, std::size_t{2} * worker + 1}};
      for (std::uint64_t round = 0; round < rounds(100); ++round) {
        const bool counts[] = {take_turn(sessions[0], dice), take_turn(sessions[1], dice)};
        for (std::size_t i = 0; i < std::size(sessions); ++i) {
          const bool committed = sessions[i].commit();
          counted += committed && counts[i] ? 1 : 0;
          conflicts += committed ? 0 : 1;
        }
      }
    });
    CHECK(conflicts > 0);
    CHECK(counted > 0);
    CHECK(contains(store.contents("input"), fmt::format("turns: {}}}", counted.load())));
  }
}

}  // namespace docfold::testing
