// Holds the engine against a model that runs on Duktape alone: no splits, no shuffle, no compiler, no folding.
#include <fmt/core.h>

#include "lib/js/runtime/heap.h"
#include "tests/support/random_jobs.h"

namespace docfold::testing {
namespace {

constexpr std::string_view model_source = R"(
  function model(documents, map, reduce, finalize) {
    const groups = [], stored = value => copy(value ?? null);
    emit = (key, value) => {
      const group = groups.find(group => bsonWoCompare(group.key, key ?? null) === 0);
      if (group) group.values.push(copy(value)); else groups.push({key: stored(key), values: [copy(value)]});
    };
    documents.forEach(document => map.call(document, document));
    return groups.sort((a, b) => bsonWoCompare(a.key, b.key)).map(({key, values}) => {
      const value = values.length > 1 ? stored(reduce(copy(key), values)) : values[0];
      return {_id: key, value: finalize ? stored(finalize(copy(key), value)) : value};
    });
  })";

constexpr std::string_view scope =
    R"({'rate': 1.25, 'list': [2, 'a', 1], 'table': {'a': 1, '7': 2, 'x': 3}, 'pattern': {'$regex': 'E', '$options': 'i'},
  'twice': {'$code': 'function (x) { return x * 2; }'}, 'tools': {'half': {'$code': 'x => x / 2'}},
  'factorial': {'$code': 'function f(n) { return n > 1 ? n * f(n - 1) : 1; }'}})";

struct Trial {
  std::vector<bson::Document> documents;
  std::string map;
  std::string reduce;
  std::string finalize;
};

std::vector<bson::Document> random_documents(Dice& dice, std::size_t count, int oddness) {
  std::vector<bson::Document> documents;
  while (documents.size() < count) {
    documents.push_back(
        json(fmt::format("{{'_id': {}, {}}}", documents.size(), document_grammar().expand(dice, "%D", oddness))));
  }
  return documents;
}

/// Results cross into JavaScript and back, where a NumberInt becomes a number. The engine's are sent the same way.
class Model {
 public:
  Model() {
    heap_.define("copy", [](js::BsonArguments in, Buffer& out) { return bson::write(out, in[0]); });
    const bson::Document globals = json(scope);
    for (const auto& [name, value] : globals.view()) heap_.set_global(name, value);
    heap_.run(std::string(model_source), "model");
  }

  /// Empty if the job throws.
  std::string run(const Trial& trial) {
    heap_.run(fmt::format("function job(documents) {{ return model(documents, {}, {}, {}); }}", trial.map, trial.reduce,
                          trial.finalize.empty() ? "null" : trial.finalize),
              "job");
    try {
      return call("job", bson::make_value(bson::array([&](bson::Builder& list) {
                           for (const bson::Document& document : trial.documents) list.push(document.view());
                         })).get());
    } catch (const js::ScriptError&) {
      return "";
    }
  }

  std::string call(std::string_view function, bson::Value argument) {
    Buffer result;
    heap_.call(function, {&argument, 1}, result);
    return show(bson::load_tagged(result.data()));
  }

 private:
  js::Heap heap_{{}};
};

struct Coverage {
  std::uint64_t trials = 0;
  std::uint64_t failed = 0;
  std::uint64_t mapped_natively = 0;
  std::uint64_t spilled = 0;
  std::map<std::string, std::uint64_t, std::less<>> combining;
};

void check_trial(const Trial& trial, Model& model, std::span<const bson::Document> variants, Coverage& coverage) {
  INFO(trial.map, "\n", trial.reduce, "\n", trial.finalize);
  const std::string expected = model.run(trial);
  TestStore store;
  store.insert("input", trial.documents);
  const bson::Document command =
      with(job(trial.map, trial.reduce, fmt::format("{{'scope': {}}}", scope)),
           bson::make_document([&](bson::Builder& out) { out.add("finalize", trial.finalize); }));
  ++coverage.trials;
  coverage.failed += expected.empty() ? 1 : 0;
  std::optional<bson::Document> first;
  for (const bson::Document& variant : variants) {
    INFO(show(variant));
    const bson::Document reply = store.try_run(with(command, variant));
    require_same_text(reply["results"] ? model.call("copy", reply["results"]) : "", expected);
    const char* outcome = expected.empty() ? "errmsg" : "results";
    REQUIRE(reply[outcome].identical((first ? *first : reply)[outcome]));
    if (!first) first = reply;
    if (expected.empty() || &variant != &variants[1]) continue;
    const bson::View stats = reply["stats"].as_document();
    coverage.mapped_natively +=
        stats["functions"].as_document()["map"].as_document()["repeatedOnDuktape"].exact_integer() == 0 ? 1 : 0;
    coverage.spilled += stats["spilledRuns"].is_truthy() ? 1 : 0;
    ++coverage.combining[std::string(stats["combining"].as_string())];
  }
}

}  // namespace

TEST_CASE("generated jobs give the model's result however they are run") {
  const std::vector<bson::Document> variants = job_variants();
  Model model;
  Coverage coverage;
  for (std::uint64_t seed = 0; seed < rounds(300); ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    check_trial(
        {random_documents(dice, 5 + dice.below(60), static_cast<int>(dice.below(4))),
         job_grammar().expand(dice, "%M", 0), job_grammar().expand(dice, "%R", 1 + static_cast<int>(dice.below(3))),
         job_grammar().expand(dice, "%F", 0)},
        model, variants, coverage);
  }
  // The trials would prove little if they mostly failed, or never left the slow paths.
  CHECK(coverage.failed < coverage.trials / 10);
  CHECK(coverage.spilled > coverage.trials / 2);
  for (const char* combining : {"accumulators", "operands", "none"})
    CHECK(coverage.combining[combining] > coverage.trials / 10);
}

TEST_CASE("generated expressions and statements mean the same on both tiers") {
  const std::vector<bson::Document> variants = {json("{'engine': 'duktape'}"), json("{}")};
  Model model;
  Coverage coverage;
  for (std::uint64_t seed = 0; seed < rounds(1500); ++seed) {
    INFO("seed ", seed);
    Dice dice(seed);
    const std::string body =
        expression_grammar().expand(dice, dice.one_in(3) ? "%X" : "acc.push(%V);", 2 + static_cast<int>(dice.below(3)));
    const std::string map =
        fmt::format("doc => {{ let acc = []; try {{ {} }} catch (e) {{ acc = e.name; }} emit(doc._id, acc); }}", body);
    check_trial({random_documents(dice, 6, 3), map, "(key, values) => values", ""}, model, variants, coverage);
  }
  CHECK(coverage.failed < coverage.trials / 20);
  CHECK(coverage.mapped_natively > coverage.trials / 2);
}

}  // namespace docfold::testing
