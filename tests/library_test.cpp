// The public headers, used as an app would use them.
#include <docfold/c.h>
#include <docfold/docfold.h>

#include <thread>

#include "lib/base/parallel.h"
#include "tests/support/testing.h"

namespace docfold::testing {
namespace {

Collection numbers(const Database& db, int count) {
  std::vector<Document> documents;
  documents.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) documents.push_back({{"_id", i}, {"odd", i % 2 == 1}});
  db.collection("numbers").insert_many(documents);
  return db.collection("numbers");
}

void on_four_threads(const std::function<void()>& work) {
  const std::jthread threads[] = {std::jthread(work), std::jthread(work), std::jthread(work), std::jthread(work)};
}

}  // namespace

TEST_CASE("documents are written from lists or JSON, and read with typed getters") {
  Document expense{{"cents", 450}, {"tags", Array{"food", "work"}}, {"shop", {{"city", "Oslo"}}}, {"note", nullptr}};
  CHECK(expense == R"({"cents": 450, "tags": ["food", "work"], "shop": {"city": "Oslo"}, "note": null})"_json);
  CHECK(expense["tags.1"].as_string() == "work");
  CHECK(!expense["shop.street"]);
  CHECK(expense.set("cents", 5L)["cents"].type() == Type::Int64);
  CHECK(Document::from_json(expense.to_json()).bson() == expense.bson());
  CHECK(error_of([&] { expense["cents"].as_string(); }).starts_with("14"));
  CHECK_THROWS_AS(Value("\xff"), Error);
  CHECK_THROWS_AS(Document({{"a", 1}, {"a", 2}}), Error);
  CHECK_THROWS_AS(Document::from_bson("junk"), Error);
}

TEST_CASE("set and erase follow the path that [] does") {
  Document expense = R"({"shop": {"city": "Oslo"}, "tags": ["food"], "a.b": 1})"_json;
  for (const char* path : {"shop.city", "shop.address.street", "tags.0", "tags.2", "a.b", "cents"})
    CHECK(expense.set(path, 7)[path] == 7);
  CHECK(expense ==
        R"({"shop": {"city": 7, "address": {"street": 7}}, "tags": [7, null, 7], "a.b": 7, "cents": 7})"_json);
  CHECK(error_of([&] { expense.set("cents.whole", 1); }).starts_with("28"));
  CHECK(expense.erase("shop.address").erase("a.b").erase("tags").set("cents", Value()) ==
        R"({"shop": {"city": 7}})"_json);

  CHECK(Document().append("shop.city", "Oslo") == Document{{"shop.city", "Oslo"}});
  CHECK_THROWS_AS(expense.append("shop", 1), Error);
}

TEST_CASE("a missing value never changes what a call means") {
  const Database db = Database::in_memory();
  const Collection all = numbers(db, 3);
  const Value missing = Document{{"folder", "inbox"}}["foldr"];
  const Document gap{{"odd", missing}};
  const Document change{{"$set", {{"changed", true}}}};
  const auto is_refused = [](FunctionRef<void()> call) { return contains(error_of(call), "a missing value for"); };

  const Document outer{{"inner", gap}, {"list", Array{gap}}};
  for (const Document& filter :
       {gap, Document{{"odd", {{"$ne", missing}}}}, Document{{"absent", {{"$in", Array{missing}}}}},
        Document{{"$or", Array{gap}}}, Document{{"odd", true}}.set("odd", missing), Document().set("$and", Array{gap}),
        Document().append("odd", missing), outer["inner"].as_document(), outer["list"].as_array().at(0).as_document(),
        outer.fields().at(0).value.as_document()}) {
    INFO(filter);
    CHECK(is_refused([&] { all.delete_many(filter); }));
    CHECK(is_refused([&] { all.delete_one(filter); }));
    CHECK(is_refused([&] { all.update_many(filter, change); }));
    CHECK(is_refused([&] { all.replace_one(filter, {}); }));
    CHECK(is_refused([&] { all.find_one_and_update(filter, change); }));
    CHECK(is_refused([&] { all.find(filter); }));
    CHECK(is_refused([&] { all.find_one(filter); }));
    CHECK(is_refused([&] { all.count(filter); }));
    CHECK(is_refused([&] { all.distinct("odd", filter); }));
    CHECK(is_refused([&] { all.explain(filter); }));
    CHECK(is_refused([&] { all.aggregate({{{"$match", filter}}}); }));
    CHECK(is_refused([&] { all.map_reduce("emit(0, 0)", "() => 0", {{"query", filter}}); }));
    CHECK(is_refused([&] { all.create_index({{"odd", 1}}, {{"partialFilterExpression", filter}}); }));
    CHECK(is_refused([&] { db.create_map_reduce_view("v", "numbers", "emit(0, 0)", "() => 0", {{"query", filter}}); }));
    CHECK(is_refused(
        [&] { db.run_command({{"delete", "numbers"}, {"deletes", Array{Document{{"q", filter}, {"limit", 0}}}}}); }));
  }
  CHECK(is_refused([&] { all.update_many({}, {{"$pull", {{"items", gap}}}}); }));
  CHECK(is_refused([&] { all.update_many({}, Array{Document{{"$replaceWith", gap}}}); }));
  CHECK(is_refused([&] { all.update_many({}, change, {.array_filters = {gap}}); }));
  CHECK(is_refused([&] { all.find({}, {.projection = gap}); }));
  CHECK(is_refused([&] { all.find_one_and_update({}, change, {}, gap); }));
  CHECK(all.count({{"changed", nullptr}}) == 3);

  // A gap can be filled or erased, is not inherited by the other fields, and may be stored.
  CHECK(all.count(Document(gap).set("odd", true)) == 1);
  CHECK(all.count(Document(gap).erase("odd")) == 3);
  CHECK(all.count(Document{{"filter", {{"odd", true}}}, {"other", missing}}["filter"].as_document()) == 1);
  all.insert_one(gap);
  all.replace_one({{"_id", 0}}, gap);
  db.run_command({{"insert", "numbers"}, {"documents", Array{gap}}});
  CHECK(all.count({{"odd", {{"$exists", false}}}}) == 3);
}

