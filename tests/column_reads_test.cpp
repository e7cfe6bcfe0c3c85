// Whatever reads columns gives what it gives from rows, to the bit, and errors too. engine_model_test.cpp has the
// generated jobs.
#include <fmt/format.h>
#include <rocksdb/db.h>

#include "lib/query/prune.h"
#include "mr/pipeline/stage.h"
#include "storage/columns/column_scan.h"
#include "storage/columns/column_upkeep.h"
#include "storage/layout.h"
#include "tests/support/column_store.h"
#include "tests/support/inspection.h"
#include "tests/support/random_jobs.h"
#include "tests/support/random_queries.h"

namespace docfold::testing {
namespace {

using Documents = std::vector<bson::OwnedDocument>;

constexpr std::string_view every_accumulator =
    "'n': {'$sum': 1}, 'sum': {'$sum': '$n'}, 'avg': {'$avg': '$n'}, 'min': {'$min': '$n'}, 'max': {'$max': '$n'}, "
    "'first': {'$first': '$n'}, 'last': {'$last': '$n'}, 'push': {'$push': '$n'}, 'set': {'$addToSet': '$n'}, "
    "'merged': {'$mergeObjects': '$o'}, 'pop': {'$stdDevPop': '$n'}, 'samp': {'$stdDevSamp': '$n'}";

std::string exactly(bson::ValueView value) { return show(value) + std::string(value.payload()); }

/// What a command finds, or else its error.
std::string answer(TestStore& store, bson::View command) {
  return outcome_of([&] {
    std::string text;
    if (command["find"] || command["aggregate"]) {
      for (const bson::OwnedDocument& document : store.fetch(command)) text += exactly(document.view().value());
      return text;
    }
    const bson::OwnedDocument reply = store.run(command);
    for (const char* part : {"n", "values", "results", "counts"}) text += reply[part] ? exactly(reply[part]) : "";
    return text;
  });
}

/// The same documents in a store that never has columns, and in one for each state of them.
class Comparison {
 public:
  explicit Comparison(const Documents& documents, std::uint64_t segment_rows = 60) {
    rows_.insert("input", documents);
    for (const ColumnState state : {ColumnState::Fresh, ColumnState::Stale, ColumnState::Rebuilding})
      stores_.push_back(std::make_unique<ColumnStore>(documents, state, segment_rows));
  }

  /// Returns what they all gave.
  std::string check(FunctionRef<std::string(TestStore&)> read) {
    std::string expected = read(rows_);
    for (std::size_t number = 0; number < stores_.size(); ++number) {
      INFO("store ", number);
      require_same_text(read(*stores_[number]), expected);
    }
    return expected;
  }

  /// Returns whether it succeeded.
  bool check(bson::View command) {
    INFO(show(command));
    return check([&](TestStore& store) { return answer(store, command); }).ends_with("no error");
  }

