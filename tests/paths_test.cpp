// What filters, expressions, sorts and pipelines say that they read, and that they read nothing else.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lib/query/accumulators/accumulator.h"
#include "lib/query/prune.h"
#include "mr/pipeline/stage.h"
#include "tests/support/random_queries.h"

namespace docfold::testing {
namespace {

namespace pipeline = mr::pipeline;
using query::PathSet;

std::string listed(const PathSet& paths) {
  return paths.is_everything() ? "everything" : fmt::format("{}", fmt::join(paths.dotted_paths(), " "));
}

void check_on_pruned(RandomQueries& random, const PathSet& paths, FunctionRef<std::string(bson::View)> answer) {
  for (int i = 0; i < 8; ++i) {
    const bson::OwnedDocument whole = json(random.fill("<D>", 4));
    Buffer bytes;
    const bson::View pruned = query::prune(whole, paths, bytes);
    INFO(show(whole), " pruned to ", show(pruned));
    REQUIRE(outcome_of([&] { return answer(pruned); }) == outcome_of([&] { return answer(whole); }));
  }
}

/// Each buffer of documents is a split.
std::string run_stages(pipeline::Environment& environment, bson::View stages, const std::vector<Buffer>& splits) {
  const query::Constants constants;
  const pipeline::Pipeline compiled(environment, stages, constants);
  const auto open = [&](std::size_t split) { return mr::read_documents(splits[split]); };
  pipeline::Stream input{std::make_shared<mr::Splits>(splits.size(), open, environment.resources)};
  std::string text;
  for (const auto output = compiled.run(std::move(input)).whole(); output->next();) text += output->document().bytes();
  return text;
}

}  // namespace

TEST_CASE("paths: filters name what they read") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"{}", ""},
      {"{'b.c': 1, 'a': {'$gt': 1}}", "a b.c"},
      {"{'$or': [{'a.b': 1}, {'a': 2}]}", "a"},
      {"{'a': {'$size': 2}, 'a.b': 1}", "a.b"},
      {"{'a': {'$elemMatch': {'b': 1, 'c.d': 2}}}", "a.b a.c.d"},
      {"{'$expr': {'$let': {'vars': {'v': '$a.b'}, 'in': ['$$v.c', '$$ROOT.d']}}}", "a.b d"},
      {"{'$expr': '$$ROOT'}", "everything"},
      {"{'a': 1, '$where': 'true'}", "everything"},
  };
  const auto any_script = [](std::string_view) { return [](bson::View) { return true; }; };
  for (const auto& [filter, paths] : cases) CHECK(listed(query::Filter(json(filter), any_script).paths()) == paths);
}

TEST_CASE("paths: a filter's conjuncts are filters, and outlive it") {
  const std::vector<query::Filter> parts =
      query::Filter(json("{'a': 1, '$and': [{'b.c': 2}, {'$or': [{'d': 3}, {'e': 4}]}]}")).conjunct_filters();
  REQUIRE(parts.size() == 3);
  CHECK(listed(parts[1].paths()) == "b.c");
  CHECK(listed(parts[2].paths()) == "d e");
  CHECK(parts[2].matches(json("{'e': 4}")));
  CHECK_FALSE(parts[0].matches(json("{'e': 4}")));
}

TEST_CASE("paths: pipelines name what they read") {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"[{'$match': {'a': 1}}, {'$limit': 1}]", "everything"},
      {"[{'$count': 'n'}]", ""},
      {"[{'$match': {'a': 1}}, {'$sort': {'b.c': 1}}, {'$project': {'d': 1}}]", "_id a b.c d"},
      {"[{'$project': {'a': 1, 'b': 1}}, {'$sortByCount': '$a.x'}]", "a.x"},
      {"[{'$unwind': '$a'}, {'$group': {'_id': '$a.b', 'n': {'$sum': '$a.c'}}}]", "a.b a.c"},
      {"[{'$addFields': {'x': '$a'}}, {'$unset': 'b'}, {'$group': {'_id': ['$x.y', '$b', '$c']}}]", "a c x"},
      {"[{'$lookup': {'from': 'o', 'localField': 'a', 'foreignField': 'f', 'as': 'j'}}, {'$sortByCount': '$j.b'}]",
       "a j"},
      {"[{'$facet': {'x': [{'$sortByCount': '$a'}], 'y': [{'$match': {'b': 1}}, {'$count': 'n'}]}}]", "a b"},
      {"[{'$unset': 'a'}, {'$out': 'o'}]", "everything"},
  };
  const TestStore store;
  pipeline::Environment environment{store.context.reader(), "test", store.context.resources()};
  for (const auto& [stages, paths] : cases)
    CHECK(listed(pipeline::paths_read(environment, json_value(stages).get().as_document())) == paths);
}

TEST_CASE("paths: pruning keeps order, lengths and the scalars on the way") {
  PathSet paths;
  paths.add("a.b");
  paths.add("c");
  Buffer bytes;
  CHECK(show(query::prune(json("{'c': {'x': 1}, 'd': 2, 'a': [3, {'x': 4}, [{'b': [5], 'x': 6}]]}"), paths, bytes)) ==
        show(json("{'c': {'x': 1}, 'a': [3, {}, [{'b': [5]}]]}")));
}

