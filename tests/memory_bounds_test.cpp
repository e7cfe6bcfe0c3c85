// Work that passes its share of memory goes on from disk, and gives the same answer.
#include <fmt/format.h>

#include "api/operations/reads.h"
#include "mr/pipeline/pipeline.h"
#include "tests/support/testing.h"

namespace docfold::testing {
namespace {

std::string aggregate_within(TestStore& store, std::size_t memory_limit, std::string_view stages) {
  const std::shared_ptr<mr::pipeline::Environment> environment(
      new mr::pipeline::Environment{store.context.reader(), "test", {2, memory_limit}});
  const bson::OwnedValue list = json_value(stages);
  std::string text;
  for (const auto results = mr::pipeline::run(environment, {{{"test", "input"}}, list.get().as_document()});
       results->next();)
    text += show(results->document());
  return text;
}

}  // namespace

TEST_CASE("memory: open cursors share one bound") {
  constexpr std::size_t wanted = storage::query_memory_limit;
  constexpr std::size_t count = 200;
  TestStore store;
  const std::string padding(200'000, 'x');
  for (std::size_t id = 0; id < count; ++id)
    store.insert(
        "input",
        {bson::make_document([&](bson::Builder& out) { out.add("rank", count - id).add("padding", padding); })});

  const bson::OwnedDocument sort = json("{'rank': 1}");
  std::vector<storage::CursorPointer> cursors;
  for (int opened = 0; opened < 6; ++opened)
    cursors.push_back(api::find(store.context, {"test", "input"}, {.sort = sort}));
  CHECK(storage::memory_for_cursor(wanted) < wanted / 4);
  std::int64_t last = 0;
  while (cursors.back()->next()) REQUIRE(cursors.back()->document()["rank"].as_integer() == ++last);
  CHECK(last == count);
  cursors.clear();
  CHECK(storage::memory_for_cursor(wanted) == wanted);
}

TEST_CASE("memory: stages give the same results when little fits") {
  TestStore store;
  Dice dice(1);
  std::vector<bson::OwnedDocument> documents;
  for (int id = 0; id < 600; ++id)
    documents.push_back(json(
        fmt::format("{{'_id': {}, 'a': {}, 'b': [{}, {}]}}", id, dice.below(40), dice.below(300), dice.below(300))));
  store.insert("input", documents);
  for (const std::string_view stages : {
           "[{'$lookup': {'from': 'input', 'localField': 'b', 'foreignField': 'b', 'as': 'same'}}]",
           "[{'$limit': 20}, {'$graphLookup': {'from': 'input', 'startWith': '$a', 'connectFromField': 'b', "
           "'connectToField': '_id', 'maxDepth': 2, 'depthField': 'depth', 'as': 'reached'}}]",
           "[{'$setWindowFields': {'partitionBy': '$a', 'sortBy': {'_id': -1}, 'output': {'rank': {'$rank': {}}, "
           "'near': {'$push': '$b', 'window': {'documents': [-2, 1]}}, 'all': {'$sum': '$_id'}}}}]",
           "[{'$bucketAuto': {'groupBy': '$a', 'buckets': 7, 'output': {'ids': {'$push': '$_id'}}}}]",
           "[{'$bucket': {'groupBy': '$a', 'boundaries': [0, 10, 30], 'default': 'rest', "
           "'output': {'middle': {'$median': {'input': '$_id', 'method': 'approximate'}}}}}]",
           "[{'$group': {'_id': '$a', 'top': {'$topN': {'n': 2, 'sortBy': {'b': 1}, 'output': '$_id'}}}}]",
           "[{'$densify': {'field': '_id', 'partitionByFields': ['a'], 'range': {'step': 50, 'bounds': 'full'}}}]",
           "[{'$unionWith': 'input'}, {'$sort': {'a': 1}}]",
       }) {
    INFO(stages);
    const std::string expected = aggregate_within(store, storage::default_memory_limit, stages);
    CHECK(expected.size() > 50);
    require_same_text(aggregate_within(store, 8 << 10, stages), expected);
  }
}

}  // namespace docfold::testing