 private:
  TestStore rows_;
  std::vector<std::unique_ptr<ColumnStore>> stores_;
};

/// Copies of a few documents of the jobs' grammar. Their numbers tie in several forms, and sum differently by order.
Documents job_documents(Dice& dice, std::size_t count) {
  const bson::OwnedValue numbers = json_value(
      "[1, 1.0, {'$numberLong': '1'}, 0.0, -0.0, 0.1, 1e16, -1e16, 3, 2147483647, 1e15, {'$numberLong': "
      "'4000000001'}]");
  const bson::View choices = numbers.get().as_document();
  Documents kinds(2 + dice.below(10));
  for (bson::OwnedDocument& kind : kinds) {
    kind = json(document_grammar().expand(dice, "{%D}", 2));
    const bson::ValueView number = choices[std::to_string(dice.below(choices.count()))];
    if (!dice.one_in(8)) kind = with(kind, bson::make_document([&](bson::Builder& out) { out.add("n", number); }));
  }
  return copies(kinds, count, dice);
}

/// The command takes no limits, so this goes beneath it.
std::string aggregate(TestStore& store, std::string_view pipeline, const storage::Resources& resources) {
  return outcome_of([&] {
    mr::pipeline::Environment environment{store.context.reader(), "test", resources};
    const bson::OwnedValue list = json_value(pipeline);
    const bson::View stages = list.get().as_document();
    const query::Constants constants;
    const mr::pipeline::Pipeline compiled(environment, stages, constants);
    const mr::Input input{.collection = {"test", "input"}, .paths = mr::pipeline::paths_read(environment, stages)};
    mr::pipeline::Stream stream{
        std::make_shared<mr::Splits>(mr::Splits::of_input(*environment.reader, input, resources))};
    std::string text;
    for (const auto output = compiled.run(std::move(stream)).whole(); output->next();)
      text += exactly(output->document().value());
    return text;
  });
}

std::string all_pruned(storage::RecordCursor& documents, const query::PathSet& paths) {
  Buffer bytes;
  while (documents.next()) query::prune(documents.document(), paths, bytes);
  return std::string(bytes.view());
}

}  // namespace

TEST_SUITE_BEGIN("column reads");

TEST_CASE("generated queries and pipelines give the same from columns") {
  constexpr std::string_view commands[] = {
      "{'find': 'input', 'filter': <F>}",
      "{'find': 'input', 'filter': {'$and': [<F>, <F>, <F>]}}",
      "{'find': 'input', 'filter': <F>, 'projection': {'a.<P>': 1, 'b': 1}}",
      "{'find': 'input', 'projection': {'<P>': 1, '_id': 0}}",
      "{'find': 'input', 'filter': <F>, 'projection': {'<P>': 0}}",
      "{'find': 'input', 'projection': {'c': 1, 'a': {'$slice': -1}, 'b': {'$elemMatch': {'<N>': 1}}}}",
      "{'find': 'input', 'filter': {'a.<N>': {'$gt': 0}}, 'projection': {'a.$': 1}}",
      "{'find': 'input', 'filter': <F>, 'sort': {'<P>': -1}, 'projection': {'<P>': 1}}",
      "{'find': 'input', 'filter': <F>, 'projection': {'a': 1}, 'hint': {'$natural': -1}}",
      "{'count': 'input', 'query': <F>}",
      "{'distinct': 'input', 'key': '<P>'}",
      "{'distinct': 'input', 'key': '<P>', 'query': <F>}",
      "{'aggregate': 'input', 'pipeline': [{'$match': <F>}, <S>], 'cursor': {}}",
      "{'aggregate': 'input', 'pipeline': [<S>, <S>, {'$project': {'a.<N>': 1, 'b.<P>': 1}}], 'cursor': {}}",
      "{'aggregate': 'input', 'pipeline': [<S>, {'$group': {'_id': <E>, 'n': {'$sum': '$<P>'}}}], 'cursor': {}}"};
  std::uint64_t failed = 0;
  for (std::uint64_t seed = 0; seed < rounds(25); ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    RandomQueries random(seed);
    Documents kinds(2 + dice.below(seed % 2 == 0 ? 8 : 60));
    for (bson::OwnedDocument& kind : kinds) kind = json(random.fill("<D>", 4));
    Comparison comparison(copies(kinds, 130, dice));
    for (const std::string_view command : commands) failed += comparison.check(json(random.fill(command))) ? 0 : 1;
  }
  CHECK(failed < rounds(25));
}

TEST_CASE("every accumulator gives the same from columns, at any threads and memory") {
  // The second and third leave nothing in a group's log, so that rows of a class are only counted.
  constexpr std::string_view fields[] = {
      every_accumulator, "'n': {'$sum': 1}, 'sum': {'$sum': '$n'}, 'avg': {'$avg': '$m'}",
      "'min': {'$min': '$n'}, 'max': {'$max': '$n'}, 'first': {'$first': '$n'}", "'last': {'$last': '$n'}",
      // With these no two rows are alike, and each operand is read or worked out by itself.
      "'ids': {'$push': '$_id'}, 'x': {'$max': '$o.x'}, 'a': {'$last': '$a'}, 'twice': {'$sum': {'$add': ['$m', "
      "'$m']}}",
      "'ids': {'$sum': {'$mod': ['$_id', 7]}}, 'inner': {'$push': '$a.x'}, 'all': {'$addToSet': '$o'}"};
  constexpr std::string_view beginnings[] = {
      "{'$group': {'_id': '$t'",
      "{'$group': {'_id': null",
      "{'$group': {'_id': '$n'",
      "{'$unwind': '$a'}, {'$group': {'_id': '$a'",
      "{'$unwind': '$a'}, {'$group': {'_id': {'t': '$t', 'x': '$a.x'}",
      "{'$unwind': '$a'}, {'$match': {'a': {'$ne': 1}}}, {'$group': {'_id': '$o.x'",
      "{'$match': {'m': {'$gt': 0}}}, {'$project': {'n': 1, 'm': 1, 'o': 1, 'k': ['$t']}}, {'$group': {'_id': '$k'"};
  for (std::uint64_t seed = 0; seed < rounds(10); ++seed) {
    Dice dice(seed);
    Comparison comparison(job_documents(dice, 400), 150);
    for (const std::string_view accumulated : fields) {
      const std::string pipeline = fmt::format("[{}, {}}}}}]", dice.pick(beginnings), accumulated);
      for (const storage::Resources& resources : {storage::Resources{1}, {3}, {1, 2000}, {3, 20'000}}) {
        INFO("seed ", seed, ": ", pipeline, " on ", resources.threads, " threads in ", resources.memory_limit);
        CHECK(comparison.check([&](TestStore& store) { return aggregate(store, pipeline, resources); })
                  .ends_with("no error"));
      }
    }
  }
}

TEST_CASE("jobs whose rows fall into classes give the same from columns") {
  constexpr std::string_view sum = "(key, values) => Array.sum(values)";
  constexpr std::string_view list = "(key, values) => values";
  constexpr std::pair<std::string_view, std::string_view> jobs[] = {
      {"d => emit(d.t, 1)", sum},
      {"d => emit(d.t, d.n)", sum},
      {"d => emit(d.n, d.m / 7)", sum},
      {"d => d.a.forEach(x => emit(x, d.m))", sum},
      {"d => { emit(d.s, 1); emit(d.s.slice(1), 2); emit(-d.m, 4); emit(d.m, 8); }", sum},
      {"d => emit(0, d.n)", "(key, values) => Math.min(...values)"},
      {"d => emit(d.m > 1, d.t)",
       "(key, values) => { const by = {}; for (const v of values) by[v] = (by[v] || 0) + 1; return by; }"},
      {"d => emit(d.t, [d.o, d.v])", list},
      {"d => { emit(d.t, 1); if (d.m > 2) try { d.none.deeper; } catch (e) { emit(e.name, 1); } }", sum},
      {"d => { emit(d.t, 1); if (d.m == 1) d.o.none.deeper; }", sum},
      {"d => emit(d.t, total += d.m)", list}};
  const std::vector<bson::OwnedDocument> variants = job_variants();
  for (std::uint64_t seed = 0; seed < rounds(5); ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    Comparison comparison(job_documents(dice, 400), 150);
    for (const auto& [map, reduce] : jobs) {
      const char* options =
          dice.one_in(3) ? "{'scope': {'total': 0}, 'query': {'m': {'$ne': 2}}}" : "{'scope': {'total': 0}}";
      for (const bson::OwnedDocument& variant : variants) {
        if (variant["engine"].as_string() == "auto" || dice.one_in(4))
          comparison.check(with(job(map, reduce, options), variant));
      }
    }
  }
}

TEST_CASE("a view that is built from columns is the same, and can be kept up") {
  for (std::uint64_t seed = 0; seed < rounds(12); ++seed) {
    Dice dice(seed);
    const Documents documents = job_documents(dice, 130);
    const bson::OwnedDocument definition = bson::make_document([&](bson::Builder& out) {
      out.add("createMapReduceView", "view").add("source", "input");
      out.add("map", job_grammar().expand(dice, "function () { %E }", 0));
      out.add("reduce", job_grammar().expand(dice, "%R", 0));
      out.add("query", json(dice.one_in(2) ? "{}" : "{'m': {'$gt': 0}}").view());
    });
    const bson::OwnedDocument variant = dice.pick(job_variants());
    INFO("seed ", seed, ": ", show(definition), show(variant));
    Comparison(documents).check([&](TestStore& store) {
      const std::string error = error_of([&] { store.run(with(definition, variant)); });
      const std::string built = answer(store, json("{'find': 'view'}"));
      store.insert("input", "{'_id': 40.25, 'n': 1, 'm': 1, 't': 'a'}");
      return error + built + answer(store, json("{'find': 'view'}"));
    });
  }
}

TEST_CASE("a scan of columns gives its snapshot's rows, while they are changed and rebuilt") {
  TestStore store({.columns = {.fewest_documents = 1, .segment_rows = 100}});
  store.insert("input", sample_documents(0, 600));
  store.instance.store.column_upkeep().run_now();
  std::atomic<bool> is_done = false;
  const auto write = [&] {
    Dice dice(1);
    for (int round = 0; !is_done; ++round) {
      const std::string filter = fmt::format("{{'_id': {}}}", dice.below(700));
      store.run(dice.one_in(3) ? fmt::format("{{'delete': 'input', 'deletes': [{{'q': {}, 'limit': 1}}]}}", filter)
                               : fmt::format("{{'update': 'input', 'updates': [{{'q': {}, 'u': {{'n': {}}}, "
                                             "'upsert': true}}]}}",
                                             filter, round));
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  };
  const std::jthread writer(write);
  query::PathSet paths;
  paths.add("n");
  std::uint64_t from_columns = 0;
  std::uint64_t differing = 0;
  for (std::uint64_t round = 0; round < rounds(300); ++round) {
    if (round % 10 == 0) store.instance.store.column_upkeep().wait();
    const storage::Snapshot snapshot(store.instance.store);
    const storage::CollectionPointer collection = snapshot.require({"test", "input"});
    std::string why_not;
    const auto scan = storage::ColumnScan::plan(snapshot, *collection, {}, paths, 2, why_not);
    if (!scan) continue;
    std::string actual;
    for (std::size_t part = 0; part < scan->parts(); ++part) actual += all_pruned(*scan->open(part, {}), paths);
    differing += actual != all_pruned(*snapshot.scan(collection->id, {}), paths) ? 1 : 0;
    from_columns += scan->parts_from_columns();
  }
  is_done = true;
  CHECK(differing == 0);
  CHECK(from_columns > 0);
}

TEST_CASE("every kind of reader uses the columns: it answers when the rows have gone") {
  const Documents commands = {
      json("{'find': 'input', 'filter': {'n': 3}, 'projection': {'tags': 1}}"),
      json("{'count': 'input', 'query': {'n': 3}}"),
      json("{'distinct': 'input', 'key': 'n'}"),
      json("{'aggregate': 'input', 'pipeline': [{'$match': {'n': 3}}, {'$project': {'tags': 1}}], 'cursor': {}}"),
      json("{'aggregate': 'input', 'pipeline': [{'$unwind': '$tags'}, {'$sortByCount': '$tags'}], 'cursor': {}}"),
      job("d => emit(d.n, 1)", "(key, values) => values.length"),
      job("d => emit(d.n, 1)", "(key, values) => values.length", "{'engine': 'duktape'}")};
  const TemporaryFolder folder;
  const storage::StoreOptions options{.folder = folder.path(),
                                      .columns = {.fewest_documents = 1, .background_upkeep = false}};
  storage::RangeId rows{};
  const auto read = [&](std::string_view view) {
    TestStore store(options);
    rows = store.context.reader()->require({"test", "input"})->id;
    store.run(
        fmt::format("{{'createMapReduceView': '{}', 'source': 'input', 'map': 'd => emit(d.n, 1)', "
                    "'reduce': '(key, values) => values.length'}}",
                    view));
    std::vector<std::string> answers = {store.contents(view)};
    for (const bson::OwnedDocument& command : commands) answers.push_back(answer(store, command));
    return answers;
  };
  {
    TestStore store(options);
    import_documents(store, sample_documents(0, 50), true);
  }
  const std::vector<std::string> before = read("first");
  with_rocksdb(folder.path(), [&](rocksdb::DB& db, rocksdb::ColumnFamilyHandle* /*catalog*/) {
    for (int id = 0; id < 50; ++id)
      REQUIRE(db.Delete({}, storage::layout::key(rows, bson::key_of(bson::make_value(id).get()))).ok());
  });
  const std::vector<std::string> after = read("second");
  for (std::size_t number = 0; number < before.size(); ++number) CHECK(after[number] == before[number]);
  CHECK(TestStore(options).contents("input").empty());
}

TEST_CASE("verbose and explain name the paths that come from columns, or say why none do") {
  const auto check = [](TestStore& store, std::string_view map, std::string_view options, std::string_view use,
                        int splits) {
    const bson::OwnedDocument command = job(map, "(key, values) => values.length", options);
    const bson::OwnedDocument explained = store.run(with(command, json("{'explain': true}")));
    CHECK(show(explained["plan"].as_document()["columns"]) == fmt::format("{{{}}}", use));
    const bson::OwnedDocument done = store.run(command);
    // These rows are all alike, so they are counted, and need no batch.
    CHECK(show(done["stats"].as_document()["columns"]) == fmt::format("{{{}, splits: {}, batches: 0}}", use, splits));
  };
  constexpr std::string_view map = "d => emit(d.n, d.o.x)";
  const auto check_rows = [&](TestStore& store, std::string_view options, std::string_view reason) {
    check(store, map, options, fmt::format(R"(paths: [], rowsBecause: "{}")", reason), 0);
  };
  Dice dice(0);
  const Documents documents = copies({{json("{'n': 1, 'm': 2, 'o': {'x': 3, 'y': 4}}")}}, 120, dice);

  TestStore small;
  small.insert("input", documents);
  check_rows(small, "{}", "the collection is small");

  ColumnStore store(documents, ColumnState::Absent);
  check_rows(store, "{}", "they have yet to be built");
  store.instance.store.column_upkeep().run_now();
  check(store, map, "{}", R"(paths: ["n", "o.x"])", 2);
  check(store, map, "{'query': {'m': 2}, 'engine': 'duktape'}", R"(paths: ["m", "n", "o.x"])", 2);
  check(store, "d => emit(1, d)", "{}", R"(paths: [], rowsBecause: "whole documents are read")", 0);
  check(store, "d => emit(1, d)", "{'query': {'m': 0}}", R"(paths: ["m"], rowsBecause: "map reads whole documents")",
        2);
  check_rows(store, "{'limit': 5}", "it has a limit or a skip");
  check_rows(store, "{'sort': {'m': 1}}", "the input is sorted");
  check_rows(store, "{'query': {'_id': 5}}", "an index chooses the documents");
  store.run("{'update': 'input', 'updates': [{'q': {}, 'u': {'$inc': {'m': 1}}, 'multi': true}]}");
  check_rows(store, "{}", "too many documents have changed since they were built");
}

TEST_SUITE_END();

}  // namespace docfold::testing