TEST_CASE("a duplicate says which key it is") {
  const Database db = Database::in_memory();
  const Collection collection = numbers(db, 3);
  const auto details_of = [](FunctionRef<void()> call) {
    try {
      call();
    } catch (const Error& error) {
      return Document::from_bson(error.details());
    }
    return Document{{"threw", false}};
  };
  CHECK(details_of([&] { collection.insert_one({{"_id", 2}}); }) ==
        R"({"keyPattern": {"_id": 1}, "keyValue": {"_id": 2}})"_json);
  const Document index = R"({"createIndexes": "numbers", "indexes": [{"key": {"odd": -1}, "unique": true}]})"_json;
  CHECK(details_of([&] { db.run_command(index); }) ==
        R"({"keyPattern": {"odd": -1}, "keyValue": {"odd": false}})"_json);
  CHECK(details_of([&] { collection.drop_index("absent"); }).empty());
}

TEST_CASE("a callback that throws neither fails the commit nor keeps it from the others") {
  const Database db = Database::in_memory();
  int calls = 0;
  const auto throwing = [&](const std::vector<Change>& /*changes*/) {
    ++calls;
    throw std::range_error("mine");
  };
  const Subscription subscriptions[] = {db.on_commit(throwing), db.on_commit(throwing)};
  CHECK(numbers(db, 3).count() == 3);
  CHECK(calls == 2);
}

TEST_CASE("callbacks that write do not wait for each other" * doctest::test_suite("concurrency")) {
  const Database db = Database::in_memory();
  const auto log = [&](const std::vector<Change>& changes) {
    if (changes.front().collection == "input") db.collection("log").insert_one({});
  };
  const Subscription subscriptions[] = {db.on_commit(log), db.on_commit(log)};
  run_workers(4, [&](unsigned /*worker*/) {
    for (int step = 0; step < 100; ++step) db.collection("input").insert_one({});
  });
  CHECK(db.collection("log").count() == 800);
}

TEST_CASE("a batch with a duplicate inserts nothing") {
  const Collection collection = numbers(Database::in_memory(), 3);
  CHECK(error_of([&] { collection.insert_many({{{"_id", 7}}, {{"_id", 2}}}); }).starts_with("11000"));
  CHECK(collection.count() == 3);
}

TEST_CASE("a cursor keeps its snapshot, and outlives its database") {
  const TemporaryFolder folder;
  Cursor cursor = [&] {
    const Collection collection = numbers(Database::open(folder.path()), 5000);
    Cursor odd = collection.find({{"odd", true}}, {.sort = {{"_id", -1}}});
    collection.drop();
    return odd;
  }();
  const std::vector<Document> documents = cursor.to_vector();
  REQUIRE(documents.size() == 2500);
  CHECK(documents.front()["_id"] == 4999);
}

TEST_CASE("a transaction reads its own writes, and rolls back unless committed") {
  const Database db = Database::in_memory();
  const Collection outside = numbers(db, 2);
  std::vector<Change> changes;
  const Subscription subscription = db.on_commit([&](const std::vector<Change>& batch) { changes = batch; });
  for (const bool commits : {false, true}) {
    CHECK((outside.count() == 2 && changes.empty()));
    Transaction transaction = db.begin();
    transaction.collection("numbers").delete_one({{"_id", 0}});
    transaction.collection("log").insert_one({{"_id", "deleted"}});
    CHECK(transaction.collection("numbers").count() == 1);
    CHECK(outside.count() == 2);
    CHECK_THROWS_AS(outside.insert_one({}), Error);
    if (commits) transaction.commit();
  }
  CHECK(outside.count() == 1);
  REQUIRE(changes.size() == 2);
  CHECK((changes[0].kind == Change::Kind::Delete && changes[0].id == 0 && changes[1].collection == "log"));
}