TEST_CASE("paths: filters, expressions and sorts do not notice pruning") {
  for (std::uint64_t seed = 0; seed < rounds(400); ++seed) {
    RandomQueries random(seed);
    const bson::OwnedDocument parts =
        json(random.fill("{'filter': <F>, 'value': <E>, 'sort': {'<N>.<P>': 1, '<N>': -1}}"));
    INFO(show(parts));
    const query::Filter filter(parts["filter"].as_document());
    check_on_pruned(random, filter.paths(), [&](bson::View document) {
      std::string_view position;
      const bool matches = filter.matches(document, &position);
      return fmt::format("{} {}", matches, position);
    });
    const query::Expression expression = query::compile_expression(parts["value"], {});
    check_on_pruned(random, expression.paths(), [&](bson::View document) {
      query::Evaluation evaluation;
      evaluation.start(document);
      const bson::ValueView value = expression(evaluation);
      return value ? show(value) : "missing";
    });
    const auto sort = query::KeyPattern::for_sort(parts["sort"].as_document());
    check_on_pruned(random, sort.paths(), [&](bson::View document) {
      Buffer key;
      sort.append_sort_key(key, document);
      return std::string(key.view());
    });
  }
}

TEST_CASE("paths: pipelines do not notice pruning") {
  TestStore store;
  store.insert("other", "{'_id': 1, 'a': 1, 'b': {'a': 2}}, {'_id': 2, 'a': null}, {'_id': 3, 'a': {}}");
  pipeline::Environment environment{store.context.reader(), "test", {1, store.context.resources().memory_limit}};
  for (std::uint64_t seed = 0; seed < rounds(600); ++seed) {
    RandomQueries random(seed);
    const std::string text = random.fill(seed % 2 == 0 ? "[<S>, <S>, {'$project': {'a.<N>': 1, 'b.<P>': 1}}]"
                                                       : "[<S>, {'$replaceWith': {'a': <E>}}]");
    INFO(text);
    const bson::OwnedValue list = json_value(text);
    const bson::View stages = list.get().as_document();
    const PathSet paths = pipeline::paths_read(environment, stages);
    Buffer whole;
    Buffer pruned;
    for (int i = 0; i < 6; ++i) {
      const bson::OwnedDocument document = json(random.fill("<D>", 4));
      whole.append(document.view().bytes());
      query::prune(document, paths, pruned);
    }
    REQUIRE(outcome_of([&] { return run_stages(environment, stages, {pruned}); }) ==
            outcome_of([&] { return run_stages(environment, stages, {whole}); }));
  }
}

TEST_CASE("$group selects as one pass in input order does, at any threads and memory") {
  constexpr std::string_view operations[] = {"$min", "$max", "$first", "$last"};
  constexpr std::int32_t keys = 40;
  // The least and the greatest of these each have several forms, which tie.
  const bson::OwnedValue choices = json_value(
      "[1, 1.0, {'$numberLong': '1'}, 2.5, null, 'a', 'a much longer string than that', [7], [7.0], {'a': 1}]");
  const bson::OwnedValue stages = json_value(
      "[{'$group': {'_id': '$key', 'min': {'$min': '$v'}, 'max': {'$max': '$v'}, 'first': {'$first': '$v'}, "
      "'last': {'$last': '$v'}}}]");

  Dice dice(1);
  std::vector<Buffer> splits(60);
  std::map<std::int32_t, std::vector<bson::ValueView>> operands;
  for (Buffer& split : splits) {
    for (int i = 0; i < 100; ++i) {
      const auto key = static_cast<std::int32_t>(dice.below(keys));
      const bson::View values = choices.get().as_document();
      const bson::ValueView value = values[std::to_string(dice.below(values.count() + 1))];  // or a missing one
      operands[key].push_back(value);
      bson::Builder(split).add("key", key).add("v", value).finish();
    }
  }
  Buffer expected;
  for (const auto& [key, values] : operands) {
    bson::Builder group(expected);
    group.add("_id", key);
    for (const std::string_view operation : operations) {
      const bson::OwnedValue operand = json_value("'$v'");
      const auto accumulator = query::compile_accumulator({operation, operand.get()}, {}).value().start({});
      for (const bson::ValueView value : values) accumulator->add(value);
      group.add(operation.substr(1), [&](Buffer& out) { return accumulator->write(out); });
    }
    group.finish();
  }

  const TestStore store;
  for (const unsigned threads : {1U, 4U}) {
    for (const std::size_t memory_limit : {20'000UL, 60'000UL, 100'000'000UL}) {
      pipeline::Environment environment{store.context.reader(), "test", {threads, memory_limit}};
      CHECK(run_stages(environment, stages.get().as_document(), splits) == expected.view());
    }
  }
}

}  // namespace docfold::testing