TEST_CASE("threads lose no update, inside transactions or out") {
  const TemporaryFolder folder;
  const Database db = Database::open(folder.path());
  db.collection("counter").insert_one({{"n", 0}});
  on_four_threads([&] {
    for (int i = 0; i < 25; ++i) {
      db.collection("counter").update_one({}, {{"$inc", {{"n", 1}}}});
      Transaction transaction = db.begin();
      const Collection counter = transaction.collection("counter");
      counter.replace_one({}, {{"n", counter.find().to_vector().at(0)["n"].as_int64() + 1}});
      transaction.commit();
    }
  });
  CHECK(db.collection("counter").distinct("n") == Array{200});
}

TEST_CASE("a backup is a store of its own") {
  const TemporaryFolder folder;
  for (const Database& db : {Database::in_memory(), Database::open(folder.path("live"))}) {
    const TemporaryFolder copy;
    numbers(db, 10).create_index({{"odd", 1}});
    db.backup(copy.path());
    db.collection("numbers").delete_many({});
    CHECK(Database::open(copy.path()).collection("numbers").count({{"odd", true}}) == 5);
  }
}

TEST_CASE("a job in C++ gives what the same job in JavaScript gives") {
  const Collection collection = numbers(Database::in_memory(), 10'000);
  const JobFunctions functions{
      .map = [](const Document& number, const Emit& emit) { emit(number["odd"], number["_id"]); },
      .reduce =
          [](const Value&, Values& values) {
            double total = 0;
            for (const Value& value : values) total += value.as_double();
            return total;
          }};
  const Document options{{"out", {{"inline", 1}}}, {"threads", 4}, {"memoryLimitMB", 0.05}};
  const Value expected = Value::from_json(R"([{"_id": false, "value": 24995000}, {"_id": true, "value": 25000000}])");
  CHECK(collection.map_reduce(functions, options)["results"] == expected);
  CHECK(collection.map_reduce("n => emit(n.odd, n._id)", "(k, v) => Array.sum(v)", options)["results"] == expected);

  const JobFunctions failing{[](const Document&, const Emit&) { throw std::range_error("mine"); }, functions.reduce};
  CHECK_THROWS_AS(collection.map_reduce(failing, options), std::range_error);
}

TEST_CASE("a job reports progress, prints to a callback, and stops when asked") {
  const Database db = Database::in_memory();
  const Collection collection = numbers(db, 3);
  std::string printed;
  std::vector<Progress::Phase> phases;
  collection.map_reduce("n => { print(n._id); emit(0, 1); }", "(k, v) => v.length", {{"out", "output"}},
                        {.progress = [&](const Progress& progress) { phases.push_back(progress.phase); },
                         .print = [&](std::string_view line) { printed += line; }});
  CHECK(printed == "012");
  REQUIRE(!phases.empty());
  CHECK((phases.front() == Progress::Phase::Map && phases.back() == Progress::Phase::Commit));

  std::stop_source stop;
  const JobControl control{.stop = stop.get_token(), .print = [&](std::string_view) { stop.request_stop(); }};
  CHECK(error_of([&] {
          collection.map_reduce("() => { print(1); for (;;); }", "() => 0", {{"out", "output"}}, control);
        }).starts_with("11601"));
  CHECK(db.collection("output").distinct("value") == Array{3});
}

TEST_CASE("the C API runs commands in JSON and BSON, and answers bad ones") {
  docfold_store* store = docfold_open(nullptr, nullptr);
  const auto run = [&](const char* command) {
    const std::unique_ptr<char, decltype(&docfold_free)> reply(docfold_run_json(store, "test", command), docfold_free);
    return Document::from_json(reply.get());
  };
  CHECK(run(R"({"insert": "c", "documents": [{"_id": 1}]})")["n"] == 1);
  CHECK(run(R"({"nonsense": 1})")["code"] == 59);
  CHECK(run("{")["ok"] == 0);

  const Document find{{"find", "c"}};
  std::size_t size = 0;
  void* reply = docfold_run_bson(store, "test", find.bson().data(), find.bson().size(), &size);
  CHECK(Document::from_bson({static_cast<char*>(reply), size})["cursor.firstBatch.0._id"] == 1);
  docfold_free(reply);
  docfold_close(store);

  const TemporaryFolder folder;
  char* error = nullptr;
  CHECK(docfold_open(folder.write("file", "").c_str(), &error) == nullptr);
  CHECK(error != nullptr);
  docfold_free(error);
}

}  // namespace docfold::testing
